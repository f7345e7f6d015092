//! Reviews as JSON: Codex's own, bare or within Markdown, and the codex-plugin-cc envelope.

use retrial_harness::{
    finding::{Confidence, Grade, Priority},
    model_text::without_lone_surrogates,
    summary::{hints_at_failure, reports_failure},
};
use serde_json::Value;

use super::{
    FAILED, PARTIAL, Reading, prose,
    reading::{CODEX, Report},
    text,
    wording::{Wording, judge},
};
use crate::{
    json::Outline,
    model::{Comment, Finding},
    pattern::{group, pattern},
    readers::stated_outcome::StatedOutcome,
};

const EXPLANATIONS: [&str; 4] = ["overall_explanation", "summary", "message", "explanation"];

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
    let bytes = message.as_bytes();
    let mut at = 0;
    let mut last = None;
    let mut unparsed_from = 0;
    let mut prose_before = "";
    let mentions_findings =
        |text: &[u8]| pattern!(r#""(?:findings|overall_correctness)"\s*:"#).is_match(text);
    while let Some(opening) = pattern!(r#"\{\s*""#).find_at(bytes, at) {
        let mut values =
            serde_json::Deserializer::from_slice(&bytes[opening.start()..]).into_iter();
        at = opening.end();
        if let Some(Ok(value)) = values.next() {
            at = opening.start() + values.byte_offset();
            if let Some(mut reading) = read(&value) {
                if Outline::of(&bytes[opening.start()..at]).repeats("findings") {
                    reading = Reading::Unreadable("its JSON has `findings` twice");
                }
                prose_before = &message[unparsed_from..opening.start()];
                last = Some(reading);
                unparsed_from = at;
            }
        }
    }
    let prose_after = &message[unparsed_from..];
    let is_clean = matches!(&last, Some(Reading::Findings(report)) if report.findings.is_empty());
    if mentions_findings(prose_after.as_bytes()) {
        Some(Reading::Unreadable("its JSON is cut off or not a review"))
    } else if is_clean && (reports_failure(prose_before) || reports_failure(prose_after)) {
        Some(Reading::Unreadable(FAILED))
    } else if is_clean && may_take_back(prose_after) {
        Some(Reading::Unreadable("it approves, and then goes on in prose that is not clean"))
    } else {
        last
    }
}

/// Whether the text after an approval is more than a fence or a log line, and is not clean itself.
fn may_take_back(text: &str) -> bool {
    const FEWEST_WORDS_IN_A_SENTENCE: usize = 5;
    text.lines().any(|line| line.split_whitespace().count() >= FEWEST_WORDS_IN_A_SENTENCE)
        && judge(text) != Wording::Clean
}

/// The review that `value` is or wraps.
pub(super) fn read(value: &Value) -> Option<Reading> {
    if value.get("codex").is_some() || value.get("rawOutput").is_some() {
        let root = value["context"]["repoRoot"].as_str().unwrap_or_default();
        return Some(read_envelope(value).by(CODEX).relative_to(root));
    }
    let reading = read_review(value)?;
    let is_codex = value.get("overall_correctness").is_some();
    Some(if is_codex { reading.by(CODEX) } else { reading })
}

fn read_review(value: &Value) -> Option<Reading> {
    let findings = value.get("findings")?.as_array()?;
    if !findings.is_empty() {
        let report = Report::from(Vec::from_iter(findings.iter().map(finding)));
        return Some(match has_failed(value) {
            true => Reading::Unsettled(report, "it reports an error"),
            false if explanations(value).any(reports_failure) => {
                Reading::Unsettled(report, PARTIAL)
            }
            false => Reading::Findings(report),
        });
    }
    let first_of = |keys: &[&str]| keys.iter().find_map(|key| value[key].as_str());
    let verdict = first_of(&["overall_correctness", "verdict"]);
    let explanation = first_of(&EXPLANATIONS);
    // A `status` of "ok" may only mean that the reviewer ran.
    let status = first_of(&["status"]).and_then(StatedOutcome::parse);
    let rejection = status.filter(|status| *status == StatedOutcome::Rejected);
    Some(match rejection.or(verdict.and_then(StatedOutcome::parse)) {
        _ if has_failed(value) => Reading::Unreadable(FAILED),
        Some(StatedOutcome::Rejected) => Reading::Rejected(Report::default()),
        Some(StatedOutcome::Failed) => Reading::Unreadable(FAILED),
        // A schema may force a verdict from a reviewer that saw nothing.
        Some(StatedOutcome::Accepted) if explains_a_failure(value) => Reading::Unreadable(FAILED),
        Some(StatedOutcome::Accepted) if is_unsupported(value) => {
            Reading::Unreadable("it approves with too little confidence")
        }
        Some(StatedOutcome::Accepted) => Reading::Findings(Report::default()),
        None if verdict.is_some_and(|verdict| !verdict.trim().is_empty()) => {
            Reading::Unreadable("it has no findings, and a verdict of an unknown kind")
        }
        // When the model's answer is not JSON, Codex passes it on as the explanation.
        None => match explanation {
            Some(explanation) => read_inner(explanation),
            None if verdict.is_none() => Reading::Findings(Report::default()),
            None => Reading::Unreadable("it has neither findings nor a verdict"),
        },
    })
}

fn explanations(review: &Value) -> impl Iterator<Item = &str> {
    EXPLANATIONS.iter().filter_map(|key| review[key].as_str())
}

/// Whether the reviewer's own words say that it failed. A hint is enough unless it is confident.
fn explains_a_failure(review: &Value) -> bool {
    let is_doubtful = is_confident(review) != Some(true);
    explanations(review).any(|text| reports_failure(text) || is_doubtful && hints_at_failure(text))
}

/// A failure can be told in any words, so an approval that doubts itself must be clean as prose.
fn is_unsupported(review: &Value) -> bool {
    // Some tools write 0 where they have no score.
    let is_a_guess =
        review["overall_confidence_score"].as_f64().is_some_and(|it| it > 0.0 && it < 0.2);
    is_a_guess
        || is_confident(review) == Some(false)
            && !explanations(review).any(|text| judge(text) == Wording::Clean)
}

fn is_confident(review: &Value) -> Option<bool> {
    review["overall_confidence_score"].as_f64().map(|score| score >= 0.5)
}

/// Whether a script that wrapped the review says that it failed.
fn has_failed(review: &Value) -> bool {
    let is_set = |key: &&str| match &review[key] {
        Value::Null => false,
        Value::Bool(is_true) => *is_true,
        Value::Number(number) => number.as_i64() != Some(0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(_) => true,
    };
    let says_failed = |key: &&str| {
        review[key].as_str().and_then(StatedOutcome::parse) == Some(StatedOutcome::Failed)
    };
    ["error", "errors", "is_error", "timed_out", "exit_code"].iter().any(is_set)
        || ["status", "state", "outcome"].iter().any(says_failed)
        || ["ok", "success", "completed"].iter().any(|key| review[key] == false)
}

fn read_envelope(envelope: &Value) -> Reading {
    let has_failed = envelope["codex"]["status"].as_i64().is_some_and(|status| status != 0)
        || !envelope["parseError"].is_null();
    let output = envelope["rawOutput"].as_str().or(envelope["codex"]["stdout"].as_str());
    let reading =
        read(&envelope["result"]).unwrap_or_else(|| read_inner(output.unwrap_or_default()));
    match reading {
        reading if reading.lists_all_findings() => reading,
        _ if has_failed => Reading::Unreadable("the plugin reports that the review failed"),
        reading => reading,
    }
}

/// Reads a message that is a string within JSON. Each level doubles the escapes, which bounds this.
fn read_inner(message: &str) -> Reading {
    text::findings(message).or_else(|| find(message)).unwrap_or_else(|| prose::read(message))
}

fn finding(value: &Value) -> Finding {
    let first_text = |keys: &[&str]| keys.iter().find_map(|key| value[key].as_str());
    let location = &value["code_location"];
    let path =
        location["absolute_file_path"].as_str().or(first_text(&["file", "path", "file_path"]));
    let lines = [
        &location["line_range"]["start"],
        &value["line_start"],
        &value["start_line"],
        &value["line"],
    ];
    let body = first_text(&["body", "description", "message"]);
    let comment = Comment {
        title: text::plain_title(title(value).unwrap_or_default()).to_owned(),
        body: body.unwrap_or_default().trim().to_owned(),
        path: path.filter(|path| !path.is_empty()).map(str::to_owned),
        line: lines.into_iter().find_map(Value::as_u64),
        ..Comment::default()
    };
    let score = value["confidence_score"].as_f64().or(value["confidence"].as_f64());
    Finding::posted(comment, grade(value), score.and_then(Confidence::new))
}

fn title(finding: &Value) -> Option<&str> {
    finding["title"].as_str().or(finding.as_str())
}

fn grade(finding: &Value) -> Option<Grade> {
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
        let found = pattern!(r"(?i)^\W*(?<grade>p\d)\b").captures(title(finding)?.as_bytes())?;
        Grade::parse(group(&found, "grade")?)
    };
    field("priority").or_else(in_title).or_else(|| field("severity"))
}
