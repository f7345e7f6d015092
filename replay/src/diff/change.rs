//! What can be said of a change in recall or precision, however the doubts are settled.
//!
//! "Not significantly worse" would pass any small corpus. Here the burden is on the second side.

use itertools::{Itertools, iproduct};

use super::{CaseCounts, GuardedMetric, Reading};
use crate::stats::{Difference, Level};

/// The largest loss that is acceptable, unless the user sets another.
pub const DEFAULT_MARGIN: f64 = 0.1;

/// A figure on both sides, under every reading that could matter.
pub(crate) struct Change {
    /// With unlabelled findings not real, and unknown outcomes left out.
    pub(crate) shown: Difference,
    /// Every claim has to hold for each of these.
    readings: Vec<Difference>,
    /// A claim in favour of the second side has to hold for these too. They put in doubt that a
    /// missing row means a review that found nothing.
    precautions: Vec<Option<Difference>>,
    /// The pull requests that are compared, even those that the figure does not count.
    pull_requests: usize,
}

/// The cases that a change is measured on.
#[derive(Clone, Copy)]
pub(crate) struct Evidence<'a> {
    pub(crate) cases: &'a [CaseCounts<'a>],
    /// Those that are left out because a side did not review them, as they would be if it was
    /// merely silent.
    pub(crate) if_silent: &'a [CaseCounts<'a>],
    /// Whether an unlabelled finding can only be a listed bug, in a case that has a list.
    pub(crate) only_listed_bugs: bool,
}

impl Change {
    /// `None` if the figure is undefined on a side.
    pub(crate) fn new(figure: GuardedMetric, evidence: Evidence) -> Option<Self> {
        let Evidence { cases, if_silent, only_listed_bugs } = evidence;
        let difference = |cases: &[CaseCounts], reading: Reading| {
            Difference::new(&reading.groups(cases, figure, |means| figure.part(means)), true)
        };
        let shown = difference(cases, Reading::default())?;
        let readings = iproduct!([0, 1], [false, true])
            .filter(|&(_, fewest_bugs)| figure == GuardedMetric::Recall || !fewest_bugs)
            .map(|(side, fewest_bugs)| Reading {
                favours: Some(side),
                only_listed_bugs,
                fewest_bugs,
                ..Reading::default()
            })
            .collect_vec();

        let mut precautions = Vec::new();
        if cases.iter().any(|case| case.sides[0].without_row > 0) {
            let only_rows = readings.iter().map(|&it| Reading { only_rows: true, ..it });
            precautions.extend(only_rows.map(|reading| difference(cases, reading)));
        }
        if cases.iter().any(|case| case.sides[1].maybe_silent > 0) {
            let silent = readings.iter().map(|&it| Reading { silent_if_in_doubt: true, ..it });
            precautions.extend(silent.map(|reading| difference(cases, reading)));
        }
        if !if_silent.is_empty() {
            let all = [cases, if_silent].concat();
            precautions.extend(readings.iter().map(|&reading| difference(&all, reading)));
        }
        let compared = cases.iter().filter(|case| case.is_answered());
        let pull_requests = compared.unique_by(|case| case.cluster).count();
        Some(Self {
            shown,
            readings: readings.iter().map(|&it| difference(cases, it)).collect::<Option<_>>()?,
            precautions,
            pull_requests,
        })
    }

    /// The change is at least this, with this chance of error.
    pub(crate) fn lower_bound(&self, error: f64) -> f64 {
        let bound = |it: Option<Difference>| Some(it?.change() - it?.margin(error)?);
        self.in_favour().map(|it| bound(it).unwrap_or(f64::NEG_INFINITY)).fold(1.0, f64::min)
    }

    /// The change is at most this, with this chance of error.
    pub(crate) fn upper_bound(&self, error: f64) -> f64 {
        let bound = |it: &Difference| it.change() + it.margin(error).unwrap_or(f64::INFINITY);
        self.readings.iter().map(bound).fold(-1.0, f64::max)
    }

    /// The test of non-inferiority: whether any loss is shown to be no more than `margin`.
    pub(crate) fn is_within(&self, margin: f64, level: Level) -> bool {
        self.lower_bound(level.alpha()) >= -margin
    }

    /// The estimate that is kindest to the second side.
    pub(crate) fn best_estimate(&self) -> f64 {
        self.readings.iter().map(Difference::change).fold(-1.0, f64::max)
    }

    /// Whether the doubts alone put the estimate on either side of `margin`, which no number of
    /// pull requests would change.
    pub(crate) fn hangs_on_doubts(&self, margin: f64) -> bool {
        let is_beyond = |it: Option<Difference>| it.is_none_or(|it| it.change() < -margin);
        self.best_estimate() >= -margin && self.in_favour().any(is_beyond)
    }

    /// About how many more pull requests would show that the change is above `limit`.
    pub(crate) fn more_to_show_above(&self, limit: f64, error: f64) -> Option<u64> {
        let each = self.in_favour().map(|it| self.more(it?, it?.change() - limit, error));
        each.collect::<Option<Vec<_>>>()?.into_iter().max()
    }

    /// About how many more pull requests would show that the change is below `limit`.
    pub(crate) fn more_to_show_below(&self, limit: f64, error: f64) -> Option<u64> {
        let each = self.readings.iter().map(|&it| self.more(it, limit - it.change(), error));
        each.collect::<Option<Vec<_>>>()?.into_iter().max()
    }

    fn more(&self, reading: Difference, gap: f64, error: f64) -> Option<u64> {
        let groups = reading.groups_to_resolve(gap, error)? - reading.groups;
        let per_group = (self.pull_requests as f64 / reading.groups as f64).max(1.0);
        Some((groups as f64 * per_group).ceil() as u64)
    }

    fn in_favour(&self) -> impl Iterator<Item = Option<Difference>> {
        self.readings.iter().copied().map(Some).chain(self.precautions.iter().copied())
    }
}
