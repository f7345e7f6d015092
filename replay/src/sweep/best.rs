//! Which policy of a sweep does best on its data.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{calibrate::CalibrationOptions, cases::Tally, run::Totals, stats::divide};

/// With more unlabelled findings than this, a ranking would mostly show which ones have a label.
const MOST_UNLABELLED: f64 = 0.2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum BestPolicy {
    /// No policy of the grid does better than the one in force.
    Current,
    /// The one at this index of `policies`.
    Other { index: usize },
    /// The policies publish different findings, and too few have a label to rank them.
    Unknown,
}

/// The defaults of `retrial calibrate`, by which policies are ranked.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Ranking {
    /// A policy that reaches this precision is better than any that does not.
    pub target_precision: f64,
    /// What a loop costs that does not converge, in rounds.
    pub escalation_cost: f64,
}

/// What counts against a policy. An earlier field outweighs all later ones.
#[derive(PartialEq, PartialOrd)]
struct Shortfall {
    unanswered_transcripts: u64,
    misses_target_precision: bool,
    doubtful_less_real_findings: i64,
    misses_more_serious_findings: bool,
    loop_cost: f64,
    serious_missed: u64,
    unfinished_transcripts: u64,
    cost_usd: f64,
    model_requests: u64,
}

impl Default for Ranking {
    fn default() -> Self {
        let CalibrationOptions { target_precision, escalation_cost, .. } = Default::default();
        Self { target_precision, escalation_cost }
    }
}

impl Ranking {
    /// `front` says which of `policies` no other beats on every count. A tie goes to `current`.
    pub(super) fn best(self, policies: &[Totals], front: &[bool], current: &Totals) -> BestPolicy {
        let findings = || policies.iter().map(|totals| totals.reviews.findings);
        if findings().any(|it| it != current.reviews.findings) && findings().any(lacks_labels) {
            return BestPolicy::Unknown;
        }
        let mut best = BestPolicy::Current;
        let mut least = self.shortfall(current, current);
        for (index, totals) in policies.iter().enumerate().filter(|&(index, _)| front[index]) {
            let shortfall = self.shortfall(totals, current);
            if shortfall < least {
                best = BestPolicy::Other { index };
                least = shortfall;
            }
        }
        best
    }

    fn shortfall(self, totals: &Totals, current: &Totals) -> Shortfall {
        let Totals { reviews, transcripts, loops } = totals;
        let found = reviews.findings;
        let precision = divide(found.tp, found.published());
        let unconverged = loops.loops() - loops.converged;
        Shortfall {
            unanswered_transcripts: transcripts.diverged,
            misses_target_precision: precision.is_none_or(|it| it < self.target_precision),
            doubtful_less_real_findings: found.doubtful() as i64 - found.tp as i64,
            misses_more_serious_findings: loops.serious_missed > current.loops.serious_missed,
            loop_cost: loops.rounds as f64 + self.escalation_cost * unconverged as f64,
            serious_missed: loops.serious_missed,
            unfinished_transcripts: transcripts.failed + transcripts.budget_exhausted,
            cost_usd: transcripts.cost_usd,
            model_requests: transcripts.model_requests,
        }
    }
}

fn lacks_labels(findings: Tally) -> bool {
    // A strict policy publishes so few that one or two without a label would be a large share.
    const NEGLIGIBLE: u64 = 2;
    let has_no_label = findings.unlabelled > 0 && findings.tp + findings.fp == 0;
    let most = (findings.published() as f64 * MOST_UNLABELLED) as u64;
    has_no_label || findings.unlabelled > most.max(NEGLIGIBLE)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::LoopTotals;

    fn publishing(tp: u64, fp: u64, unlabelled: u64) -> Totals {
        Totals { reviews: Tally { tp, fp, unlabelled, bugs_found: tp }.into(), ..Totals::default() }
    }

    fn looping(rounds: u64, serious_missed: u64) -> Totals {
        let loops = LoopTotals { converged: 10, rounds, serious_missed, ..LoopTotals::default() };
        Totals { loops, ..Totals::default() }
    }

    /// The first policy is the one in force.
    fn best(policies: &[Totals]) -> BestPolicy {
        Ranking::default().best(policies, &vec![true; policies.len()], &policies[0])
    }

    #[test]
    fn the_target_comes_first_and_then_real_less_false_findings() {
        let policies = [publishing(90, 30, 0), publishing(40, 10, 0), publishing(10, 0, 0)];
        assert_eq!(best(&policies), BestPolicy::Other { index: 1 });
        assert_eq!(best(&[publishing(90, 30, 0), publishing(7, 2, 0)]), BestPolicy::Current);
    }

    #[test]
    fn unlabelled_findings_do_not_make_the_strictest_policy_best() {
        assert_eq!(best(&[publishing(20, 2, 60), publishing(9, 0, 1)]), BestPolicy::Unknown);
    }

    #[test]
    fn rounds_are_not_saved_by_missing_serious_findings() {
        let policies = [looping(50, 3), looping(10, 9), looping(40, 3)];
        assert_eq!(best(&policies), BestPolicy::Other { index: 2 });
    }
}
