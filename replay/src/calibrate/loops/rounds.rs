//! How much the recorded rounds say about their findings.

use retrial_harness::{convergence::Round, policy::Policy};
use schemars::JsonSchema;
use serde::Serialize;

use crate::cases::{LoopCase, Named};

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct RoundCounts {
    /// Recorded rounds.
    pub rounds: u64,
    /// Rounds that have only a verdict. A rejection counts as blocking by an unknown amount.
    pub verdict_only_rounds: u64,
    /// Rounds that could not be read.
    pub unreadable_rounds: u64,
    /// Rounds of either kind, whose findings cannot be counted.
    pub uncounted_rounds: u64,
    /// Findings that have no priority.
    pub unrated_findings: u64,
    /// Whether over half of the rounds have only a verdict. Counts of findings then mean little.
    pub mostly_verdict_only: bool,
}

impl RoundCounts {
    pub(super) fn new(loops: &[&Named<LoopCase>], policy: &Policy) -> Self {
        let all = || loops.iter().flat_map(|recorded| &recorded.case.rounds);
        let is_verdict_only = |round: &&Round| matches!(round, Round::Accepted | Round::Rejected);
        let unreadable = loops.iter().map(|recorded| recorded.case.unreadable_rounds(policy).len());
        let rounds = all().count() as u64;
        let verdict_only_rounds = all().filter(is_verdict_only).count() as u64;
        let unreadable_rounds = unreadable.sum::<usize>() as u64;
        let counts = all().filter_map(|round| round.counts(&policy.severity));
        Self {
            rounds,
            verdict_only_rounds,
            unreadable_rounds,
            uncounted_rounds: verdict_only_rounds + unreadable_rounds,
            unrated_findings: counts.map(|counts| u64::from(counts.unrated)).sum(),
            mostly_verdict_only: verdict_only_rounds * 2 > rounds,
        }
    }
}
