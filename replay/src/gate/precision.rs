//! Counts the findings that a run publishes, by label.

use indexmap::IndexMap;

use super::run::GatedRun;
use crate::{
    diff::CaseRuns,
    stats::{Clustered, Interval, Level},
};

/// Published findings. Each case's are averaged over its runs.
#[derive(Clone, Copy, Default, derive_more::AddAssign)]
pub(super) struct PrecisionCounts {
    pub(super) real: f64,
    pub(super) unlabelled: f64,
    pub(super) published: f64,
}

impl PrecisionCounts {
    /// The totals, and the interval of their precision whatever the unlabelled findings are.
    pub(super) fn count(run: &GatedRun, level: Level) -> (Self, Option<Interval>) {
        let mut by_pull_request = IndexMap::<&str, Self>::new();
        for case in run.reviews().filter(|case| case.sides[1].count() > 0) {
            *by_pull_request.entry(case.cluster()).or_default() += Self::of_case(case);
        }
        let mut totals = Self::default();
        by_pull_request.values().for_each(|&counts| totals += counts);

        // The interval takes whole findings, which the means are once they are scaled up again.
        let runs = f64::from(CaseRuns::most_runs(&run.cases, 1));
        let whole = |mean: f64| (mean * runs).round() as u64;
        let interval = |successes: fn(&Self) -> f64| {
            let groups = by_pull_request.values();
            let groups = groups.map(|counts| (whole(successes(counts)), whole(counts.published)));
            Clustered::from_iter(groups).interval(level)
        };
        let ends = interval(|it| it.real).zip(interval(|it| it.real + it.unlabelled));
        (totals, ends.map(|(worst, best)| Interval { low: worst.low, high: best.high }))
    }

    fn of_case(case: &CaseRuns) -> Self {
        let runs = &case.sides[1];
        let scores = || runs.outcomes.iter().filter_map(|run| run.entry.score);
        let mean = |sum: u64| sum as f64 / f64::from(runs.count());
        let real = scores().map(|score| u64::from(score.tp)).sum();
        let not_real: u64 = scores().map(|score| u64::from(score.fp)).sum();
        let unlabelled = scores().map(|score| u64::from(score.unlabelled)).sum();
        Self {
            real: mean(real),
            unlabelled: mean(unlabelled),
            published: mean(real + not_real + unlabelled),
        }
    }
}
