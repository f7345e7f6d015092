//! What a loop costs: its rounds, and a price in rounds if it does not converge.
//!
//! Findings that a policy skips are no cost, since an escalated loop goes to a person.

use itertools::iproduct;
use retrial_harness::{
    convergence::{LoopOutcome, LoopResult},
    policy::ConvergencePolicy,
};

use super::scoring::{LoopScorer, MarkedLoop};

#[derive(Clone, Copy)]
pub(super) struct LoopPricing<'a> {
    pub(super) scorer: &'a LoopScorer<'a>,
    pub(super) escalation_cost: f64,
}

/// What a candidate does to one loop, or to several.
#[derive(Clone, Copy, Debug, Default, PartialEq, derive_more::AddAssign, derive_more::Sum)]
#[derive(derive_more::Add)]
pub(super) struct Gain {
    pub(super) loops: u64,
    /// The cost under the policy in force, less that under the candidate. Doubt counts against it.
    pub(super) cost_saved: f64,
    pub(super) cut_short: u64,
    pub(super) cut_short_now: u64,
}

impl LoopPricing<'_> {
    /// What `candidate` does to each loop that blocks at first, in order.
    pub(super) fn gains(&self, candidate: &ConvergencePolicy) -> impl Iterator<Item = Gain> {
        self.scorer.scores(|marked| marked.at_risk.then(|| self.gain(marked, candidate))).flatten()
    }

    pub(super) fn gain(&self, marked: &MarkedLoop, candidate: &ConvergencePolicy) -> Gain {
        let result = marked.recorded.case.replay(candidate, self.scorer.severity);
        let cost_saved = self.cost_saved(marked, candidate, &result);
        Gain {
            loops: 1,
            cost_saved,
            cut_short: marked.is_cut_by(&result).into(),
            cut_short_now: marked.is_cut_by(&marked.in_force).into(),
        }
    }

    /// The cost that `candidate` is sure to save on all loops that block at first.
    pub(super) fn total_saved(&self, candidate: &ConvergencePolicy) -> f64 {
        self.gains(candidate).map(|gain| gain.cost_saved).sum()
    }

    fn cost_saved(
        &self,
        marked: &MarkedLoop,
        policy: &ConvergencePolicy,
        after: &LoopResult,
    ) -> f64 {
        let before = &marked.in_force;
        let recorded = marked.recorded.case.rounds.len() as u32;
        // A limit that lies past the end of a recording decides nothing within it.
        let limits = |policy: &ConvergencePolicy| {
            (policy.effective_stall_window().min(recorded + 1), policy.max_rounds.min(recorded))
        };
        let may_escalate = |result: &LoopResult| {
            result.endings().iter().any(|ending| ending.outcome == LoopOutcome::Escalated)
        };
        let is_same_course = limits(policy) == limits(&self.scorer.policy)
            || !may_escalate(before) && !may_escalate(after);
        if is_same_course {
            return 0.0;
        }
        let least_before = before.endings().iter().map(|ending| match ending.outcome {
            LoopOutcome::Open if marked.could_go_on => self.cost(recorded + 1, true),
            outcome => self.cost(ending.round, outcome == LoopOutcome::Converged),
        });
        let most_after = after.endings().iter().map(|ending| match ending.outcome {
            LoopOutcome::Open if marked.could_go_on => {
                self.cost(policy.max_rounds.saturating_add(1), false)
            }
            outcome => self.cost(after.rounds_spent(), outcome == LoopOutcome::Converged),
        });
        iproduct!(least_before, most_after)
            .map(|(old, new)| old - new)
            .fold(f64::INFINITY, f64::min)
    }

    fn cost(&self, rounds: u32, converges: bool) -> f64 {
        f64::from(rounds) + if converges { 0.0 } else { self.escalation_cost }
    }
}
