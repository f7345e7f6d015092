//! Reviews that came in another form than the loop's own JSON.
//!
//! A store holds each as that JSON, so that Boatstack can read it. Its reviewer never saw the
//! repository's schema or the rule about changed lines, so neither is held against it.

use serde_json::Value;

use super::{CandidateFinding, Claim, Correctness, SubmittedReview};
use crate::{model_text::without_lone_surrogates, sha256_hex};

/// Starts the last line of a converted review's explanation.
const MARK: &str = "Converted by retrial from the output with SHA-256 ";

impl SubmittedReview {
    /// Whether `review` is meant as the loop's own JSON, and so must keep all of its rules.
    ///
    /// Codex's JSON differs only in that a finding has no `side`.
    pub fn is_meant_by(review: &[u8]) -> bool {
        let text = String::from_utf8_lossy(review);
        let Ok(Value::Object(members)) = serde_json::from_str(&without_lone_surrogates(&text))
        else {
            return false;
        };
        match members.get("findings").and_then(Value::as_array) {
            Some(findings) if !findings.is_empty() => {
                findings.iter().any(|finding| finding.pointer("/code_location/side").is_some())
            }
            _ => members.keys().any(|key| key.starts_with("overall_")),
        }
    }

    /// What stands for `output`, in which a reader found `findings`.
    pub fn converted(output: &[u8], findings: Vec<CandidateFinding>) -> Self {
        let overall_correctness =
            if findings.is_empty() { Correctness::Correct } else { Correctness::Incorrect };
        let scope = Claim::anywhere_in(output);
        Self {
            findings,
            overall_correctness,
            overall_explanation: format!("{scope}{MARK}{}", sha256_hex(output)),
            overall_confidence_score: 0.0,
        }
    }

    pub(super) fn is_converted(&self) -> bool {
        self.overall_explanation.lines().last().is_some_and(|line| line.starts_with(MARK))
    }
}
