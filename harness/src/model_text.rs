//! Turns a model's answer into findings or verdicts.

use itertools::Itertools;
pub use retrial_wire::json::{parse_json, without_lone_surrogates};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::{
    finding::{CandidateId, Confidence, ProofObligations, ProposedFinding, Side},
    number::integer,
    text::{clean_path, clip, trim},
    verification::{Judgement, Verdict},
};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ParsedFindings {
    /// The model's summary, if it wrote one.
    pub summary: Option<String>,
    /// The well-formed findings, in answer order.
    pub findings: Vec<ProposedFinding>,
    /// How many entries were not well-formed findings.
    #[serde(skip)]
    pub dropped: usize,
    /// The whole summary, however long it is and whatever its JSON type.
    #[serde(skip)]
    pub whole_summary: String,
    /// Whether the model set `couldNotReview` to anything but a plain no, if it set it.
    #[serde(skip)]
    pub could_not_review: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ParsedVerdicts {
    pub summary: String,
    /// Every entry, valid or not.
    pub verdicts: Vec<Verdict>,
}

/// Why an answer could not be used. The message goes back to the model.
#[derive(Debug, thiserror::Error)]
pub enum ParseError {
    #[error("the answer holds no JSON object")]
    NoObject,
    #[error("the answer is not valid JSON: {0}")]
    NotJson(#[from] serde_json::Error),
    #[error("`{0}` must be an array")]
    NotArray(&'static str),
    #[error("`summary` must be a non-empty string")]
    NoSummary,
    #[error("only `summary` and `verdicts` may appear at the top level")]
    ExtraKey,
    #[error("the reply holds more than one answer")]
    Several,
    #[error("the reply was cut off")]
    CutOff,
}

/// Reads a discovery answer, dropping entries that are not findings.
pub fn parse_findings(answer: &str) -> Result<ParsedFindings, ParseError> {
    let object = object_in(answer)?;
    let entries = array(&object, "findings")?;
    let findings: Vec<_> = entries.iter().filter_map(finding).collect();
    Ok(ParsedFindings {
        summary: object.get("summary").and_then(|summary| required(summary, 4000)).map(Into::into),
        dropped: entries.len() - findings.len(),
        whole_summary: object.get("summary").map(texts_in).unwrap_or_default(),
        could_not_review: object.get("couldNotReview").map(|value| !says_no(value)),
        findings,
    })
}

fn texts_in(value: &Value) -> String {
    match value {
        Value::String(text) => trim(text).to_owned(),
        Value::Array(items) => items.iter().map(texts_in).join("\n\n"),
        Value::Object(members) => members.values().map(texts_in).join("\n\n"),
        _ => String::new(),
    }
}

fn says_no(value: &Value) -> bool {
    match value {
        Value::String(word) => ["", "false", "no"].contains(&trim(word).to_lowercase().as_str()),
        _ => value.is_null() || value == false || value == 0,
    }
}

/// Reads a verification answer, marking each verdict valid or not.
pub fn parse_verdicts(answer: &str) -> Result<ParsedVerdicts, ParseError> {
    let object = object_in(answer)?;
    if object.keys().any(|key| key != "summary" && key != "verdicts") {
        return Err(ParseError::ExtraKey);
    }
    let summary = object.get("summary").and_then(|summary| required(summary, 4000));
    Ok(ParsedVerdicts {
        summary: summary.ok_or(ParseError::NoSummary)?.into(),
        verdicts: array(&object, "verdicts")?.iter().map(verdict).collect(),
    })
}

/// Refuses a reply whose real answer may not be the object that gets parsed: one with another
/// object beside it or with `key` twice, or one that was cut off among other text.
pub(crate) fn check_sole_answer(reply: &str, key: &str, is_cut: bool) -> Result<(), ParseError> {
    let json = json_in(reply)?;
    let key = format!("\"{key}\"");
    let (before, after) = trim(reply).split_once(json).unwrap_or_default();
    let count = |text: &str, mark: &str, next: char| {
        text.split(mark).skip(1).filter(|rest| rest.trim_start().starts_with(next)).count()
    };
    if count(json, &key, ':') > 1 || count(before, "{", '"') + count(after, "{", '"') > 0 {
        Err(ParseError::Several)
    } else if is_cut && json != trim(reply) {
        Err(ParseError::CutOff)
    } else {
        Ok(())
    }
}

fn object_in(answer: &str) -> Result<Map<String, Value>, ParseError> {
    match parse_json(json_in(answer)?)? {
        Value::Object(object) => Ok(object),
        _ => Err(ParseError::NoObject),
    }
}

fn json_in(answer: &str) -> Result<&str, ParseError> {
    let answer = trim(answer);
    let is_braced = |text: &&str| text.starts_with('{') && text.ends_with('}');
    let fenced = || {
        let (_, inside, _) = answer.splitn(3, "```").collect_tuple()?;
        let is_tagged = inside.get(..4).is_some_and(|tag| tag.eq_ignore_ascii_case("json"));
        Some(trim(if is_tagged { &inside[4..] } else { inside })).filter(is_braced)
    };
    let outermost = || answer.get(answer.find('{')?..=answer.rfind('}')?).filter(is_braced);
    Some(answer).filter(is_braced).or_else(fenced).or_else(outermost).ok_or(ParseError::NoObject)
}

fn array<'a>(object: &'a Map<String, Value>, key: &'static str) -> Result<&'a [Value], ParseError> {
    object.get(key).and_then(Value::as_array).map(Vec::as_slice).ok_or(ParseError::NotArray(key))
}

fn text(value: &Value, units: usize) -> &str {
    clip(trim(value.as_str().unwrap_or_default()), units)
}

fn required(value: &Value, units: usize) -> Option<&str> {
    Some(text(value, units)).filter(|text| !text.is_empty())
}

fn path(value: &Value) -> Option<&str> {
    Some(clip(clean_path(value.as_str()?)?, 1000))
}

fn finding(entry: &Value) -> Option<ProposedFinding> {
    let fix = if entry["suggestedFix"].is_null() { "suggested_fix" } else { "suggestedFix" };
    Some(ProposedFinding {
        path: path(&entry["path"])?.into(),
        line: integer(&entry["line"]).filter(|&line| line >= 1)?.unsigned_abs(),
        side: match entry["side"].as_str() {
            Some(side) => side.to_uppercase().parse().ok()?,
            None => Side::Right,
        },
        severity: entry["severity"].as_str()?.to_lowercase().parse().ok()?,
        title: required(&entry["title"], 200)?.into(),
        why: required(&entry["why"], 2000)?.into(),
        evidence: required(&entry["evidence"], 2000)?.into(),
        suggested_fix: required(&entry[fix], 2000)?.into(),
        confidence: Confidence::clamped(entry["confidence"].as_f64()?),
        proof_obligations: proof_obligations(&entry["proofObligations"]).map(Box::new),
    })
}

fn proof_obligations(proof: &Value) -> Option<ProofObligations> {
    let claim = |key| required(&proof[key], 1000).map(String::from);
    Some(ProofObligations {
        trigger: claim("trigger")?,
        changed_behavior: claim("changedBehavior")?,
        execution_path: claim("executionPath")?,
        observable_failure: claim("observableFailure")?,
        falsifier: claim("falsifier")?,
        unresolved_fact: claim("unresolvedFact").unwrap_or_default(),
    })
}

/// The keys of a verdict, all of which a valid one has, and no other.
pub const VERDICT_KEYS: [&str; 12] = [
    "candidateId",
    "verdict",
    "path",
    "line",
    "side",
    "confidence",
    "rationale",
    "evidence",
    "evidenceComplete",
    "evidenceScopes",
    "missingEvidenceKind",
    "missingEvidence",
];

fn verdict(entry: &Value) -> Verdict {
    let scopes = entry["evidenceScopes"].as_array().into_iter().flatten();
    let mut verdict = Verdict {
        candidate_id: CandidateId::parse(text(&entry["candidateId"], 100)),
        verdict: entry["verdict"].as_str().and_then(|word| word.parse().ok()),
        path: path(&entry["path"]).unwrap_or_default().into(),
        line: integer(&entry["line"]),
        side: entry["side"].as_str().and_then(|side| side.parse().ok()),
        confidence: entry["confidence"].as_f64().and_then(Confidence::new),
        rationale: text(&entry["rationale"], 2000).into(),
        evidence: text(&entry["evidence"], 2000).into(),
        evidence_complete: entry["evidenceComplete"].as_bool(),
        evidence_scopes: scopes.filter_map(|scope| required(scope, 500)).map_into().collect(),
        missing_evidence_kind: entry["missingEvidenceKind"].as_str().and_then(|k| k.parse().ok()),
        missing_evidence: text(&entry["missingEvidence"], 2000).into(),
        valid: false,
    };
    verdict.valid = is_valid(&verdict, entry);
    verdict
}

fn is_valid(verdict: &Verdict, entry: &Value) -> bool {
    let has_exact_keys = entry.as_object().is_some_and(|object| {
        object.len() == VERDICT_KEYS.len() && VERDICT_KEYS.iter().all(|&k| object.contains_key(k))
    });
    let scopes = &verdict.evidence_scopes;
    let has_clean_scopes = entry["evidenceScopes"].as_array().map(Vec::len) == Some(scopes.len())
        && scopes.iter().all_unique();
    let gap_fits = match verdict.verdict {
        None => false,
        Some(Judgement::Insufficient) => {
            verdict.evidence_complete == Some(false)
                && verdict.missing_evidence_kind.is_some()
                && !verdict.missing_evidence.is_empty()
        }
        Some(_) => entry["missingEvidenceKind"].is_null() && verdict.missing_evidence.is_empty(),
    };
    has_exact_keys
        && has_clean_scopes
        && gap_fits
        && verdict.candidate_id.is_some()
        && !verdict.path.is_empty()
        && verdict.line.is_some_and(|line| line >= 1)
        && verdict.side.is_some()
        && verdict.confidence.is_some()
        && !verdict.rationale.is_empty()
        && verdict.evidence_complete.is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_surrogate_pair_does_not_fail_the_answer() {
        let answer = r#"{"summary":"\ud83d\ude00 \\ud83d \ud83d","findings":[]}"#;
        assert_eq!(parse_findings(answer).unwrap().summary.unwrap(), "😀 \\ud83d \u{fffd}");
    }
}
