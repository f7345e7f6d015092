//! Findings as SARIF 2.1.0, which code hosts and editors show beside the code.

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use retrial_corpus::recording::RecordingHeader;
use retrial_harness::{finding::Priority, review::doubts};
use retrial_replay::{
    findings::{FindingList, FindingRow},
    recording::Conclusion,
};
use serde_json::{Value, json};

const ESCAPED_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// A log with a run for each reviewer.
pub fn log(list: &FindingList) -> Value {
    let mut by_reviewer = list.findings.iter().into_group_map_by(|row| row.reviewer.as_deref());
    // A log without a run would not say that nothing was found.
    if by_reviewer.is_empty() {
        by_reviewer.insert(None, Vec::new());
    }
    let in_order = by_reviewer.into_iter().sorted_by_key(|(reviewer, _)| *reviewer);
    let synthetic = list.context.synthetic;
    log_of(
        in_order
            .map(|(name, rows)| run(name.unwrap_or("retrial"), list.is_whole(), synthetic, rows))
            .collect(),
    )
}

/// The run of a review that has just ended. It was successful only if nothing is in doubt.
pub fn run_of_review(header: &RecordingHeader, conclusion: Option<&Conclusion>) -> Value {
    let rows = conclusion.map(|it| FindingRow::of_conclusion(header, it)).unwrap_or_default();
    let is_whole = conclusion
        .is_some_and(|it| doubts(&it.verified, &it.publication, &header.policy).is_empty());
    run("retrial", is_whole, header.synthetic, rows.iter().collect())
}

pub fn log_of(runs: Vec<Value>) -> Value {
    json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": runs})
}

fn run(tool: &str, is_whole: bool, synthetic: bool, rows: Vec<&FindingRow>) -> Value {
    json!({
        "tool": {"driver": {"name": tool}},
        "invocations": [{"executionSuccessful": is_whole}],
        "results": rows.into_iter().map(result).collect_vec(),
        "properties": {"synthetic": synthetic},
    })
}

fn result(row: &FindingRow) -> Value {
    let words = [&row.title, &row.body].into_iter().flatten().join("\n\n");
    let text = if words.is_empty() { &row.finding } else { &words };
    json!({
        "ruleId": row.priority.map_or("unrated".into(), |priority| priority.to_string()),
        "level": match row.priority {
            Some(Priority::P0 | Priority::P1) => "error",
            Some(Priority::P2) | None => "warning",
            Some(Priority::P3) => "note",
        },
        "message": {"text": as_plain_message(text)},
        "locations": Vec::from_iter(location(row)),
        "partialFingerprints": {"retrial/v1": row.finding},
        "properties": {
            "case": row.case,
            "round": row.round,
            "priority": row.priority,
            "confidence": row.confidence,
            "label": row.label,
        },
    })
}

/// In a message, brackets would make a link and braces a placeholder.
fn as_plain_message(text: &str) -> String {
    let without_links = text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    without_links.replace('{', "{{").replace('}', "}}")
}

fn location(row: &FindingRow) -> Option<Value> {
    let uri = utf8_percent_encode(row.path.as_ref()?, ESCAPED_IN_PATHS).to_string();
    let mut place = json!({"artifactLocation": {"uri": uri}});
    if let Some(line @ 1..) = row.line {
        place["region"] = json!({"startLine": line});
    }
    Some(json!({"physicalLocation": place}))
}
