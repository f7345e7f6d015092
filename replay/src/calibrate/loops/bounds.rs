//! The binomial sequence that recommends a stall window and a round bound.

use retrial_harness::policy::ConvergencePolicy;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    rounds::RoundCounts,
    scoring::{LoopEffect, LoopScorer},
};
use crate::{calibrate::CalibrationOptions, stats::binomial_at_most};

/// A setting changes only if this many loops get as far as its new value.
pub const FEWEST_REACHING: u64 = 10;
/// A tighter policy must save this share of rounds.
pub const LEAST_SAVING: f64 = 0.05;
/// How many steps of the window to try for a looser policy.
const FURTHEST_LOOSENING: u32 = 64;

/// What the evidence says about the window and the bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum BoundsAdvice {
    /// There is no loop.
    NoLoops,
    /// The policy in force is within the tolerance, and no tighter one is shown to be worth it.
    Keep,
    /// A tighter policy is also within the tolerance, and saves rounds.
    Tighten,
    /// The policy in force is not shown to be within the tolerance, and a looser one cuts fewer.
    Loosen,
    /// The data cannot tell.
    NotEnoughEvidence {
        /// The fewest more loops at risk that could certify the policy, if it cut none of them.
        more_loops: u64,
        cause: MissingEvidence,
    },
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
    /// Some recordings end where the policy stops them.
    StoppedRecordings,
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
        } else if current.maybe_cut > 0 {
            Self::StoppedRecordings
        } else {
            Self::TooFewLoops
        }
    }
}

/// A window and a bound to use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct RecommendedBounds {
    /// `convergence.stall_window`.
    pub stall_window: u32,
    /// `convergence.max_rounds`.
    pub max_rounds: u32,
    /// Whether it only cuts fewer of the recorded loops, without a guarantee for others.
    pub provisional: bool,
    /// The rounds that it is sure to save on them. Negative if it spends more.
    pub rounds_saved: i64,
    /// The recorded P0 and P1 findings that it misses beyond those that the policy in force does.
    pub more_serious_missed: u64,
    /// What it does to the recorded loops.
    pub effect: LoopEffect,
}

/// `in_force` is the effect of the policy in force.
pub(super) fn advise(
    scorer: &LoopScorer,
    in_force: LoopEffect,
    recorded: RoundCounts,
    options: &CalibrationOptions,
) -> (BoundsAdvice, Option<RecommendedBounds>) {
    if scorer.loops.is_empty() {
        return (BoundsAdvice::NoLoops, None);
    }
    let test = CutTest { scorer, options, at_risk: scorer.at_risk() };
    let current = scorer.policy;
    let bounds = |policy: ConvergencePolicy, provisional| {
        let effect = scorer.effect(&policy);
        let missed = effect.totals.serious_missed;
        Some(RecommendedBounds {
            stall_window: policy.stall_window,
            max_rounds: policy.max_rounds,
            provisional,
            rounds_saved: scorer.rounds_saved(&policy),
            more_serious_missed: missed.saturating_sub(in_force.totals.serious_missed),
            effect,
        })
    };
    if test.certifies(&current) {
        let tighter = test.tightened();
        let spent = test.effect(&current).totals.rounds as f64;
        return match scorer.rounds_saved(&tighter) as f64 >= LEAST_SAVING * spent {
            true => (BoundsAdvice::Tighten, bounds(tighter, false)),
            false => (BoundsAdvice::Keep, bounds(current, false)),
        };
    }
    match test.loosened() {
        Some(looser) => (BoundsAdvice::Loosen, bounds(looser, true)),
        None => {
            let cause = MissingEvidence::of(in_force, recorded, test.at_risk);
            (BoundsAdvice::NotEnoughEvidence { more_loops: test.more_loops(), cause }, None)
        }
    }
}

struct CutTest<'a> {
    scorer: &'a LoopScorer<'a>,
    options: &'a CalibrationOptions,
    at_risk: u64,
}

impl CutTest<'_> {
    fn effect(&self, policy: &ConvergencePolicy) -> LoopEffect {
        self.scorer.effect_where(policy, |marked| marked.at_risk)
    }

    fn passes(&self, cuts: u64, loops: u64) -> bool {
        binomial_at_most(cuts, loops, self.options.tolerance) <= self.options.level.alpha() / 2.0
    }

    fn certifies(&self, policy: &ConvergencePolicy) -> bool {
        self.passes(self.effect(policy).cuts(), self.at_risk)
    }

    fn tightened(&self) -> ConvergencePolicy {
        let mut policy = self.scorer.policy;
        let with_window = |stall_window| ConvergencePolicy { stall_window, ..policy };
        let window = self.tightest(2, policy.stall_window, with_window);
        if self.scorer.reaching(&with_window(window), |progress| progress.run() >= window)
            >= FEWEST_REACHING
        {
            policy.stall_window = window;
        }
        let with_bound = |max_rounds| ConvergencePolicy { max_rounds, ..policy };
        let bound = self.tightest(1, policy.max_rounds, with_bound);
        if self.scorer.reaching(&with_bound(bound), |progress| progress.submissions() >= bound)
            >= FEWEST_REACHING
        {
            policy.max_rounds = bound;
        }
        policy
    }

    /// Where stepping down from `current` while certified would end. Cuts only grow as a setting
    /// tightens, so a binary search finds the same place.
    fn tightest(&self, least: u32, current: u32, with: impl Fn(u32) -> ConvergencePolicy) -> u32 {
        let values = u64::from(least.min(current))..u64::from(current);
        crate::search::first(values, |value| self.certifies(&with(value as u32))) as u32
    }

    /// The nearest looser policy that cuts fewer loops. Only recorded progress counts: a loop
    /// that the looser policy merely leaves open has not been shown to gain.
    fn loosened(&self) -> Option<ConvergencePolicy> {
        let current = self.scorer.policy;
        let cuts = self.effect(&current).cut_short;
        let loosen = |window: u64, bound: u64| ConvergencePolicy {
            stall_window: if window == 0 {
                current.stall_window
            } else {
                current.effective_stall_window() + window as u32
            },
            max_rounds: current.max_rounds + bound as u32,
            ..current
        };
        let helps = |window, bound| self.effect(&loosen(window, bound)).cut_short < cuts;
        let furthest = u64::from(self.scorer.longest());
        let windows =
            (0..=furthest.min(FURTHEST_LOOSENING.into())).filter(|&window| helps(window, furthest));
        let mut nearest: Option<(u64, u64)> = None;
        for window in windows {
            if nearest.is_some_and(|(w, b)| window > w + b) {
                break;
            }
            let bound = crate::search::first(0..furthest, |bound| helps(window, bound));
            nearest = nearest.filter(|(w, b)| w + b < window + bound).or(Some((window, bound)));
        }
        nearest.map(|(window, bound)| loosen(window, bound))
    }

    fn more_loops(&self) -> u64 {
        let cuts = self.effect(&self.scorer.policy).cuts();
        crate::search::first(0..u64::from(u32::MAX), |more| self.passes(cuts, self.at_risk + more))
    }
}
