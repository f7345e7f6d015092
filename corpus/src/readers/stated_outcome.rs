//! The outcome of a review, as a table or a tool states it in a word or a fixed phrase.

use retrial_harness::convergence::Round;

/// A round of which only the verdict was recorded.
pub(crate) fn round_of_verdict(verdict: &str) -> Round {
    match verdict.trim() {
        "" => Round::Unreadable,
        verdict if verdict.eq_ignore_ascii_case("patch is correct") => Round::Accepted,
        _ => Round::Rejected,
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum StatedOutcome {
    Accepted,
    Rejected,
    /// The review did not run to its end.
    Failed,
}

impl StatedOutcome {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        match text.trim().trim_end_matches('.').to_lowercase().replace(['-', '_'], " ").as_str() {
            "patch is correct" | "correct" | "approve" | "approved" | "accept" | "accepted"
            | "pass" | "passed" | "clean" | "lgtm" | "ok" | "go" | "no findings" | "no issues" => {
                Some(Self::Accepted)
            }
            "patch is incorrect" | "incorrect" | "needs attention" | "reject" | "rejected"
            | "request changes" | "changes requested" | "no go" | "fail" => Some(Self::Rejected),
            "error" | "errored" | "failed" | "failure" | "timeout" | "timed out" | "cancelled"
            | "canceled" | "aborted" | "interrupted" | "incomplete" | "skipped" | "pending"
            | "running" | "in progress" | "unreadable" => Some(Self::Failed),
            _ => None,
        }
    }
}
