//! Calibrates `verification.min_confidence`.

mod advice;
mod curve;
mod quality;
mod sums;
mod thresholds;

use retrial_harness::{finding::Confidence, policy::VerificationPolicy};
use schemars::JsonSchema;
use serde::Serialize;

pub(crate) use self::sums::turning_points;
use self::{advice::ThresholdChoice, thresholds::Thresholds};
pub use self::{
    advice::{FEWEST_TO_ESTIMATE, NoSignalCause, ThresholdAdvice},
    curve::CurvePoint,
    quality::ConfidenceQuality,
};
use crate::{
    cases::{Evaluation, RatedCase},
    precision::{LabelBasis, LabelSummary, LabelledFindings, TargetStanding},
    stats::entry_window,
};

/// How good the reviewer's confidences are, and which threshold they support.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ConfidenceReport {
    /// Whose posted findings these are. Such a reviewer has no threshold, so `current` is 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reviewer: Option<String>,
    /// Findings that some threshold would publish, with a label or without.
    pub findings: u64,
    /// The known bugs, which recall is a share of. With a sample it is an estimate.
    pub bugs: u64,
    #[serde(flatten)]
    pub labels: LabelSummary,
    #[serde(flatten)]
    pub quality: ConfidenceQuality,
    /// What each threshold would do, from the loosest.
    pub curve: Vec<CurvePoint>,
    /// Nothing is recorded under this confidence, so the curve starts here.
    pub recorded_from: Option<Confidence>,
    /// How the intervals were made.
    pub interval_method: &'static str,
    /// The threshold in force.
    pub current: Confidence,
    /// Whether it meets the target.
    pub current_standing: TargetStanding,
    /// The threshold to use, if the evidence supports one.
    pub recommended: Option<Confidence>,
    /// Why, or why not.
    pub advice: ThresholdAdvice,
    /// A `max_findings` to set beside that threshold, if these findings have no cap. The test cannot
    /// allow for a rare pull request with very many false findings, and a cap bounds its harm.
    pub offered_cap: Option<u32>,
    /// The strictest threshold at which the sequence of tests may start.
    pub sequence_starts_at: Option<Confidence>,
    /// How common a kind of pull request could be without appearing in this data.
    pub unseen_kind_rate: Option<f64>,
}

impl ConfidenceReport {
    /// Calibrates the threshold for what `reviewer` posted, or else the policy's.
    pub fn new(
        evaluation: &Evaluation,
        findings: &LabelledFindings,
        reviewer: Option<&str>,
        false_cost: f64,
    ) -> Self {
        let policy = Self::policy(evaluation, reviewer);
        let current = policy.min_confidence;
        let unreviewed: Vec<_> = evaluation.bugs_without_review().collect();
        let ((quality, ranking), curve) = rayon::join(
            || ConfidenceQuality::new(findings),
            || {
                let thresholds = Thresholds::new(findings, current)?;
                Some((curve::curve(findings, &thresholds.shown, &policy, &unreviewed), thresholds))
            },
        );
        let alpha = findings.options.level.alpha();
        let mut report = Self {
            reviewer: reviewer.map(str::to_owned),
            findings: 0,
            bugs: 0,
            labels: findings.summary.clone(),
            curve: Vec::new(),
            recorded_from: None,
            interval_method: "Clopper-Pearson on the effective sample size, clustered by pull request",
            current,
            current_standing: TargetStanding::Unknown,
            recommended: None,
            advice: ThresholdAdvice::NoFindings,
            offered_cap: None,
            sequence_starts_at: None,
            unseen_kind_rate: (quality.cases > 0)
                .then(|| 1.0 - alpha.powf(1.0 / quality.cases as f64)),
            quality,
        };
        let Some(((tested, bugs), thresholds)) = curve else { return report };

        let at = |threshold| &tested[thresholds.shown.partition_point(|&it| it > threshold)];
        let choice = ThresholdChoice {
            findings,
            grid: thresholds.grid.iter().map(|&threshold| at(threshold)).collect(),
            current,
            in_force: at(current.max(thresholds.recorded_from)),
            // A reviewer without a threshold posted all that it had.
            is_under_the_record: reviewer.is_none() && current < thresholds.recorded_from,
            ranking,
            false_cost,
        };
        if report.labels.basis == LabelBasis::Judge {
            report.advice = ThresholdAdvice::Unchecked;
        } else if report.quality.n == 0 {
            report.advice = ThresholdAdvice::NoLabels;
        } else {
            report.advice = choice.advise();
            report.current_standing =
                match choice.in_force.precision.standing(findings.options.target) {
                    TargetStanding::Meets if choice.is_under_the_record => TargetStanding::Unknown,
                    standing => standing,
                };
        }
        if let ThresholdAdvice::Recommended { threshold, .. } = report.advice {
            report.recommended = Some(threshold);
            report.offered_cap = offered_cap(findings);
        }
        let published: Vec<_> = choice.grid.iter().map(|step| step.point.published).collect();
        Self {
            findings: thresholds.findings,
            bugs,
            recorded_from: Some(thresholds.recorded_from),
            sequence_starts_at: Some(thresholds.grid[*entry_window(&published).start()]),
            curve: tested.iter().rev().map(|step| step.point.clone()).collect(),
            ..report
        }
    }

    /// The policy whose threshold is varied. What a reviewer posted has passed no threshold of ours.
    pub(crate) fn policy(evaluation: &Evaluation, reviewer: Option<&str>) -> VerificationPolicy {
        let policy = evaluation.policy().verification;
        if reviewer.is_none() {
            return policy;
        }
        VerificationPolicy {
            min_confidence: Confidence::clamped(0.0),
            max_findings: policy.max_findings,
            ..VerificationPolicy::default()
        }
    }

    /// What `threshold` publishes of the recorded findings.
    pub fn at(&self, threshold: Confidence) -> Option<&CurvePoint> {
        let threshold = threshold.max(self.recorded_from?);
        self.curve.iter().find(|point| point.threshold == threshold)
    }
}

fn offered_cap(findings: &LabelledFindings) -> Option<u32> {
    let has_no_cap = |case: &RatedCase| matches!(case, RatedCase::Table { has_cap: false, .. });
    let is_needed = findings.pull_requests.cases().iter().any(has_no_cap);
    is_needed.then(|| VerificationPolicy::default().max_findings)
}
