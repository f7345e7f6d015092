//! The reviews that two sides are compared on, and those that are left out.

use rayon::prelude::*;

use super::{CaseCounts, CaseRuns, ComparedRun, Evidence, Trust, side::Absence};

/// The counts of every review.
pub(super) struct ReviewCounts<'a> {
    /// Those that a decision must hold for, even where an outcome is unknown.
    pub(super) cases: Vec<CaseCounts<'a>>,
    /// Those that a reviewer lacks although it may have been silent there, counted as if it was.
    pub(super) if_silent: Vec<CaseCounts<'a>>,
    pub(super) bugs_not_compared: u64,
}

impl<'a> ReviewCounts<'a> {
    pub(super) fn new(all: &[CaseRuns<'a>], sides: [&'a ComparedRun; 2], trust: Trust) -> Self {
        let labels = sides.map(|side| side.labels);
        let count = |case: &CaseRuns<'a>| CaseCounts::new(case, &labels, trust);
        let reviews = all.par_iter().filter(|case| case.is_review());
        let is_compared = |case: &&CaseRuns| case.is_on_both_sides() || !sides[0].is_reviewer();
        let (compared, left_out): (Vec<_>, Vec<_>) = reviews.partition(is_compared);
        let mut cases: Vec<_> = compared.into_par_iter().map(count).collect();
        let left_out: Vec<_> = left_out.into_iter().map(|it| (it, count(it))).collect();

        let unanswered = cases.iter().filter(|case| !case.is_answered());
        let not_compared = unanswered.chain(left_out.iter().map(|(_, counts)| counts));
        let mut bugs_not_compared = not_compared.map(|case| u64::from(case.bugs.all)).sum();
        let are_tables = sides.iter().all(|side| side.absence == Absence::NothingFound);
        for (name, bugs) in sides[0].absent_like(sides[1]) {
            if are_tables {
                cases.push(count(&CaseRuns::without_rows(name)));
            } else {
                bugs_not_compared += bugs;
            }
        }

        let if_silent = left_out.into_iter().filter_map(|(case, mut counts)| {
            let side = usize::from(case.sides[1].outcomes.is_empty());
            counts.sides[side].take_unknown_as_silent();
            (sides[side].absence == Absence::NotReviewedOrSilent).then_some(counts)
        });
        Self { cases, if_silent: if_silent.collect(), bugs_not_compared }
    }

    pub(super) fn evidence(&self) -> Evidence<'_> {
        Evidence { cases: &self.cases, if_silent: &self.if_silent, only_listed_bugs: false }
    }
}
