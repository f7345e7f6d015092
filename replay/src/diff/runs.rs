//! Gathers each side's runs of a case, so that the case stays the unit however often it was run.

use std::collections::HashMap;

use itertools::Itertools;
use retrial_corpus::baseline::CaseKind;

use super::Joined;
use crate::outcome::CaseOutcome;

/// One case, with the runs of each side.
pub(crate) struct CaseRuns<'a> {
    pub(crate) kind: CaseKind,
    /// Its name on the second side, if that has it.
    pub(crate) name: &'a str,
    pub(crate) sides: [Runs<'a>; 2],
}

/// One side's runs of one case.
#[derive(Default)]
pub(crate) struct Runs<'a> {
    pub(crate) outcomes: Vec<&'a CaseOutcome>,
    /// Runs in tables that have no row for it, which is how a table says that nothing was found.
    pub(crate) without_row: u32,
    /// Further runs that may have been silent here, or may have been of other cases only.
    pub(crate) maybe_silent: u32,
}

impl<'a> Runs<'a> {
    pub(crate) fn count(&self) -> u32 {
        self.outcomes.len() as u32 + self.without_row
    }

    /// The outcomes that say what was published.
    pub(crate) fn known(&self) -> impl Iterator<Item = &'a CaseOutcome> + Clone {
        self.outcomes.iter().copied().filter(|run| !run.entry.status.is_unknown())
    }

    /// The runs of which it is known what they published.
    pub(crate) fn answered(&self) -> u32 {
        self.known().count() as u32 + self.without_row
    }
}

impl<'a> CaseRuns<'a> {
    /// Every case that either side has.
    pub(crate) fn all(joined: &Joined<'a>) -> Vec<Self> {
        let mut cases = Vec::<Self>::new();
        let mut positions = [HashMap::new(), HashMap::new()];
        let pairs = joined.pairs.iter().map(|pair| pair.map(Some));
        let only_before = joined.only_before.iter().map(|&run| [Some(run), None]);
        let only_after = joined.only_after.iter().map(|&run| [None, Some(run)]);
        for runs in pairs.chain(only_before).chain(only_after) {
            let present = || (0..2).filter_map(|side| Some((side, runs[side]?)));
            let key = |run: &'a CaseOutcome| (run.entry.kind, run.name());
            let known = present().find_map(|(side, run)| positions[side].get(&key(run)).copied());
            let position = known.unwrap_or(cases.len());
            for (side, run) in present().rev() {
                if position == cases.len() {
                    let (kind, name) = key(run);
                    cases.push(Self { kind, name, sides: Default::default() });
                }
                positions[side].entry(key(run)).or_insert(position);
                cases[position].sides[side].outcomes.push(run);
            }
        }
        cases
    }

    /// A review that neither side's table has a row for.
    pub(crate) fn without_rows(name: &'a str) -> Self {
        let sides = [(); 2].map(|()| Runs { without_row: 1, ..Runs::default() });
        Self { kind: CaseKind::Review, name, sides }
    }

    /// Gives every review as many runs on `side` as that side was run. That is for a side of tables,
    /// in which a run that found nothing may have no row.
    ///
    /// `empty_tables` is how many of its tables have no row at all.
    pub(crate) fn add_runs_without_row(cases: &mut [Self], side: usize, empty_tables: usize) {
        let whole_runs = Self::whole_runs(cases, side);
        let most_runs = Self::most_runs(cases, side) + empty_tables as u32;
        for case in cases.iter_mut().filter(|case| case.is_review()) {
            let runs = &mut case.sides[side];
            runs.without_row = whole_runs.saturating_sub(runs.outcomes.len()) as u32;
            runs.maybe_silent = most_runs.saturating_sub(runs.count());
        }
    }

    /// How often `side` was run on all reviews. A further take of no more than a tenth of them is
    /// more likely a repeat of those than a run that was silent on the rest. So is one of up to
    /// half of them, where clean reviews have rows.
    fn whole_runs(cases: &[Self], side: usize) -> usize {
        let reviews = cases.iter().filter(|case| case.is_review());
        let outcomes = reviews.map(|case| &case.sides[side].outcomes);
        let has_clean_rows = outcomes.clone().flatten().any(|run| run.is_clean_on_record);
        let one_in = if has_clean_rows { 2 } else { 10 };
        let with = |takes| outcomes.clone().filter(|runs| runs.len() >= takes).count();
        (1..).find(|&takes| one_in * with(takes + 1) <= with(takes)).expect("the takes run out")
    }

    /// Undoes that for the reviews that `side` has no run of, which it is not known to have seen.
    pub(crate) fn remove_wholly_silent(cases: &mut [Self], side: usize) {
        let runs = cases.iter_mut().map(|case| &mut case.sides[side]);
        runs.filter(|runs| runs.outcomes.is_empty()).for_each(|runs| *runs = Runs::default());
    }

    /// The most runs that `side` has of any review.
    pub(crate) fn most_runs(cases: &[Self], side: usize) -> u32 {
        let reviews = cases.iter().filter(|case| case.is_review());
        reviews.map(|case| case.sides[side].count()).max().unwrap_or(0)
    }

    pub(crate) fn is_review(&self) -> bool {
        self.kind == CaseKind::Review
    }

    pub(crate) fn is_on_both_sides(&self) -> bool {
        self.sides.iter().all(|runs| runs.count() > 0)
    }

    pub(crate) fn outcomes(&self) -> impl DoubleEndedIterator<Item = &'a CaseOutcome> {
        self.sides.iter().flat_map(|runs| runs.outcomes.iter().copied())
    }

    /// The names that its runs have, which labels may use.
    pub(crate) fn names(&self) -> Vec<&'a str> {
        self.outcomes().map(CaseOutcome::name).chain([self.name]).unique().collect()
    }

    /// The unit that is independent of other cases. A baseline does not keep it.
    pub(crate) fn cluster(&self) -> &'a str {
        self.outcomes().next_back().map_or(self.name, |run| &run.cluster)
    }
}
