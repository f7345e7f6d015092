//! The run that a gate judges, and what it is held to.

use retrial_corpus::{baseline::Baseline, gaston::seed::Expectation, labels::Labels};
use retrial_harness::policy::Settings;

use super::Rules;
use crate::{
    cases::{Corpus, LabelsFingerprint},
    diff::Joined,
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
    pub(super) corpus: &'a Corpus,
    pub(super) overrides: &'a Settings,
    pub(super) outcomes: &'a [CaseOutcome],
    /// The baseline's outcomes before, and the run's after.
    pub(super) with_baseline: Joined<'a>,
}
