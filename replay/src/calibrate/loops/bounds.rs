//! Chooses a stall window and a round bound by cost, and checks the choice on held-out loops.

use itertools::{Itertools, iproduct};
use rayon::prelude::*;
use retrial_harness::policy::ConvergencePolicy;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    WINDOWS,
    cost::{Gain, LoopPricing},
    rounds::RoundCounts,
    scoring::{LoopEffect, MarkedLoop},
};
use crate::{
    calibrate::CalibrationOptions,
    stats::{mean_is_positive, shuffled},
};

/// Fewer loops than this cannot show how much their costs vary.
pub const FEWEST_LOOPS: u64 = 10;
const LARGEST_BOUND: u32 = 16;
const FOLDS: usize = 5;

/// What the evidence says about the window and the bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum BoundsAdvice {
    /// There is no loop.
    NoLoops,
    /// No other window and bound within the tolerance would have cost less on these loops.
    Keep,
    /// Another costs less, on held-out loops too.
    Change,
    /// The data cannot tell.
    NotEnoughEvidence { cause: MissingEvidence },
}

/// The first thing that keeps the loops from settling a window and a bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MissingEvidence {
    /// Most rounds have only a verdict, which does not say whether a loop improved.
    VerdictOnlyRounds,
    /// Unrated findings or uncounted rounds leave the outcome of some loops open.
    UndeterminedLoops,
    /// No loop blocks at first, so none could be cut short.
    NoLoopAtRisk,
    /// Over a fifth of the recordings end unconverged for no stated reason, and the worst is assumed of them.
    StoppedRecordings,
    /// There are too few to show a saving.
    TooFewLoops,
}

impl MissingEvidence {
    fn of(current: LoopEffect, recorded: RoundCounts, at_risk: u64) -> Self {
        if recorded.mostly_verdict_only {
            Self::VerdictOnlyRounds
        } else if current.totals.undetermined > 0 {
            Self::UndeterminedLoops
        } else if at_risk == 0 {
            Self::NoLoopAtRisk
        } else if current.maybe_cut * 5 > at_risk && at_risk >= FEWEST_LOOPS {
            Self::StoppedRecordings
        } else {
            Self::TooFewLoops
        }
    }
}

/// A window and a bound in place of those in force.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct RecommendedBounds {
    /// `convergence.stall_window`.
    pub stall_window: u32,
    /// `convergence.max_rounds`.
    pub max_rounds: u32,
    /// The cost that it is sure to save on the recorded loops, in rounds.
    pub cost_saved: f64,
    /// The rounds that it is sure to save on them. Negative if it spends more.
    pub rounds_saved: i64,
    /// The recorded P0 and P1 findings that it misses beyond those that the policy in force does.
    pub more_serious_missed: u64,
    /// What it does to the recorded loops.
    pub effect: LoopEffect,
}

/// `in_force` is the effect of the policy in force.
pub(super) fn advise(
    pricing: LoopPricing,
    in_force: LoopEffect,
    recorded: RoundCounts,
    options: &CalibrationOptions,
) -> (BoundsAdvice, Option<RecommendedBounds>) {
    let scorer = pricing.scorer;
    if scorer.loops.is_empty() {
        return (BoundsAdvice::NoLoops, None);
    }
    let cause = MissingEvidence::of(in_force, recorded, scorer.at_risk());
    let not_enough = (BoundsAdvice::NotEnoughEvidence { cause }, None);
    if scorer.at_risk() < FEWEST_LOOPS {
        return not_enough;
    }
    let search = CostSearch::new(pricing, options);
    let Some(best) = search.best(None) else {
        let is_all_known = cause == MissingEvidence::TooFewLoops && in_force.maybe_cut == 0;
        return if is_all_known { (BoundsAdvice::Keep, None) } else { not_enough };
    };
    if !mean_is_positive(&search.held_out_savings(), options.level) {
        return not_enough;
    }
    let policy = search.without_idle_changes(best);
    let effect = scorer.effect(&policy);
    let missed = effect.totals.serious_missed;
    let bounds = RecommendedBounds {
        stall_window: policy.stall_window,
        max_rounds: policy.max_rounds,
        cost_saved: pricing.total_saved(&policy),
        rounds_saved: scorer.rounds_saved(&policy),
        more_serious_missed: missed.saturating_sub(in_force.totals.serious_missed),
        effect,
    };
    (BoundsAdvice::Change, Some(bounds))
}

struct CostSearch<'a> {
    pricing: LoopPricing<'a>,
    /// The loops that block at first, each with its fold.
    loops: Vec<(&'a MarkedLoop<'a>, usize)>,
    /// From the tightest to the loosest, each with its gain on each fold.
    candidates: Vec<(ConvergencePolicy, [Gain; FOLDS])>,
    tolerance: f64,
}

impl<'a> CostSearch<'a> {
    fn new(pricing: LoopPricing<'a>, options: &CalibrationOptions) -> Self {
        let now = pricing.scorer.policy;
        let at_risk = pricing.scorer.loops.iter().filter(|marked| marked.at_risk).collect_vec();
        let folds = shuffled(at_risk.len(), options.seed).into_iter().map(|place| place % FOLDS);
        let loops = at_risk.into_iter().zip(folds).collect_vec();

        let windows = WINDOWS.into_iter().chain([now.stall_window]).sorted().dedup().collect_vec();
        let bounds = (1..=LARGEST_BOUND).chain([now.max_rounds]).sorted().dedup();
        let policies = iproduct!(bounds, windows).map(|(max_rounds, stall_window)| {
            ConvergencePolicy { stall_window, max_rounds, ..now }
        });
        let with_gains = |policy: ConvergencePolicy| {
            let mut by_fold = [Gain::default(); FOLDS];
            for (gain, &(_, fold)) in pricing.gains(&policy).zip(&loops) {
                by_fold[fold] += gain;
            }
            (policy, by_fold)
        };
        let candidates = policies.collect_vec().into_par_iter().map(with_gains).collect();
        Self { pricing, loops, candidates, tolerance: options.tolerance }
    }

    /// The candidate that saves most outside the fold `held_out`, if any saves at all.
    fn best(&self, held_out: Option<usize>) -> Option<ConvergencePolicy> {
        let totals = self.candidates.iter().map(|(policy, by_fold)| {
            let kept = (0..FOLDS).filter(|&fold| Some(fold) != held_out);
            (*policy, kept.map(|fold| by_fold[fold]).sum::<Gain>())
        });
        let useful = totals.filter(|(_, gain)| {
            let is_within_tolerance = gain.cut_short as f64 <= self.tolerance * gain.loops as f64;
            // The ceiling must not keep a policy in force that cuts even more.
            gain.cost_saved > 0.0 && (is_within_tolerance || gain.cut_short < gain.cut_short_now)
        });
        // `max_by` takes the last of equals, which is the loosest.
        useful.max_by(|a, b| a.1.cost_saved.total_cmp(&b.1.cost_saved)).map(|(policy, _)| policy)
    }

    /// What each loop saves under the candidate that is best without its fold.
    fn held_out_savings(&self) -> Vec<f64> {
        let chosen: [_; FOLDS] = std::array::from_fn(|fold| self.best(Some(fold)));
        let saving = |&(marked, fold): &(&MarkedLoop, usize)| {
            chosen[fold].map_or(0.0, |policy| self.pricing.gain(marked, &policy).cost_saved)
        };
        self.loops.iter().map(saving).collect()
    }

    /// `best`, with a setting as it is now if its change makes no difference to any loop.
    fn without_idle_changes(&self, best: ConvergencePolicy) -> ConvergencePolicy {
        let now = self.pricing.scorer.policy;
        let does_the_same =
            |other: &ConvergencePolicy| self.pricing.gains(other).eq(self.pricing.gains(&best));
        let simpler = [
            ConvergencePolicy { stall_window: now.stall_window, ..best },
            ConvergencePolicy { max_rounds: now.max_rounds, ..best },
        ];
        simpler.into_iter().filter(|other| *other != best).find(does_the_same).unwrap_or(best)
    }
}
