//! Reviews and findings tables, grouped by the pull request that makes them dependent.

use std::collections::HashMap;

use rayon::prelude::*;
use retrial_harness::policy::{Key, VerificationPolicy};

use super::{Basis, Evaluation, Named, RatedCase, RatedRow, TableCase, Tally};

/// The rated cases of a corpus, by pull request in the corpus's order.
pub struct PullRequests<'a> {
    cases: Vec<RatedCase<'a>>,
    /// Where each pull request starts in `cases`, and where the last ends.
    bounds: Vec<usize>,
}

impl<'a> PullRequests<'a> {
    /// Groups the cases that one threshold applies to, which leaves out what others posted.
    pub fn new(evaluation: &'a Evaluation) -> Self {
        let reviews = evaluation.reviews().iter().map(RatedCase::Review);
        let tables = evaluation.tables().iter().filter(|table| table.case.reviews.is_empty());
        Self::of(reviews.chain(tables.map(|table| evaluation.rated(table, None))))
    }

    /// Groups what `reviewer` posted, or what all of them did.
    pub fn posted(evaluation: &'a Evaluation, reviewer: Option<&'a str>) -> Self {
        Self::of(evaluation.posted().map(|table| evaluation.rated(table, reviewer)))
    }

    /// Groups what `reviewer` posted, or else the cases that the policy's threshold applies to.
    pub fn of_reviewer(evaluation: &'a Evaluation, reviewer: Option<&'a str>) -> Self {
        match reviewer {
            Some(_) => Self::posted(evaluation, reviewer),
            None => Self::new(evaluation),
        }
    }

    fn of(cases: impl Iterator<Item = RatedCase<'a>>) -> Self {
        let mut numbers = HashMap::with_capacity(cases.size_hint().1.unwrap_or(0));
        let numbered = cases.map(|case| {
            let name = match case {
                RatedCase::Review(review) => review.case.cluster(),
                RatedCase::Table { table, .. } => &table.case.name,
            };
            let next = numbers.len();
            (*numbers.entry(name).or_insert(next), case)
        });
        let mut numbered: Vec<_> = numbered.collect();
        numbered.sort_by_key(|&(number, _)| number);
        let mut bounds = vec![0];
        for group in numbered.chunk_by(|a, b| a.0 == b.0) {
            bounds.push(bounds[bounds.len() - 1] + group.len());
        }
        let cases = numbered.into_iter().map(|(_, case)| case).collect();
        Self { cases, bounds }
    }

    /// Pull requests.
    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn cases(&self) -> &[RatedCase<'a>] {
        &self.cases
    }

    /// The cases of each pull request.
    pub fn par_iter(&self) -> impl IndexedParallelIterator<Item = &[RatedCase<'a>]> {
        self.bounds.par_windows(2).map(|bounds| &self.cases[bounds[0]..bounds[1]])
    }

    /// Calls `visit` with each pull request's number, and each of its cases and rows.
    pub fn each_row(&self, mut visit: impl FnMut(usize, RatedCase<'a>, RatedRow)) {
        for (number, bounds) in self.bounds.windows(2).enumerate() {
            for &case in &self.cases[bounds[0]..bounds[1]] {
                case.each_row(|row| visit(number, case, row));
            }
        }
    }

    /// What `policy` publishes on each pull request.
    pub fn tallies(&self, policy: &VerificationPolicy, basis: Basis) -> Vec<Tally> {
        self.par_iter()
            .map(|cases| cases.iter().map(|case| case.tally(policy, basis)).sum())
            .collect()
    }
}

impl Evaluation<'_> {
    /// The rows of `table`, or those that `reviewer` posted.
    pub fn rated<'a>(
        &self,
        table: &'a Named<TableCase>,
        reviewer: Option<&'a str>,
    ) -> RatedCase<'a> {
        RatedCase::Table { table, reviewer, has_cap: self.overrides.sets(Key::MaxFindings) }
    }
}
