//! The outcomes that a gate compares.

use std::{collections::BTreeMap, hash::Hash};

use schemars::JsonSchema;
use serde::Serialize;
use strum::Display;

use super::Gist;

/// The accepted outcomes of a corpus.
#[derive(Clone, Debug, PartialEq)]
pub struct Baseline {
    /// The fingerprint of the policy they were accepted under.
    pub policy: String,
    /// The fingerprint of the labels that they were scored with, if there were any.
    pub labels: Option<String>,
    /// Whether a simulator made any of the cases.
    pub synthetic: bool,
    /// The cases.
    pub entries: Vec<BaselineEntry>,
}

/// The kind of a case. Ids are unique within one.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CaseKind {
    /// A review, or one pull request's findings from a table or benchmark.
    Review,
    /// One agent phase.
    Transcript,
    /// A review loop.
    Loop,
}

/// How a case ends.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CaseStatus {
    /// A review with nothing open.
    Success,
    /// A review that cannot say.
    Neutral,
    /// A review with open findings.
    Failure,
    /// Findings without a merge verdict, or a transcript that reached its answer.
    Completed,
    /// A review or transcript that gave no answer.
    Failed,
    /// One that ran out of budget.
    BudgetExhausted,
    /// One whose recording cannot answer under this policy.
    Diverged,
    /// A case that cannot be replayed at all.
    Skipped,
    /// A loop that the policy closes.
    Converged,
    /// One that it hands to a person.
    Escalated,
    /// One whose recording ends first.
    Open,
    /// One whose outcome depends on a measure that was not recorded.
    Undetermined,
}

impl CaseStatus {
    /// Whether the recording says nothing about what would have happened.
    pub fn is_unknown(self) -> bool {
        matches!(self, Self::Diverged | Self::Skipped | Self::Undetermined)
    }

    /// Whether the case has a result that a gate could vouch for.
    pub fn can_pass(self) -> bool {
        !self.is_unknown() && !matches!(self, Self::Failed | Self::BudgetExhausted)
    }
}

/// One case's outcome.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct BaselineEntry {
    /// Its kind.
    pub kind: CaseKind,
    /// Its id.
    pub id: String,
    /// How it ends.
    pub status: CaseStatus,
    /// The submission that ends a loop.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub round: Option<u32>,
    /// Whether a review requests changes.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub requests_changes: bool,
    /// The sorted hashes of its findings.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<String>,
    /// For each of those that is the hash of a mere id, what the finding says.
    #[serde(skip)]
    pub gists: BTreeMap<String, Gist>,
    /// How it does against its labels. This is no part of its outcome.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<LabelScore>,
}

/// How a case does against its labels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, JsonSchema)]
pub struct LabelScore {
    /// Published findings that are real.
    pub tp: u32,
    /// Those that are false.
    pub fp: u32,
    /// Those that have no label.
    pub unlabelled: u32,
    /// Labelled bugs that they report.
    pub found: u32,
    /// More that the unlabelled ones may report: findings that were labelled true in another run.
    #[serde(skip_serializing_if = "is_zero")]
    pub maybe_found: u32,
    /// All labelled bugs.
    pub bugs: u32,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

impl BaselineEntry {
    /// What orders a baseline, and joins it to a run.
    pub fn key(&self) -> (CaseKind, &str) {
        (self.kind, &self.id)
    }

    /// All that a gate compares.
    pub fn outcome(&self) -> impl Eq + Hash {
        (self.status, self.round, self.requests_changes, &self.findings)
    }

    /// The outcome without a loop's findings, which a baseline of 0.1.0 lacks.
    pub fn ending(&self) -> impl Eq + Hash {
        let findings = (self.kind != CaseKind::Loop).then_some(&self.findings);
        (self.status, self.round, self.requests_changes, findings)
    }

    /// Whether `now` has the outcome that this entry of a baseline accepted.
    pub fn accepts(&self, now: &Self) -> bool {
        self.agrees_with(now) || self.findings.is_empty() && self.ending() == now.ending()
    }

    /// Whether both have the same outcome.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let is_another =
            |(key, own): (_, &Gist)| other.gists.get(key).is_some_and(|it| it.contradicts(own));
        self.outcome() == other.outcome() && !self.gists.iter().any(is_another)
    }
}
