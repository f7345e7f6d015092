//! What our own reviews keep on a pull request, since a workflow has no disk.

use std::collections::BTreeMap;

use retrial_harness::{
    finding::Confidence,
    ledger::{Ledger, PublishedFinding},
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PostedHistory {
    /// One for each head, oldest first.
    pub rounds: Vec<PostedRound>,
    pub ledger: Ledger,
    /// What each run cost, by the time that it began. A run that is delivered twice counts once.
    pub costs_usd: BTreeMap<u64, f64>,
}

/// What the reviews of one head found between them.
#[derive(Clone, Debug, PartialEq)]
pub struct PostedRound {
    pub head: String,
    /// Seconds since 1970.
    pub at: i64,
    /// What it published. `None` if there was no review, or no room was left for its findings.
    pub findings: Option<Vec<RoundFinding>>,
    /// Whether no doubt keeps it from being a clean round.
    pub is_settled: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RoundFinding {
    pub finding: PublishedFinding,
    pub confidence: Confidence,
}
