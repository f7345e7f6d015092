//! The run that a gate judges, and what it is held to.

use retrial_corpus::{baseline::Baseline, labels::Labels, readers::gaston::seed::Expectation};

use super::Rules;
use crate::{
    cases::{Evaluation, LabelsFingerprint},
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
    pub(super) evaluation: &'a Evaluation<'a>,
    pub(super) outcomes: &'a [CaseOutcome],
    /// The baseline's outcomes before, and the run's after.
    pub(super) with_baseline: Joined<'a>,
}
