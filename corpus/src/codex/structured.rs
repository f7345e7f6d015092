//! Reviews as JSON: Codex's own, bare or within Markdown, and the codex-plugin-cc envelope.

use retrial_harness::{convergence::Priority, model_text::without_lone_surrogates};
use serde_json::Value;

use super::{Reading, prose, text};
use crate::{
    grades::Grade,
    json::Outline,
    pattern::{group, pattern},
};

pub(super) fn detect(outline: &Outline) -> bool {
    let finding = outline.member("findings").first();
    outline.has("overall_correctness")
        || outline.has("findings") && outline.has("verdict")
        || finding.has("title")
            && ["priority", "severity", "body"].iter().any(|key| finding.has(key))
        || outline.has("codex") && (outline.has("review") || outline.has("rawOutput"))
}

/// Whether text that is not JSON holds a review that is. One within another object does not count.
pub(super) fn is_embedded(content: &[u8]) -> bool {
    pattern!(
        r#"(?mR:^) {0,4}(?:```\w* *)?\{\s*"#,
        r#"(?:"overall_\w+"\s*:|(?:"(?:verdict|summary)"[^{}]*)?"findings"\s*:\s*\[)"#,
    )
    .is_match(content)
}

/// The last review among the JSON objects in `message`.
///
/// Objects are found by parsing and not by their fences, because a finding may quote a fence.
pub(super) fn find(message: &str) -> Option<Reading> {
    let message = without_lone_surrogates(message);
    let (bytes, mut at, mut last) = (message.as_bytes(), 0, None);
    let mut unparsed_from = 0;
    let mentions_findings =
        |text: &[u8]| pattern!(r#""(?:findings|overall_correctness)"\s*:"#).is_match(text);
    while let Some(opening) = pattern!(r#"\{\s*""#).find_at(bytes, at) {
        let mut values =
            serde_json::Deserializer::from_slice(&bytes[opening.start()..]).into_iter();
        at = opening.end();
        if let Some(Ok(value)) = values.next() {
            at = opening.start() + values.byte_offset();
            if let Some(reading) = read(&value) {
                (last, unparsed_from) = (Some(reading), at);
            }
        }
    }
    match mentions_findings(&bytes[unparsed_from..]) {
        true => Some(Reading::Unreadable("its JSON is cut off or not a review")),
        false => last,
    }
}

/// The review that `value` is or wraps.
pub(super) fn read(value: &Value) -> Option<Reading> {
    if value.get("codex").is_some() || value.get("rawOutput").is_some() {
        return Some(read_envelope(value));
    }
    let findings = value.get("findings")?.as_array()?;
    if !findings.is_empty() {
        return Some(Reading::Findings(findings.iter().map(grade).collect()));
    }
    let verdict = value["overall_correctness"].as_str().or(value["verdict"].as_str());
    Some(match verdict.unwrap_or_default().trim().to_lowercase().as_str() {
        _ if !value["error"].is_null() => Reading::Unreadable("it reports an error, not a review"),
        "patch is correct" | "correct" | "approve" | "approved" | "pass" => {
            Reading::Findings(Vec::new())
        }
        "patch is incorrect" | "incorrect" | "needs-attention" | "reject" => Reading::Rejected,
        // When the model's answer is not JSON, Codex passes it on as the explanation.
        "" => match value["overall_explanation"].as_str().or(value["summary"].as_str()) {
            Some(explanation) => read_inner(explanation),
            None if verdict.is_none() => Reading::Findings(Vec::new()),
            None => Reading::Unreadable("it has neither findings nor a verdict"),
        },
        _ => Reading::Unreadable("it has no findings, and a verdict of an unknown kind"),
    })
}

fn read_envelope(envelope: &Value) -> Reading {
    let has_failed = envelope["codex"]["status"].as_i64().is_some_and(|status| status != 0)
        || !envelope["parseError"].is_null();
    let output = envelope["rawOutput"].as_str().or(envelope["codex"]["stdout"].as_str());
    let reading =
        read(&envelope["result"]).unwrap_or_else(|| read_inner(output.unwrap_or_default()));
    match reading {
        Reading::Findings(grades) if !grades.is_empty() => Reading::Findings(grades),
        _ if has_failed => Reading::Unreadable("the plugin reports that the review failed"),
        reading => reading,
    }
}

/// Reads a message that is a string within JSON. Each level doubles the escapes, which bounds this.
fn read_inner(message: &str) -> Reading {
    text::findings(message).or_else(|| find(message)).unwrap_or_else(|| prose::read(message))
}

fn grade(finding: &Value) -> Grade {
    let field = |key: &str| match &finding[key] {
        Value::String(text) => {
            Grade::parse(text.trim()).or_else(|| Grade::parse(&format!("P{text}")))
        }
        Value::Number(number) if key == "priority" => {
            let is_meant = |priority: &Priority| number.as_f64() == Some(priority.index() as f64);
            Priority::ALL.into_iter().find(is_meant).map(Grade::Priority)
        }
        _ => None,
    };
    let in_title = || {
        let title = finding["title"].as_str().or(finding.as_str())?;
        let found = pattern!(r"(?i)^\W*(?<grade>p\d)\b").captures(title.as_bytes())?;
        Grade::parse(group(&found, "grade")?)
    };
    field("priority").or_else(in_title).or_else(|| field("severity")).unwrap_or(Grade::UNRATED)
}
