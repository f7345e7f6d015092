//! Counts the findings of a round as a reviewer graded them.

use std::collections::BTreeMap;

use retrial_harness::convergence::{Priority, Round, SeverityWord};

/// A priority, or a word that the policy turns into one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Grade {
    Priority(Priority),
    Word(SeverityWord),
}

impl Grade {
    pub(crate) const UNRATED: Self = Self::Word(SeverityWord::Unrated);

    /// Whether it usually means P0 or P1.
    pub(crate) fn is_grave(self) -> bool {
        let priority = match self {
            Self::Priority(priority) => Some(priority),
            Self::Word(word) => word.usual_priority(),
        };
        matches!(priority, Some(Priority::P0 | Priority::P1))
    }

    /// Reads `P1` or `high`, in any letter case.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        text.parse().map(Self::Priority).or_else(|_| text.parse().map(Self::Word)).ok()
    }
}

pub(crate) fn round_of(grades: impl IntoIterator<Item = Grade>) -> Round {
    let (mut priorities, mut words) = ([0; 4], BTreeMap::new());
    for grade in grades {
        match grade {
            Grade::Priority(priority) => priorities[priority.index()] += 1,
            Grade::Word(word) => *words.entry(word).or_default() += 1,
        }
    }
    Round::Findings { priorities, words }
}

/// A review's outcome in a word or a fixed phrase.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Outcome {
    Accepted,
    Rejected,
    /// The review did not run to its end.
    Failed,
}

impl Outcome {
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
