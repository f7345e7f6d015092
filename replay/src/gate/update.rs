//! What `gate --update` accepts, and what is lost by it.

use retrial_corpus::{
    baseline::{Baseline, BaselineEntry},
    labels::Labels,
};

use crate::{
    cases::{Evaluation, LabelsFingerprint},
    context::Context,
    diff::Joined,
    outcome::CaseOutcome,
};

/// A new baseline, and what it no longer guards.
pub struct BaselineUpdate {
    /// The baseline that accepts the run as it is.
    pub baseline: Baseline,
    /// The cases of the old baseline that it lacks.
    pub dropped: Vec<BaselineEntry>,
    /// Its cases that had a result in the old baseline and now have none.
    pub without_result: Vec<BaselineEntry>,
}

impl BaselineUpdate {
    /// Accepts `evaluation` in place of the `old` baseline's cases.
    pub fn new(
        evaluation: &Evaluation,
        labels: &Labels,
        fingerprint: &LabelsFingerprint,
        old: Vec<BaselineEntry>,
    ) -> Self {
        let old: Vec<CaseOutcome> = old.into_iter().map(Into::into).collect();
        let now = CaseOutcome::all(evaluation, labels);
        let joined = Joined::new(&old, &now);
        let without_result = joined.pairs.iter().filter(|[before, after]| {
            before.entry.status.can_pass() && !after.entry.status.can_pass()
        });
        Self {
            dropped: joined.only_before.iter().map(|case| case.entry.clone()).collect(),
            without_result: without_result.map(|[_, after]| after.entry.clone()).collect(),
            baseline: Baseline {
                policy: Context::of(evaluation).policy_fingerprint,
                labels: fingerprint.hash.clone(),
                synthetic: evaluation.corpus.inventory.is_synthetic(),
                entries: now.into_iter().map(|case| case.entry).collect(),
            },
        }
    }
}
