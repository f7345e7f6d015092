//! Calibrates the convergence policy.

mod bounds;
mod confirming;
mod cost;
mod endings;
mod min_confidence;
mod names;
mod rounds;
mod scoring;
mod too_soon;
mod weights;

use indexmap::IndexMap;
use itertools::{Itertools, iproduct};
use rayon::prelude::*;
use retrial_corpus::LoopNote;
use retrial_harness::{
    finding::Priority,
    policy::{ConvergencePolicy, Policy, Settings, StallRule},
};
use schemars::JsonSchema;
use serde::Serialize;
use strum::VariantArray;

pub use self::{
    bounds::{BoundsAdvice, FEWEST_LOOPS, MissingEvidence, RecommendedBounds},
    confirming::ConfirmingRound,
    endings::{ConvergedBy, RecordingEndings},
    min_confidence::MinConfidenceEffect,
    names::{LoopCount, LoopNames, LoopsByPolicy},
    rounds::RoundCounts,
    scoring::LoopEffect,
    too_soon::{CutLoop, GaveUpTooSoon},
    weights::{PriorityFrequency, WeightAxis, WeightClass, WeightsAdvice, WeightsReport},
};
use self::{cost::LoopPricing, scoring::LoopScorer};
use super::CalibrationOptions;
use crate::{
    cases::{LoopCase, Named},
    stats::Share,
};

const WINDOWS: [u32; 6] = [2, 3, 4, 5, 6, 8];
const BOUNDS: [u32; 10] = [1, 2, 3, 4, 6, 8, 12, 16, 24, 48];

/// What the recorded loops say about the convergence policy.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ConvergenceReport {
    pub loops: u64,
    /// The loops whose reviews may belong together in another way. They are in no other figure.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ambiguous_loops: Vec<String>,
    /// Loops that block at first. No other can be cut short.
    pub at_risk: u64,
    #[serde(flatten)]
    pub recorded: RoundCounts,
    /// What the policy in force does.
    pub current: LoopEffect,
    /// Whether it leaves over half of the loops undetermined. `alternatives` and `round_caps` then
    /// only repeat the worst case.
    pub mostly_undetermined: bool,
    /// The loops at risk that it may cut short.
    pub cut_rate: Share,
    /// Of the loops that it closes before their recording ends, those with a later P0 or P1.
    pub false_convergence: Share,
    /// The ids of those loops.
    pub closed_too_soon: Vec<String>,
    pub confirming_round: ConfirmingRound,
    /// The loops that it surely cuts short, if there are any.
    pub gave_up_too_soon: Option<GaveUpTooSoon>,
    /// The window and bound to use, if others are shown to cost less than those in force.
    pub recommended: Option<RecommendedBounds>,
    /// Why, or why not.
    pub advice: BoundsAdvice,
    /// Each window with each bound.
    pub grid: Vec<GridCell>,
    pub weights: WeightsReport,
    /// Each other setting, changed alone.
    pub alternatives: Vec<Alternative>,
    /// Each value of `convergence.min_confidence`, if the loops' findings have confidences.
    pub min_confidence: Vec<MinConfidenceEffect>,
    /// Policies with a round bound and no stall window.
    pub round_caps: Vec<RoundCap>,
    pub endings: RecordingEndings,
    /// The policy in force on each source, if there are several.
    pub sources: Vec<SourceEffect>,
}

/// One window with one bound.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct GridCell {
    /// `convergence.stall_window`.
    pub stall_window: u32,
    /// `convergence.max_rounds`.
    pub max_rounds: u32,
    /// The rounds that it is sure to save against the policy in force. Negative if it may spend more.
    pub rounds_saved: i64,
    /// Likewise its cost, with the price of the loops that do not converge.
    pub cost_saved: f64,
    #[serde(flatten)]
    pub effect: LoopEffect,
}

/// The policy in force with one setting changed.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Alternative {
    pub change: Settings,
    #[serde(flatten)]
    pub effect: LoopEffect,
}

/// A policy that stops only on convergence or at its bound.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct RoundCap {
    /// `convergence.max_rounds`.
    pub max_rounds: u32,
    #[serde(flatten)]
    pub effect: LoopEffect,
}

/// The loops of one source.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SourceEffect {
    /// The project or file.
    pub source: String,
    /// What the policy in force does to them.
    #[serde(flatten)]
    pub effect: LoopEffect,
}

impl ConvergenceReport {
    pub fn new(loops: &[&Named<LoopCase>], policy: &Policy, options: &CalibrationOptions) -> Self {
        let (ambiguous, loops): (Vec<&Named<LoopCase>>, Vec<_>) =
            loops.iter().partition(|it| is_ambiguous(it));
        let loops = loops.as_slice();
        let scorer = LoopScorer::new(loops, policy);
        let current = scorer.effect(&scorer.policy);
        let recorded = RoundCounts::new(loops, policy);
        let pricing = LoopPricing { scorer: &scorer, escalation_cost: options.escalation_cost };
        let (advice, recommended) = bounds::advise(pricing, current, recorded, options);
        let weights = WeightsReport::new(&scorer, with_bounds(scorer.policy, recommended), options);
        let judged = current.closed_early - current.maybe_falsely_converged;
        Self {
            loops: loops.len() as u64,
            ambiguous_loops: ambiguous.iter().map(|it| it.id.clone()).collect(),
            at_risk: scorer.at_risk(),
            recorded,
            current,
            mostly_undetermined: current.totals.undetermined * 2 > loops.len() as u64,
            cut_rate: Share::new(current.cuts(), scorer.at_risk(), options.level),
            false_convergence: Share::new(current.falsely_converged, judged, options.level),
            closed_too_soon: closed_too_soon(&scorer),
            confirming_round: ConfirmingRound::new(&scorer, options.level),
            gave_up_too_soon: GaveUpTooSoon::new(&scorer),
            recommended,
            advice,
            grid: grid(pricing, recommended),
            weights,
            alternatives: alternatives(&scorer),
            min_confidence: min_confidence::effects(&scorer),
            round_caps: round_caps(&scorer),
            endings: RecordingEndings::new(&scorer),
            sources: sources(&scorer),
        }
    }

    /// `policy` with every recommendation applied.
    pub fn advised(&self, policy: ConvergencePolicy) -> ConvergencePolicy {
        let weights = self.weights.recommended.unwrap_or(policy.weights);
        ConvergencePolicy { weights, ..with_bounds(policy, self.recommended) }
    }
}

fn is_ambiguous(recorded: &Named<LoopCase>) -> bool {
    recorded.case.notes.iter().any(LoopNote::doubts_the_grouping)
}

fn closed_too_soon(scorer: &LoopScorer) -> Vec<String> {
    let closed = scorer.loops.par_iter().filter(|marked| {
        marked.recorded.case.closed_too_soon(&marked.in_force, scorer.severity) == Some(Some(true))
    });
    closed.map(|marked| marked.recorded.id.clone()).collect()
}

fn with_bounds(policy: ConvergencePolicy, bounds: Option<RecommendedBounds>) -> ConvergencePolicy {
    bounds.map_or(policy, |RecommendedBounds { stall_window, max_rounds, .. }| ConvergencePolicy {
        stall_window,
        max_rounds,
        ..policy
    })
}

/// The usual values that some loop is long enough for, with those in force and recommended.
fn values(usual: &[u32], longest: u32, also: [u32; 2]) -> Vec<u32> {
    usual.iter().copied().filter(|&value| value <= longest).chain(also).sorted().dedup().collect()
}

fn grid(pricing: LoopPricing, recommended: Option<RecommendedBounds>) -> Vec<GridCell> {
    let scorer = pricing.scorer;
    let now = scorer.policy;
    let advised = with_bounds(scorer.policy, recommended);
    let windows = values(&WINDOWS, scorer.longest(), [now.stall_window, advised.stall_window]);
    let bounds = values(&BOUNDS, scorer.longest(), [now.max_rounds, advised.max_rounds]);
    let cells = iproduct!(windows, bounds).filter(|_| !scorer.loops.is_empty()).collect_vec();
    let cell = |(stall_window, max_rounds)| {
        let policy = ConvergencePolicy { stall_window, max_rounds, ..now };
        let effect = scorer.effect(&policy);
        let rounds_saved = scorer.rounds_saved(&policy);
        GridCell {
            stall_window,
            max_rounds,
            rounds_saved,
            cost_saved: pricing.total_saved(&policy),
            effect,
        }
    };
    cells.into_par_iter().map(cell).collect()
}

fn alternatives(scorer: &LoopScorer) -> Vec<Alternative> {
    let now = scorer.policy;
    let boundaries =
        (1..=Priority::ALL.len()).map(|count| Priority::ALL[..count].iter().copied().collect());
    let policies = (boundaries.map(|blocking| ConvergencePolicy { blocking, ..now }))
        .chain(
            StallRule::VARIANTS.iter().map(|&stall_rule| ConvergencePolicy { stall_rule, ..now }),
        )
        .chain((1..=3).map(|clean_rounds| ConvergencePolicy { clean_rounds, ..now }));
    let whole = |convergence| Policy { convergence, ..Policy::default() };
    let changed = policies.filter(|policy| *policy != now && !scorer.loops.is_empty());
    let alternative = |policy| Alternative {
        change: Settings::between(&whole(now), &whole(policy)),
        effect: scorer.effect(&policy),
    };
    changed.map(alternative).collect()
}

fn round_caps(scorer: &LoopScorer) -> Vec<RoundCap> {
    let cap = |max_rounds| {
        let policy = ConvergencePolicy { max_rounds, stall_window: u32::MAX, ..scorer.policy };
        RoundCap { max_rounds, effect: scorer.effect(&policy) }
    };
    let useful = BOUNDS.into_iter().filter(|&bound| bound < scorer.longest());
    useful.map(cap).dedup_by(|a, b| a.effect == b.effect).collect()
}

fn sources(scorer: &LoopScorer) -> Vec<SourceEffect> {
    let mut sources = IndexMap::<&str, LoopEffect>::new();
    for marked in &scorer.loops {
        let total = sources.entry(marked.source()).or_default();
        *total = *total + marked.effect(&scorer.policy, scorer.severity);
    }
    // Where every loop has its own file or folder, there are no sources to compare.
    if sources.len() < 2 || sources.len() == scorer.loops.len() {
        return Vec::new();
    }
    sources
        .into_iter()
        .map(|(source, effect)| SourceEffect { source: source.into(), effect })
        .collect()
}
