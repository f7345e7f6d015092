//! Counts the bugs that a run found, out of all that its labels or its baseline know of.

use std::collections::HashMap;

use derive_more::{Add, AddAssign};
use itertools::Itertools;
use retrial_corpus::{Case, baseline::CaseKind, ids};

use crate::{cases::Evaluation, diff::Joined, outcome::CaseOutcome};

/// Some known bugs.
#[derive(Clone, Copy, Default, Add, AddAssign)]
pub(super) struct BugCounts {
    pub(super) all: u64,
    pub(super) found: u64,
    /// Those that may or may not have been found.
    pub(super) unknown: u64,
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
    /// `joined` has the baseline before and the run after.
    pub(super) fn count(evaluation: &Evaluation, joined: &Joined) -> Self {
        let mut known = Self::default();
        let accepted = joined.pairs.iter().map(|[before, _]| *before);
        let most_by_name = accepted.map(|case| (key(case), case.bugs())).into_grouping_map().max();
        let found_in_parts = found_in_parts(evaluation, joined);
        let found_by_all = |case: &CaseOutcome| found_in_parts.get(&key(case)).copied();
        for [before, after] in &joined.pairs {
            known.add(after, before.bugs(), found_by_all(after));
        }
        for further_take_or_new in &joined.only_after {
            let accepted = most_by_name.get(&key(further_take_or_new)).copied();
            known.add(
                further_take_or_new,
                accepted.unwrap_or(0),
                found_by_all(further_take_or_new),
            );
        }

        let all = bugs_of_absent_cases(evaluation, &joined.only_before);
        let unknown = if evaluation.is_tables_only() { 0 } else { all };
        known.listed += BugCounts { all, found: 0, unknown };
        known
    }

    /// Adds a case of the run, in which the baseline knows of `accepted` bugs.
    /// If it may be a part of a review, `found_by_all` counts what all of the parts found.
    fn add(&mut self, case: &CaseOutcome, accepted: u64, found_by_all: Option<u64>) {
        let Some(score) = case.entry.score else { return };
        let all = case.bugs().max(accepted);
        let unknown = if case.entry.status.is_unknown() {
            all
        } else {
            // An unlabelled finding may be a bug that only the baseline knows of, in other words.
            let spare = score.unlabelled.saturating_sub(score.maybe_found);
            u64::from(score.maybe_found) + (all - case.bugs()).min(spare.into())
        };
        let found = u64::from(score.found);
        let missed = all.saturating_sub(found + unknown);
        let in_other_parts = found_by_all.map_or(0, |by_all| missed.min(by_all - found));
        self.may_be_split |= in_other_parts > 0;
        let bugs = BugCounts { all, found, unknown: unknown + in_other_parts };
        if case.has_only_own_labels && accepted == 0 {
            self.self_reported += bugs;
        } else {
            self.listed += bugs;
        }
    }
}

fn key(case: &CaseOutcome) -> (CaseKind, &str) {
    (case.entry.kind, Case::name_of(&case.entry.id))
}

/// The bugs found in each case that is in several tables which share no row. Those may be one run
/// that was split, or several runs that each missed what the others found.
fn found_in_parts<'a>(
    evaluation: &Evaluation,
    joined: &Joined<'a>,
) -> HashMap<(CaseKind, &'a str), u64> {
    let mut takes = evaluation.tables().iter().into_group_map_by(|table| table.case.name.as_str());
    takes.retain(|_, tables| {
        let rows = tables.iter().flat_map(|table| &table.case.findings);
        tables.len() > 1 && rows.map(|row| &row.id).all_unique()
    });
    let run = joined.pairs.iter().map(|[_, after]| *after).chain(joined.only_after.iter().copied());
    let parts = run.filter(|case| takes.contains_key(key(case).1));
    let found = parts.filter_map(|case| Some((key(case), u64::from(case.entry.score?.found))));
    found.into_grouping_map().sum()
}

/// The bugs of the cases that the labels or the baseline have, and the run has not.
/// Those that both know of count once.
fn bugs_of_absent_cases(evaluation: &Evaluation, missing: &[&CaseOutcome]) -> u64 {
    let mut by_name = HashMap::<String, [u64; 2]>::new();
    for (name, bugs) in evaluation.absent_cases() {
        by_name.entry(ids::loose(name)).or_default()[0] += bugs;
    }
    for case in missing {
        by_name.entry(ids::loose(Case::name_of(&case.entry.id))).or_default()[1] += case.bugs();
    }
    by_name.values().map(|&[labelled, accepted]| labelled.max(accepted)).sum()
}
