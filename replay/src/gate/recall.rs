//! Counts the bugs that a run found, out of all that its labels or its baseline know of.

use std::collections::HashMap;

use derive_more::{Add, AddAssign};
use itertools::Itertools;
use retrial_corpus::ids;

use super::run::GatedRun;
use crate::{
    cases::Evaluation,
    diff::{CaseCounts, CaseRuns},
    outcome::CaseOutcome,
};

/// Some known bugs. Each case's are averaged over its runs.
#[derive(Clone, Copy, Default, Add, AddAssign)]
pub(super) struct BugCounts {
    pub(super) all: f64,
    pub(super) found: f64,
    /// Those that may or may not have been found.
    pub(super) unknown: f64,
}

/// The bugs that recall is a share of.
#[derive(Default)]
pub(super) struct RecallCounts {
    /// Those of cases where a miss would show, because labels or the baseline list their bugs.
    pub(super) listed: BugCounts,
    /// Those known only from a table's own rows. A bug that the reviewer missed has no row.
    pub(super) self_reported: BugCounts,
    /// Whether some are unknown because several tables may be parts of one run.
    pub(super) may_be_split: bool,
}

impl RecallCounts {
    pub(super) fn count(run: &GatedRun) -> Self {
        let mut known = Self::default();
        let tables = run.evaluation.tables().iter();
        let tables = tables.into_group_map_by(|table| table.case.name.as_str());
        // Tables that share no row may be one run that was split, or several runs that each missed
        // what the others found.
        let may_be_parts = |case: &CaseRuns| {
            tables.get(case.name).is_some_and(|tables| {
                let rows = tables.iter().flat_map(|table| &table.case.findings);
                tables.len() > 1 && rows.map(|row| &row.id).all_unique()
            })
        };
        let (absent, present): (Vec<_>, Vec<_>) =
            run.counted().partition(|(case, _)| case.sides[1].outcomes.is_empty());
        for (case, counts) in present {
            known.add(case, counts, may_be_parts(case));
        }

        let absent = absent.iter().map(|(case, counts)| (case.name, counts.bugs.all.into()));
        let all = bugs_of_absent_cases(run.evaluation, absent) as f64;
        let unknown = if run.evaluation.is_tables_only() { 0.0 } else { all };
        known.listed += BugCounts { all, found: 0.0, unknown };
        known
    }

    fn add(&mut self, case: &CaseRuns, counts: &CaseCounts, may_be_parts: bool) {
        let [accepted, now] = &case.sides;
        let all = u64::from(counts.bugs.all);
        let reworded = all - u64::from(counts.bugs.fewest);
        let unknown_in = |run: &CaseOutcome| match run.entry.score {
            Some(score) if !run.entry.status.is_unknown() => {
                // A finding may be a bug that only another run knows of, in other words.
                let spare = u64::from(score.unlabelled.saturating_sub(score.maybe_found));
                u64::from(score.maybe_found) + all.saturating_sub(run.bugs()).min(spare + reworded)
            }
            _ => all,
        };
        let runs = f64::from(now.count());
        let found_by_all = f64::from(counts.sides[1].found);
        let found = found_by_all / runs;
        let unfound = (all as f64 - found).max(0.0);
        let unknown = now.outcomes.iter().map(|run| unknown_in(run)).sum::<u64>() as f64 / runs;
        let unknown = unknown.min(unfound);
        let in_other_parts =
            if may_be_parts { (unfound - unknown).min(found_by_all - found) } else { 0.0 };
        self.may_be_split |= in_other_parts > 0.0;

        let bugs = BugCounts { all: all as f64, found, unknown: unknown + in_other_parts };
        let has_only_own_labels = now.outcomes.iter().all(|run| run.has_only_own_labels);
        if has_only_own_labels && accepted.outcomes.iter().all(|run| run.bugs() == 0) {
            self.self_reported += bugs;
        } else {
            self.listed += bugs;
        }
    }
}

/// The bugs of the cases that the labels or the baseline have, and the run has not.
/// Those that both know of count once.
fn bugs_of_absent_cases<'a>(
    evaluation: &'a Evaluation,
    in_baseline: impl Iterator<Item = (&'a str, u64)>,
) -> u64 {
    let mut by_name = HashMap::<String, [u64; 2]>::new();
    for (name, bugs) in evaluation.absent_cases() {
        by_name.entry(ids::loose(name)).or_default()[0] += bugs;
    }
    for (name, bugs) in in_baseline {
        by_name.entry(ids::loose(name)).or_default()[1] += bugs;
    }
    by_name.values().map(|&[labelled, accepted]| labelled.max(accepted)).sum()
}
