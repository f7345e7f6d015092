//! Which loops each count of a convergence report stands for.

use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::prelude::*;
use retrial_harness::policy::{ConvergencePolicy, Policy};
use strum::VariantArray;

use super::{
    ConvergenceReport, is_ambiguous,
    scoring::{LoopEffect, LoopScorer, MarkedLoop},
};
use crate::cases::{LoopCase, Named};

const MOST_NAMES: usize = 300;

/// A count of loops in a [`LoopEffect`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, VariantArray)]
pub enum LoopCount {
    Converged,
    Escalated,
    Open,
    CutShort,
    /// Those that are surely cut short, and those that may be.
    CutShortAtWorst,
    ClosedTooSoon,
    /// Those that are surely closed too soon, and those that may be.
    ClosedTooSoonAtWorst,
}

impl LoopCount {
    pub fn of(self, effect: &LoopEffect) -> u64 {
        match self {
            Self::Converged => effect.totals.converged,
            Self::Escalated => effect.totals.escalated,
            Self::Open => effect.totals.open,
            Self::CutShort => effect.cut_short,
            Self::CutShortAtWorst => effect.cuts(),
            Self::ClosedTooSoon => effect.falsely_converged,
            Self::ClosedTooSoonAtWorst => effect.falsely_converged + effect.maybe_falsely_converged,
        }
    }
}

/// The first few hundred ids behind each count of one [`LoopEffect`].
#[derive(Clone, Debug, Default)]
pub struct LoopNames(BTreeMap<LoopCount, Vec<String>>);

impl LoopNames {
    pub fn of(&self, count: LoopCount) -> &[String] {
        self.0.get(&count).map_or(&[], Vec::as_slice)
    }

    fn new<'a>(
        loops: impl IntoIterator<Item = &'a MarkedLoop<'a>>,
        policy: &ConvergencePolicy,
        scorer: &LoopScorer,
    ) -> Self {
        let mut names = BTreeMap::<_, Vec<_>>::new();
        for marked in loops {
            let effect = marked.effect(policy, scorer.severity);
            for &count in LoopCount::VARIANTS.iter().filter(|count| count.of(&effect) > 0) {
                let ids = names.entry(count).or_default();
                if ids.len() < MOST_NAMES {
                    ids.push(marked.recorded.id.clone());
                }
            }
        }
        Self(names)
    }
}

/// Each list is in the order of the [`ConvergenceReport`]'s list of the same name.
#[derive(Clone, Debug, Default)]
pub struct LoopsByPolicy {
    pub current: LoopNames,
    pub grid: Vec<LoopNames>,
    pub alternatives: Vec<LoopNames>,
    pub min_confidence: Vec<LoopNames>,
    pub round_caps: Vec<LoopNames>,
    pub sources: Vec<LoopNames>,
}

impl LoopsByPolicy {
    /// `report` must be that of `loops` under `policy`.
    pub(crate) fn new(
        loops: &[&Named<LoopCase>],
        policy: &Policy,
        report: &ConvergenceReport,
    ) -> Self {
        let loops = loops.iter().copied().filter(|it| !is_ambiguous(it)).collect_vec();
        let scorer = LoopScorer::new(&loops, policy);
        let now = scorer.policy;
        let under_each = |policies: Vec<ConvergencePolicy>| {
            policies.par_iter().map(|it| LoopNames::new(&scorer.loops, it, &scorer)).collect()
        };
        let with_bounds =
            |stall_window, max_rounds| ConvergencePolicy { stall_window, max_rounds, ..now };
        let with_least = |min_confidence| ConvergencePolicy { min_confidence, ..now };

        let grid = report.grid.iter().map(|it| with_bounds(it.stall_window, it.max_rounds));
        let alternatives =
            report.alternatives.iter().map(|it| policy.clone().with(&it.change).convergence);
        let min_confidence = report.min_confidence.iter().map(|it| with_least(it.min_confidence));
        let round_caps = report.round_caps.iter().map(|it| with_bounds(u32::MAX, it.max_rounds));
        let by_source = scorer.loops.iter().into_group_map_by(|marked| marked.source());
        let sources = report
            .sources
            .iter()
            .map(|it| LoopNames::new(by_source[it.source.as_str()].iter().copied(), &now, &scorer));
        Self {
            current: LoopNames::new(&scorer.loops, &now, &scorer),
            grid: under_each(grid.collect()),
            alternatives: under_each(alternatives.collect()),
            min_confidence: under_each(min_confidence.collect()),
            round_caps: under_each(round_caps.collect()),
            sources: sources.collect(),
        }
    }
}
