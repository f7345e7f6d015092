//! Reviews and findings tables, grouped by the pull request that makes them dependent.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;
use retrial_corpus::{Finding, Naming, labels::Labeller};
use retrial_harness::{
    finding::{CandidateId, Confidence, Severity},
    policy::VerificationPolicy,
};

use super::{Basis, Evaluation, Named, ReviewCase, TableCase, Tally};
use crate::stats::shuffled;

/// A case whose findings have confidences.
#[derive(Clone, Copy)]
pub enum RatedCase<'a> {
    /// A review, to which all publication rules apply.
    Review(&'a Named<ReviewCase>),
    /// Rows of a table, to which only thresholds apply.
    Table(&'a Named<TableCase>),
}

/// A finding that some threshold would publish.
#[derive(Clone, Copy, Debug)]
pub struct RatedRow {
    /// Its position in its case.
    pub index: usize,
    /// The confidence that a threshold is compared with.
    pub confidence: Confidence,
    /// How bad it is.
    pub severity: Option<Severity>,
    /// Whether it is real.
    pub real: Option<bool>,
    /// Who said so.
    pub by: Labeller,
    /// Whether it was drawn at random for labelling.
    pub sampled: bool,
}

impl<'a> RatedCase<'a> {
    /// The name that labels know the case by.
    pub fn name(self) -> &'a str {
        match self {
            Self::Review(review) => &review.case.name,
            Self::Table(table) => &table.case.name,
        }
    }

    /// The finding at `index`, with the label that was given to it.
    pub fn finding(self, index: usize) -> Finding {
        match self {
            Self::Review(review) => review.case.finding(CandidateId::at(index)),
            Self::Table(table) => table.case.findings[index].clone(),
        }
    }

    /// The case and finding that a label for the finding at `index` is filed under.
    pub fn label_key(self, index: usize) -> (&'a str, String) {
        (self.name(), self.finding(index).id)
    }

    /// Counts what `policy` publishes.
    pub fn tally(self, policy: &VerificationPolicy, basis: Basis) -> Tally {
        match self {
            Self::Review(Named { case, .. }) => {
                case.tally(&case.verified.publish(policy).published, basis)
            }
            Self::Table(table) => table.case.tally(policy, basis),
        }
    }

    /// Calls `visit` with each finding that no threshold and no cap would withhold.
    pub fn each_row(self, mut visit: impl FnMut(RatedRow)) {
        match self {
            Self::Review(Named { case, .. }) => {
                let everything = VerificationPolicy {
                    min_confidence: Confidence::clamped(0.0),
                    max_findings: u32::MAX,
                    ..VerificationPolicy::default()
                };
                let mut ids = case.verified.publish(&everything).published;
                // Of two findings of one bug, the one that a threshold keeps longer gets it.
                ids.sort_by_key(|&id| std::cmp::Reverse(case.verified.candidate(id).confidence));
                ids.iter()
                    .zip(case.judge(&ids))
                    .for_each(|(&id, real)| visit(review_row(case, id, real)));
            }
            Self::Table(Named { case, .. }) => {
                for (index, row) in case.findings.iter().enumerate() {
                    visit(RatedRow {
                        index,
                        // No threshold withholds a finding that has no confidence.
                        confidence: row.confidence.unwrap_or(Confidence::clamped(1.0)),
                        severity: row.severity(),
                        real: row.label,
                        by: row.labelled_by,
                        sampled: case.is_sampled(index),
                    });
                }
            }
        }
    }
}

fn review_row(case: &ReviewCase, id: CandidateId, real: Option<bool>) -> RatedRow {
    let candidate = case.verified.candidate(id);
    let truth = case.truth(id);
    let judged_by = truth.filter(|truth| truth.label.is_some()).map(|truth| truth.by);
    RatedRow {
        index: id.index(),
        confidence: candidate.confidence,
        severity: Some(candidate.severity),
        real,
        by: judged_by.or(case.labels.as_ref().map(|labels| labels.bugs_by)).unwrap_or_default(),
        sampled: truth.is_some_and(|truth| truth.sampled),
    }
}

/// The rated cases of a corpus, by pull request in the corpus's order.
pub struct PullRequests<'a> {
    cases: Vec<RatedCase<'a>>,
    /// Where each pull request starts in `cases`, and where the last ends.
    bounds: Vec<usize>,
    naming: &'a Naming,
}

impl<'a> PullRequests<'a> {
    /// Groups the cases that one threshold applies to, which leaves out what others posted.
    pub fn new(evaluation: &'a Evaluation) -> Self {
        let reviews = evaluation.reviews().iter().map(RatedCase::Review);
        let tables = evaluation.tables().iter().filter(|table| table.case.reviews.is_empty());
        Self::of(reviews.chain(tables.map(RatedCase::Table)), evaluation)
    }

    /// Groups `tables`, which are of `evaluation` or made from it.
    pub fn of_tables(
        tables: impl Iterator<Item = &'a Named<TableCase>>,
        evaluation: &'a Evaluation,
    ) -> Self {
        Self::of(tables.map(RatedCase::Table), evaluation)
    }

    fn of(cases: impl Iterator<Item = RatedCase<'a>>, evaluation: &'a Evaluation) -> Self {
        let mut numbers = HashMap::with_capacity(cases.size_hint().1.unwrap_or(0));
        let numbered = cases.map(|case| {
            let name = match case {
                RatedCase::Review(review) => review.case.cluster(),
                RatedCase::Table(table) => &table.case.name,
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
        Self { cases, bounds, naming: &evaluation.corpus.inventory.naming }
    }

    /// Pull requests.
    pub fn count(&self) -> usize {
        self.bounds.len() - 1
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

    /// Every distinct finding in a random order that depends only on them and on `seed`.
    /// A random sample is the start of this.
    pub fn shuffled_rows(&self, seed: u64) -> Vec<(RatedCase<'a>, RatedRow)> {
        self.shuffled_rows_as_spelt(seed, |name| name)
    }

    fn shuffled_rows_as_spelt(
        &self,
        seed: u64,
        spelling: impl Fn(&'a str) -> &'a str,
    ) -> Vec<(RatedCase<'a>, RatedRow)> {
        let mut rows = BTreeMap::new();
        self.each_row(|_, case, row| {
            let (name, finding) = case.label_key(row.index);
            rows.entry((spelling(name), finding)).or_insert((case, row));
        });
        let rows: Vec<_> = rows.into_values().collect();
        shuffled(rows.len(), seed).into_iter().map(|index| rows[index]).collect()
    }

    /// The findings to draw conclusions from, or `None` if the labels hold a random sample that
    /// is not one of these findings and so must count as plain labels.
    ///
    /// A sample stands alone once it is much better labelled than the rest. It is drawn again as
    /// a check, since one from another run or from part of the corpus would speak for the wrong thing.
    pub fn basis(&self, seed: u64) -> Option<Basis> {
        let mut all = Tally::default();
        let mut sample = Tally::default();
        self.each_row(|_, _, row| {
            all += Tally::of(row.real, false);
            if row.sampled {
                sample += Tally::of(row.real, false);
            }
        });
        if 2 * sample.unlabelled * all.published() >= all.unlabelled * sample.published() {
            return Some(Basis::All);
        }
        let sample_is_first =
            |drawn: Vec<(RatedCase, RatedRow)>| drawn.is_sorted_by_key(|(_, row)| !row.sampled);
        // 0.1.0 drew its samples with each case of a table spelt as in its first row.
        let as_in_first_rows = |name| self.naming.first_spelling(name);
        let is_from_here = sample_is_first(self.shuffled_rows(seed))
            || sample_is_first(self.shuffled_rows_as_spelt(seed, as_in_first_rows));
        is_from_here.then_some(Basis::Sample)
    }
}
