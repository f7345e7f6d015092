//! What `gate --update` accepts, and what is lost by it.

use retrial_corpus::baseline::{Baseline, Entry};
use retrial_harness::policy::Settings;

use crate::{
    cases::{Corpus, LabelsFingerprint},
    context::Context,
    diff::{Joined, Surplus},
    outcome::CaseOutcome,
};

/// A new baseline, and what it no longer guards.
pub struct Update {
    /// The baseline that accepts the run as it is.
    pub baseline: Baseline,
    /// The cases of the old baseline that it lacks.
    pub dropped: Vec<Entry>,
    /// Its cases that had a result in the old baseline and now have none.
    pub without_result: Vec<Entry>,
}

impl Update {
    /// Accepts `corpus` under `overrides` in place of the `old` baseline's cases.
    pub fn new(
        corpus: &Corpus,
        overrides: &Settings,
        labels: &LabelsFingerprint,
        old: Vec<Entry>,
    ) -> Self {
        let old: Vec<CaseOutcome> = old.into_iter().map(Into::into).collect();
        let now = CaseOutcome::all(corpus, overrides);
        let joined = Joined::new(&old, &now, Surplus::Unchanged);
        let without_result = joined.pairs.iter().filter(|[before, after]| {
            before.entry.status.can_pass() && !after.entry.status.can_pass()
        });
        Self {
            dropped: joined.only_before.iter().map(|case| case.entry.clone()).collect(),
            without_result: without_result.map(|[_, after]| after.entry.clone()).collect(),
            baseline: Baseline {
                policy: Context::of(corpus, overrides).policy_fingerprint,
                labels: labels.hash.clone(),
                synthetic: corpus.inventory.is_synthetic(),
                entries: now.into_iter().map(|case| case.entry).collect(),
            },
        }
    }
}
