//! The run that a gate judges, and what it is held to.

use std::sync::OnceLock;

use rayon::prelude::*;
use retrial_corpus::{baseline::Baseline, labels::Labels, readers::gaston::seed::Expectation};

use super::Rules;
use crate::{
    cases::{Evaluation, LabelsFingerprint},
    diff::{CaseCounts, CaseRuns, Joined, Trust},
    outcome::CaseOutcome,
    stats::Level,
};

/// What a run is held to.
#[derive(Clone, Copy)]
pub struct Requirements<'a> {
    /// The accepted outcomes.
    pub baseline: Option<&'a Baseline>,
    /// Rules that replace the case-by-case comparison.
    pub rules: Option<&'a Rules>,
    /// A calibration seed's expectations.
    pub seed: &'a [Expectation],
    /// The labels that the run is scored with.
    pub labels: &'a Labels,
    /// Their fingerprint.
    pub fingerprint: &'a LabelsFingerprint<'a>,
    /// The confidence level of non-inferiority.
    pub level: Level,
}

/// A corpus under a policy.
pub(super) struct GatedRun<'a> {
    pub(super) evaluation: &'a Evaluation<'a>,
    pub(super) labels: &'a Labels,
    pub(super) outcomes: &'a [CaseOutcome],
    /// The baseline's outcomes before, and the run's after.
    pub(super) with_baseline: Joined<'a>,
    /// The same by case, with all takes of one together.
    pub(super) cases: Vec<CaseRuns<'a>>,
    /// Only rules need these.
    counts: OnceLock<Vec<CaseCounts<'a>>>,
}

impl<'a> GatedRun<'a> {
    pub(super) fn new(
        evaluation: &'a Evaluation<'a>,
        labels: &'a Labels,
        accepted: &'a [CaseOutcome],
        outcomes: &'a [CaseOutcome],
    ) -> Self {
        let with_baseline = Joined::new(accepted, outcomes);
        let mut cases = CaseRuns::all(&with_baseline);
        if evaluation.is_tables_only() {
            CaseRuns::add_runs_without_row(&mut cases, 0, 0);
            CaseRuns::remove_wholly_silent(&mut cases, 0);
            CaseRuns::add_runs_without_row(&mut cases, 1, evaluation.empty_tables());
        }
        Self { evaluation, labels, outcomes, with_baseline, cases, counts: OnceLock::new() }
    }

    pub(super) fn reviews(&self) -> impl Iterator<Item = &CaseRuns<'a>> {
        self.cases.iter().filter(|case| case.is_review())
    }

    /// Each review, with its findings counted by label.
    pub(super) fn counted(&self) -> impl Iterator<Item = (&CaseRuns<'a>, &CaseCounts<'a>)> {
        let counts = self.counts.get_or_init(|| {
            let reviews = self.cases.par_iter().filter(|case| case.is_review());
            reviews.map(|case| CaseCounts::new(case, &[self.labels], Trust::AllLabels)).collect()
        });
        self.reviews().zip(counts)
    }

    /// What a rule on labelled findings adds to its detail, if a model gave any of the labels.
    pub(super) fn caveat_on_labels(&self) -> &'static str {
        match self.counted().any(|(_, counts)| counts.has_model_labels) {
            true => "; it rests on labels by a model, which no person has checked",
            false => "",
        }
    }
}
