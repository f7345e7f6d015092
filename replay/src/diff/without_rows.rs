//! The pull requests that a findings table has no row for.
//!
//! A table cannot say "reviewed, nothing found" in any other way. To leave these out would hide
//! the very reviews that missed everything.

use std::collections::HashSet;

use retrial_corpus::{Case, baseline::CaseKind, ids};

use super::{ComparedRun, Joined, Mismatch};
use crate::outcome::CaseOutcome;

/// The cases that a side lacks, as reviews that found nothing.
pub(super) struct WithoutRows {
    /// Each case that only the first side has, with its stand-in.
    pub(super) only_before: Vec<[CaseOutcome; 2]>,
    /// Likewise for the second side.
    pub(super) only_after: Vec<[CaseOutcome; 2]>,
    /// The cases that have labelled bugs and are on neither side.
    pub(super) on_neither: Vec<CaseOutcome>,
}

impl WithoutRows {
    /// Takes out of `joined` the cases that are unpaired because a table has no row for them.
    pub(super) fn take_from(
        joined: &mut Joined,
        before: &ComparedRun,
        after: &ComparedRun,
    ) -> Self {
        let only_before = lacking_in(after, &mut joined.only_before);
        let only_after = lacking_in(before, &mut joined.only_after);
        let are_tables = before.is_tables_only && after.is_tables_only;
        let on_neither = before.absent_like(after).filter(|_| are_tables);
        Self {
            only_before: only_before
                .map(|case| [case.clone(), case.with_nothing_found()])
                .collect(),
            only_after: only_after.map(|case| [case.with_nothing_found(), case.clone()]).collect(),
            on_neither: on_neither.map(|(name, bugs)| CaseOutcome::of_missed(name, bugs)).collect(),
        }
    }

    /// Names the cases that have rows on one side only, if there are any.
    pub(super) fn mismatch(&self) -> Option<Mismatch> {
        let [only_before, only_after] = [&self.only_before, &self.only_after]
            .map(|pairs| Vec::from_iter(pairs.iter().map(|[case, _]| case.entry.id.clone())));
        (!only_before.is_empty() || !only_after.is_empty())
            .then_some(Mismatch::Rows { only_before, only_after })
    }
}

/// Removes and returns those of the `unpaired` reviews that `side` has no row for.
fn lacking_in<'a>(
    side: &ComparedRun,
    unpaired: &mut Vec<&'a CaseOutcome>,
) -> impl Iterator<Item = &'a CaseOutcome> + use<'a> {
    let mut lacking = Vec::new();
    if side.is_tables_only && !unpaired.is_empty() {
        let key = |case: &CaseOutcome| (case.entry.kind, ids::loose(Case::name_of(&case.entry.id)));
        let present: HashSet<_> = side.outcomes.iter().map(key).collect();
        let has_no_row = |case: &mut &CaseOutcome| {
            case.entry.kind == CaseKind::Review && !present.contains(&key(case))
        };
        lacking.extend(unpaired.extract_if(.., has_no_row));
    }
    lacking.into_iter()
}
