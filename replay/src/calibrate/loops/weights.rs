//! Calibrates the priority weights.

use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::prelude::*;
use retrial_harness::{
    convergence::{LoopOutcome, PossibleEnding},
    finding::Priority,
    policy::ConvergencePolicy,
};
use schemars::JsonSchema;
use serde::Serialize;

use super::scoring::LoopScorer;
use crate::{
    calibrate::CalibrationOptions,
    stats::{shuffled, sign_flip},
    weight_classes::{RangeStart, VariedWeight},
};

/// A priority that fewer loops have cannot be calibrated.
const FEWEST_LOOPS: u64 = 10;

/// What the weights decide.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct WeightsReport {
    /// Loops in which every finding has a priority. Only they are counted here.
    pub loops: u64,
    /// Blocking priorities that too few loops have.
    pub too_rare: Vec<PriorityFrequency>,
    /// One entry for two blocking priorities, and one for each when there are more.
    pub axes: Vec<WeightAxis>,
    /// Other weights, if they won on loops that played no part in choosing them.
    pub recommended: Option<[u32; 4]>,
    pub advice: WeightsAdvice,
}

/// What the evidence says about the weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum WeightsAdvice {
    /// Only one priority blocks, so the weights decide nothing.
    Irrelevant,
    /// Over half of the loops lack finding counts.
    TooFewCounted { uncounted_loops: u64 },
    /// Other weights do better.
    Change { weights: [u32; 4] },
    /// Other weights would end some loops otherwise, and none are shown to do better.
    Keep,
    /// A priority is too rare, or all weights decide every loop alike.
    NotEnoughEvidence,
}

/// How often a priority occurs.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct PriorityFrequency {
    pub priority: Priority,
    /// Its findings.
    pub findings: u64,
    /// The loops that have one.
    pub loops: u64,
}

/// All values of one weight, with the others fixed.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct WeightAxis {
    /// Whose weight.
    pub priority: Priority,
    /// With two blocking priorities, the other one. Values are then ratios to its weight.
    pub relative_to: Option<Priority>,
    /// The classes, from the lowest values.
    pub classes: Vec<WeightClass>,
}

/// A range of values that decides every loop alike. It ends where the next begins.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct WeightClass {
    /// The breakpoint where it starts.
    pub from: f64,
    /// Whether the breakpoint itself belongs to it.
    pub includes_from: bool,
    /// Whether the weights in force are in it.
    pub current: bool,
    /// Loops that it escalates before a recorded convergence.
    pub lost: u64,
    /// Submissions spent.
    pub rounds: u64,
    /// The loops that end differently than in the class below.
    pub flips: Vec<String>,
}

/// What a class is ranked by: convergences lost, then rounds.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[derive(derive_more::AddAssign, derive_more::SubAssign)]
struct LoopCost {
    lost: i64,
    rounds: i64,
}

/// One loop's cost along an axis.
struct LoopCosts<'a> {
    id: &'a str,
    costs: Vec<(RangeStart, LoopCost)>,
}

impl LoopCosts<'_> {
    fn cost(&self, at: RangeStart) -> LoopCost {
        self.costs[self.costs.partition_point(|&(edge, _)| edge <= at) - 1].1
    }
}

impl WeightsReport {
    /// `advised` is the policy in force with the recommended window and bound.
    pub(super) fn new(
        scorer: &LoopScorer,
        advised: ConvergencePolicy,
        options: &CalibrationOptions,
    ) -> Self {
        let policy = scorer.policy;
        let loops = scorer.loops.iter().filter_map(|marked| {
            let counts = marked.recorded.case.exact_counts(&policy, scorer.severity)?;
            Some((marked.recorded.id.as_str(), counts))
        });
        let loops = loops.collect_vec();
        let rarities = policy.blocking.iter().map(|priority| {
            let counts = loops.iter().map(|(_, rounds)| {
                rounds.iter().map(|r| u64::from(r[priority.index()])).sum::<u64>()
            });
            let (findings, loops) =
                counts.fold((0, 0), |(all, with), own| (all + own, with + u64::from(own > 0)));
            PriorityFrequency { priority, findings, loops }
        });
        let too_rare = rarities.filter(|rarity| rarity.loops < FEWEST_LOOPS).collect_vec();

        let (varied, relative_to) = match policy.blocking.iter().collect_vec()[..] {
            [_] => (Vec::new(), None),
            [heavier, lighter] => (vec![heavier], Some(lighter)),
            ref more => (more.to_vec(), None),
        };
        let axes = varied.into_iter().map(|priority| {
            let axis = VariedWeight { policy, priority };
            (
                axis,
                loops
                    .par_iter()
                    .map(|(id, rounds)| costs_of_loop(&axis, id, rounds))
                    .collect::<Vec<_>>(),
            )
        });
        let axes = axes.collect_vec();
        let is_rare = |priority| too_rare.iter().any(|rarity| Some(rarity.priority) == priority);
        let usable =
            axes.iter().filter(|(axis, _)| !is_rare(Some(axis.priority)) && !is_rare(relative_to));
        let uncounted_loops = scorer.loops.len() - loops.len();
        // A minority of the loops cannot speak for the rest.
        let are_most_counted = uncounted_loops <= loops.len();
        let best = are_most_counted.then(|| recommend(usable, loops.len(), options)).flatten();
        // The window and bound were certified under the old weights, and must stay so.
        let recommended = best.filter(|&weights| {
            scorer.effect(&ConvergencePolicy { weights, ..advised }).cuts()
                <= scorer.effect(&advised).cuts()
        });
        let axes = axes
            .iter()
            .map(|(axis, loop_costs)| describe(axis, loop_costs, relative_to))
            .collect_vec();

        let advice = if axes.is_empty() {
            WeightsAdvice::Irrelevant
        } else if !are_most_counted {
            WeightsAdvice::TooFewCounted { uncounted_loops: uncounted_loops as u64 }
        } else if let Some(weights) = recommended {
            WeightsAdvice::Change { weights }
        } else if too_rare.is_empty() && axes.iter().any(|axis| axis.classes.len() > 1) {
            WeightsAdvice::Keep
        } else {
            WeightsAdvice::NotEnoughEvidence
        };
        Self { loops: loops.len() as u64, too_rare, axes, recommended, advice }
    }
}

fn costs_of_loop<'a>(axis: &VariedWeight, id: &'a str, rounds: &[[u32; 4]]) -> LoopCosts<'a> {
    let last_clean = rounds.iter().rposition(|&counts| axis.policy.blocking_measure(counts) == 0);
    let cost = |ending: PossibleEnding| {
        let converges_later = last_clean.is_some_and(|index| index >= ending.round as usize);
        let is_lost = ending.outcome == LoopOutcome::Escalated && converges_later;
        LoopCost { lost: is_lost.into(), rounds: ending.round.into() }
    };
    LoopCosts {
        id,
        costs: axis
            .endings(rounds)
            .into_iter()
            .map(|(edge, ending)| (edge, cost(ending)))
            .collect(),
    }
}

/// The classes that `courses` make together: where each starts, its cost and what flips there.
fn classes<'a>(
    loop_costs: impl Iterator<Item = &'a LoopCosts<'a>>,
) -> Vec<(RangeStart, LoopCost, Vec<&'a str>)> {
    let mut changes = BTreeMap::from([(RangeStart::FIRST, (LoopCost::default(), Vec::new()))]);
    for one_loop in loop_costs {
        let mut before = LoopCost::default();
        for &(edge, cost) in &one_loop.costs {
            let (change, flips) = changes.entry(edge).or_default();
            *change += cost;
            *change -= std::mem::replace(&mut before, cost);
            flips.extend((edge != RangeStart::FIRST).then_some(one_loop.id));
        }
    }
    let mut total = LoopCost::default();
    let running = changes.into_iter().map(|(edge, (change, flips))| {
        total += change;
        (edge, total, flips)
    });
    running.collect()
}

fn describe(
    axis: &VariedWeight,
    loop_costs: &[LoopCosts],
    relative_to: Option<Priority>,
) -> WeightAxis {
    let classes = classes(loop_costs.iter());
    let current = classes.partition_point(|&(edge, ..)| edge <= axis.current()) - 1;
    let unit = relative_to.map_or(1, |other| axis.policy.weights[other.index()]);
    let classes = classes.into_iter().enumerate().map(|(index, (edge, cost, flips))| WeightClass {
        from: edge.at.value() / f64::from(unit),
        includes_from: !edge.above,
        current: index == current,
        lost: cost.lost as u64,
        rounds: cost.rounds as u64,
        flips: flips.into_iter().map_into().collect(),
    });
    WeightAxis { priority: axis.priority, relative_to, classes: classes.collect() }
}

/// Chooses a class on half the loops, and keeps it only if it also wins on the other half.
fn recommend<'a>(
    axes: impl Iterator<Item = &'a (VariedWeight, Vec<LoopCosts<'a>>)>,
    loops: usize,
    options: &CalibrationOptions,
) -> Option<[u32; 4]> {
    let order = shuffled(loops, options.seed);
    let (training, testing) = order.split_at(loops / 2);
    let candidates = axes.flat_map(|(axis, loop_costs)| {
        let classes = classes(training.iter().map(|&index| &loop_costs[index]));
        let ends =
            classes.iter().skip(1).map(|&(edge, ..)| edge).chain([RangeStart::LAST]).collect_vec();
        classes.into_iter().zip(ends).filter_map(move |((start, cost, _), end)| {
            Some((cost, axis.weights_within(start, end)?, axis, loop_costs))
        })
    });
    let distance = |weights: &[u32; 4], policy: &ConvergencePolicy| -> u64 {
        weights.iter().zip(policy.weights).map(|(new, old)| u64::from(new.abs_diff(old))).sum()
    };
    let (_, weights, axis, loop_costs) = candidates
        .min_by_key(|(cost, weights, axis, _)| (*cost, distance(weights, &axis.policy)))?;

    let chosen = axis.position_of(weights);
    let changes = testing.iter().map(|&index| {
        let before = loop_costs[index].cost(axis.current());
        let after = loop_costs[index].cost(chosen);
        (after.lost - before.lost, after.rounds - before.rounds)
    });
    let (lost, rounds): (Vec<_>, Vec<_>) = changes.unzip();
    let decisive = if lost.iter().any(|&change| change != 0) { lost } else { rounds };
    (sign_flip(&decisive).less <= options.level.alpha() / 2.0).then_some(weights)
}
