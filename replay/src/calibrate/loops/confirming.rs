//! What one more round found after a clean one.

use retrial_harness::{convergence::Measure, policy::ConvergencePolicy};
use schemars::JsonSchema;
use serde::Serialize;

use super::scoring::LoopScorer;
use crate::{
    cases::LoopCase,
    stats::{Level, Share, divide},
};

/// The round after each loop's first clean one. It gives a floor on what a clean round leaves.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct ConfirmingRound {
    /// Of the loops that have such a round, those where it has a P0 or P1 finding.
    pub found_serious: Share,
    /// Those findings. A round that only has a verdict against the change counts as one.
    pub serious_findings: u64,
    /// The confirming rounds for each of them.
    pub rounds_per_serious_finding: Option<f64>,
    /// Loops whose recording ends with their first clean round.
    pub without_next_round: u64,
    /// Loops whose next round does not say whether it has such a finding.
    pub unknown: u64,
}

impl ConfirmingRound {
    pub(super) fn new(scorer: &LoopScorer, level: Level) -> Self {
        let blocks_on_serious = ConvergencePolicy::default();
        // For each loop with a clean round: whether it has a next, and that round's serious findings.
        let next_rounds = scorer.loops.iter().filter_map(|marked| {
            let case = &marked.recorded.case;
            let mut measures = case.measures(&scorer.policy, scorer.severity);
            let clean = measures.position(|measure| measure == Measure::Exact(0))?;
            Some(case.rounds.get(clean + 1).map(|next| {
                match next.measure(&blocks_on_serious, scorer.severity) {
                    Measure::Exact(0) => Some(0),
                    measure if measure.may_be_clean() => None,
                    _ => Some(LoopCase::serious(next, scorer.severity).max(1)),
                }
            }))
        });
        let next_rounds: Vec<_> = next_rounds.collect();
        let known = || next_rounds.iter().flatten().flatten();
        let count = |wanted| next_rounds.iter().filter(|&&next| next == wanted).count() as u64;
        let rounds = known().count() as u64;
        let serious_findings = known().sum();
        Self {
            found_serious: Share::new(rounds - count(Some(Some(0))), rounds, level),
            serious_findings,
            rounds_per_serious_finding: divide(rounds, serious_findings),
            without_next_round: count(None),
            unknown: count(Some(None)),
        }
    }
}
