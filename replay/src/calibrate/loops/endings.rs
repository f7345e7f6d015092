//! How the recordings themselves end, whatever the window and bound.

use retrial_corpus::LoopEnd;
use retrial_harness::{convergence::LoopOutcome, policy::ConvergencePolicy};
use schemars::JsonSchema;
use serde::Serialize;

use super::scoring::LoopScorer;

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct RecordingEndings {
    /// Loops that reach convergence.
    pub converged: u64,
    /// All the others, which the next three counts tell apart.
    pub unconverged: u64,
    /// Loops merged before they converge.
    pub merged: u64,
    /// Loops that were still running, or that the recording policy stopped.
    pub unfinished: u64,
    /// Loops that end before it for a reason that was not recorded.
    pub unexplained: u64,
    /// Rounds in the longest loop.
    pub longest: u32,
    /// Whether that is more than the round bound in force.
    pub longest_exceeds_bound: bool,
    /// The latest round at which a loop converges.
    pub slowest_convergence: Option<u32>,
    /// Loops converged by each round at which either bound moves.
    pub converged_by: Vec<ConvergedBy>,
}

/// Worst-case bounds on the loops that converge by a round.
///
/// People merge because of how a review is going, so loops that end early cannot be assumed to be
/// like the others, as a Kaplan-Meier estimate would assume.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct ConvergedBy {
    pub round: u32,
    /// If no unconverged loop ever converges.
    pub at_least: u64,
    /// If each converges as soon as it could.
    pub at_most: u64,
    /// `at_least` as a share of all loops.
    pub rate_at_least: f64,
    /// `at_most` as a share of all loops.
    pub rate_at_most: f64,
}

impl RecordingEndings {
    pub(super) fn new(scorer: &LoopScorer) -> Self {
        let unbounded =
            ConvergencePolicy { stall_window: u32::MAX, max_rounds: u32::MAX, ..scorer.policy };
        let mut endings = Self { longest: scorer.longest(), ..Self::default() };
        let mut by_round = std::collections::BTreeMap::<u32, [u64; 2]>::new();
        for case in scorer.loops.iter().map(|marked| &marked.recorded.case) {
            let result = case.replay(&unbounded, scorer.severity);
            let soonest = result
                .endings()
                .iter()
                .map(|e| e.round + u32::from(e.outcome == LoopOutcome::Open));
            by_round.entry(soonest.min().unwrap_or(1)).or_default()[1] += 1;
            *match case.end {
                _ if result.outcome() == LoopOutcome::Converged => {
                    by_round.entry(result.rounds_spent()).or_default()[0] += 1;
                    endings.slowest_convergence =
                        endings.slowest_convergence.max(Some(result.rounds_spent()));
                    &mut endings.converged
                }
                LoopEnd::Merged => &mut endings.merged,
                LoopEnd::Running | LoopEnd::Escalated => &mut endings.unfinished,
                LoopEnd::Unknown | LoopEnd::Converged => &mut endings.unexplained,
            } += 1;
        }
        endings.unconverged = scorer.loops.len() as u64 - endings.converged;
        endings.longest_exceeds_bound = endings.longest > scorer.policy.max_rounds;

        let rate = |loops: u64| loops as f64 / scorer.loops.len() as f64;
        let mut at_least = 0;
        let mut at_most = 0;
        for (round, [certain, possible]) in by_round {
            at_least += certain;
            at_most += possible;
            endings.converged_by.push(ConvergedBy {
                round,
                at_least,
                at_most,
                rate_at_least: rate(at_least),
                rate_at_most: rate(at_most),
            });
        }
        endings
    }
}
