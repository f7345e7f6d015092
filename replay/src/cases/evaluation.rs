//! A corpus under some settings.

use std::{collections::BTreeSet, sync::Arc};

use rayon::prelude::*;
use retrial_corpus::Usage;
use retrial_harness::policy::{Policy, Settings};

use super::{
    CaseLabels, Cases, Corpus, LoopCase, Named, PostedReview, ReviewCase, SkippedCase, TableCase,
};

/// A corpus under some settings, which decide what reviews and loops its recordings give.
pub struct Evaluation<'a> {
    pub corpus: &'a Corpus,
    /// What applies on top of each case's own settings.
    pub overrides: &'a Settings,
    pub(super) of_recordings: Arc<Cases>,
}

/// The cases of one kind: those that were read, and then those that recordings give.
pub struct CasesOfKind<'a, T> {
    pub read: &'a [Named<T>],
    pub of_recordings: &'a [Named<T>],
}

impl<'a> Evaluation<'a> {
    /// Runs the recordings of `corpus` under `overrides`.
    pub fn new(corpus: &'a Corpus, overrides: &'a Settings) -> Self {
        let Cases { recordings, loops, .. } = &corpus.cases;
        let of_recordings = Arc::new(Cases::of_recordings(recordings, overrides, loops));
        Self { corpus, overrides, of_recordings }
    }

    /// The policy in force: the recordings' own settings, then the overrides.
    pub fn policy(&self) -> Policy {
        Policy::default().with(&self.corpus.recorded).with(self.overrides)
    }

    pub fn reviews(&self) -> CasesOfKind<'_, ReviewCase> {
        self.joined(|cases| &cases.reviews)
    }

    pub fn loops(&self) -> CasesOfKind<'_, LoopCase> {
        self.joined(|cases| &cases.loops)
    }

    pub fn skipped(&self) -> CasesOfKind<'_, SkippedCase> {
        self.joined(|cases| &cases.skipped)
    }

    pub fn tables(&self) -> &'a [Named<TableCase>] {
        &self.corpus.cases.tables
    }

    /// What other reviewers posted, in tables and in loops.
    pub fn posted(&self) -> impl Iterator<Item = &'a Named<TableCase>> + Clone + use<'a> {
        let Cases { tables, loops, .. } = &self.corpus.cases;
        let in_tables = tables.iter().filter(|table| !table.case.reviews.is_empty());
        in_tables.chain(loops.iter().filter_map(|found| found.case.posted.as_deref()))
    }

    /// What each posted review spent, if its source says. `in_loops` chooses rounds or single reviews.
    pub fn posted_usage(&self, in_loops: bool) -> impl Iterator<Item = Usage> + use<'a> {
        let reviews = self.posted().flat_map(|table| &table.case.reviews);
        let chosen = reviews.filter(move |review| review.round.is_some() == in_loops);
        chosen.map(|review| review.usage).filter(|usage| *usage != Usage::default())
    }

    /// The reviewers whose posted findings were read, in order.
    pub fn reviewers(&self) -> BTreeSet<&'a str> {
        let reviews = self.posted().flat_map(|table| &table.case.reviews);
        reviews.filter(|review| review.has_an_answer()).map(PostedReview::reviewer_name).collect()
    }

    /// The reviewers whose posted findings have confidences, in order.
    pub fn reviewers_with_confidences(&self) -> Vec<&'a str> {
        TableCase::reviewers_with_confidences(self.posted().map(|named| &named.case))
    }

    fn joined<T>(&self, of_kind: fn(&Cases) -> &Vec<Named<T>>) -> CasesOfKind<'_, T> {
        CasesOfKind {
            read: of_kind(&self.corpus.cases),
            of_recordings: of_kind(&self.of_recordings),
        }
    }

    /// Every labelled bug. Those of skipped and absent cases count, since they were not published.
    pub fn bugs(&self) -> u64 {
        let of_reviews = self.reviews().iter().map(|review| review.case.bugs());
        let of_tables = self.tables().iter().map(|table| table.case.bugs_in_all_runs(None));
        of_reviews.chain(of_tables).chain(self.bugs_without_review()).sum()
    }

    /// The labelled bugs of each skipped or absent case.
    pub fn bugs_without_review(&self) -> impl Iterator<Item = u64> {
        let skipped = self.skipped().iter().filter_map(|skipped| skipped.case.labels.as_ref());
        let of_absent = self.absent_cases().map(|(_, bugs)| bugs);
        skipped.map(CaseLabels::bugs_apart_from_findings).chain(of_absent)
    }

    /// Each labelled case that the inputs lack, and the bugs that it would have if they had it.
    pub fn absent_cases(&self) -> impl Iterator<Item = (&'a str, u64)> {
        let is_tables_only = self.is_tables_only();
        self.corpus.label_fit.absent_cases.iter().map(move |(name, labels)| {
            let bugs = if is_tables_only {
                let known = labels.known_bugs.as_ref().map_or(0, Vec::len);
                TableCase::bugs_among(known as u64, labels.true_elsewhere)
            } else {
                labels.bugs_apart_from_findings()
            };
            (name.as_str(), bugs)
        })
    }

    /// The tables of findings without a row, each of which may be a run that found nothing.
    /// Beside tables of one case each, they are clean reviews instead.
    pub fn empty_tables(&self) -> usize {
        let sources = self.corpus.inventory.sources.iter();
        let tables = sources.filter(|source| source.format.is_findings_table());
        let are_runs = tables.clone().any(|table| table.cases > 1);
        tables.filter(|table| are_runs && table.cases == 0).count()
    }

    /// Whether all of its reviews are from findings tables. A table has no row for a review that
    /// found nothing, so a case that it lacks was missed and is not merely unknown.
    pub fn is_tables_only(&self) -> bool {
        !self.tables().is_empty() && self.reviews().is_empty() && self.skipped().is_empty()
    }
}

impl<'a, T: Sync> CasesOfKind<'a, T> {
    pub fn iter(&self) -> impl Iterator<Item = &'a Named<T>> + Clone + use<'a, T> {
        self.read.iter().chain(self.of_recordings)
    }

    pub fn par_iter(&self) -> impl IndexedParallelIterator<Item = &'a Named<T>> + use<'a, T> {
        self.read.par_iter().chain(self.of_recordings)
    }

    pub fn len(&self) -> usize {
        self.read.len() + self.of_recordings.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}
