//! Calibrates `verification.min_confidence`.

mod advice;
mod curve;

use std::collections::BTreeMap;

use itertools::Itertools;
use retrial_corpus::labels::Labeller;
use retrial_harness::{finding::Confidence, policy::VerificationPolicy};
use schemars::JsonSchema;
use serde::Serialize;

use self::advice::Ranking;
pub use self::{
    advice::{NoSignalCause, TargetStanding, ThresholdAdvice},
    curve::CurvePoint,
};
use super::CalibrationOptions;
use crate::{
    cases::{Basis, PullRequests},
    stats::{Bin, Interval, IsotonicPoint, Scored, Scores, divide, start_of_sequence},
};

/// The most observed confidences that get a row in the curve.
const OBSERVED_ROWS: usize = 1000;

/// How good the reviewer's confidences are, and which threshold they support.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ConfidenceReport {
    /// Whose posted findings these are. Such a reviewer has no threshold, so `current` is 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reviewer: Option<String>,
    /// Findings that some threshold would publish, with a label or without.
    pub findings: u64,
    /// Labelled findings that some threshold would publish.
    pub n: u64,
    /// The pull requests that they are on.
    pub cases: u64,
    /// Those labelled true.
    pub positives: u64,
    /// All labelled bugs, if they are more than those and the figures count all findings.
    pub all_bugs: Option<u64>,
    /// Findings that have no label.
    pub unlabelled: u64,
    /// Whether the figures count all findings or a random sample.
    pub basis: Basis,
    /// Whether the labels hold a sample that was not drawn from these findings with this seed.
    pub sample_is_foreign: bool,
    /// Labels, by who made them.
    pub labelled_by: BTreeMap<Labeller, u64>,
    /// The mean squared gap between confidence and label.
    pub brier: Option<f64>,
    /// The expected calibration error over ten bins.
    pub ece: Option<f64>,
    /// The area under the precision-recall curve.
    pub average_precision: Option<f64>,
    /// The chance that a real finding outranks a false one.
    pub roc_auc: Option<f64>,
    /// Its interval.
    pub roc_auc_interval: Option<Interval>,
    /// Stated confidence against the share of real findings.
    pub reliability: Vec<Bin>,
    /// The best non-decreasing map from the one to the other.
    pub isotonic: Vec<IsotonicPoint>,
    /// What each threshold would do, from the loosest.
    pub curve: Vec<CurvePoint>,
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
    /// The threshold that the sequence of tests starts at.
    pub sequence_starts_at: Option<Confidence>,
    /// How common a kind of pull request could be without appearing in this data.
    pub unseen_kind_rate: Option<f64>,
}

impl ConfidenceReport {
    /// Calibrates the threshold, with every other setting as in `policy`.
    pub fn new(
        pull_requests: &PullRequests,
        policy: &VerificationPolicy,
        basis: Basis,
        options: &CalibrationOptions,
    ) -> Self {
        let mut labelled = Vec::new();
        let mut unlabelled = Vec::new();
        let mut labelled_by = BTreeMap::new();
        pull_requests.each_row(|number, _, row| {
            let group = number as u32;
            let confidence = row.confidence;
            let scored = Scored { group, confidence, real: row.real == Some(true) };
            match row.real {
                _ if !basis.includes(row.sampled) => {}
                Some(_) => {
                    labelled.push(scored);
                    *labelled_by.entry(row.by).or_default() += 1;
                }
                None => unlabelled.push(scored),
            }
        });
        let cases = labelled.iter().map(|finding| finding.group).dedup().count() as u64;
        let pessimistic =
            (!unlabelled.is_empty()).then(|| Scores::new([&labelled[..], &unlabelled].concat()));
        let scores = Scores::new(labelled);
        let everything = pessimistic.as_ref().unwrap_or(&scores);

        let grid = grid(everything);
        let thresholds = thresholds(&grid, everything, policy.min_confidence);
        let (sums, quality) = rayon::join(
            || curve::sums(pull_requests, &thresholds, policy, basis),
            || ConfidenceQuality::new(&scores, !unlabelled.is_empty(), options),
        );
        let at = |threshold: Confidence| sums[thresholds.partition_point(|&t| t > threshold)];
        let start = start_of_sequence(&grid.iter().map(|&t| at(t).lower.trials()).collect_vec());
        let tested = grid[start..].iter().map(|&t| (t, at(t))).collect_vec();
        let advice = match (everything.count(), scores.count()) {
            (0, _) => ThresholdAdvice::NoFindings,
            (_, 0) => ThresholdAdvice::NoLabels,
            _ => {
                let roc_auc_interval = pessimistic
                    .as_ref()
                    .map_or(quality.roc_auc_interval, |all| all.roc_auc_interval(options.level));
                let ranking = Ranking { roc_auc_interval, has_unlabelled: !unlabelled.is_empty() };
                advice::advise(
                    &tested,
                    (policy.min_confidence, at(policy.min_confidence)),
                    ranking,
                    options,
                )
            }
        };
        let points = thresholds.iter().zip(&sums).rev().filter(|_| everything.count() > 0);
        Self {
            reviewer: None,
            findings: everything.count(),
            n: scores.count(),
            cases,
            positives: scores.positives(),
            all_bugs: None,
            unlabelled: unlabelled.len() as u64,
            basis,
            sample_is_foreign: false,
            labelled_by,
            brier: quality.brier,
            ece: Bin::expected_error(&quality.reliability),
            average_precision: quality.average_precision,
            roc_auc: scores.roc_auc(),
            roc_auc_interval: quality.roc_auc_interval,
            reliability: quality.reliability,
            isotonic: quality.isotonic,
            curve: points
                .map(|(&t, sums)| sums.point(t, options.target_precision, options.level))
                .collect(),
            interval_method: "Clopper-Pearson on the effective sample size, clustered by pull request",
            current: policy.min_confidence,
            current_standing: TargetStanding::of(&at(policy.min_confidence), options),
            recommended: match advice {
                ThresholdAdvice::Recommended { threshold, .. } => Some(threshold),
                _ => None,
            },
            advice,
            sequence_starts_at: (everything.count() > 0).then(|| tested[0].0),
            unseen_kind_rate: (cases > 0)
                .then(|| 1.0 - options.level.alpha().powf(1.0 / cases as f64)),
        }
    }

    /// Adds each threshold's recall of all `bugs`, if some are beyond every threshold.
    pub(super) fn count_missed_bugs(&mut self, bugs: u64) {
        if self.basis == Basis::All && bugs > self.positives {
            self.all_bugs = Some(bugs);
            for point in &mut self.curve {
                point.recall_of_all_bugs = divide(point.totals.findings.bugs_found, bugs);
            }
        }
    }

    /// The curve's row for `threshold`.
    pub fn at(&self, threshold: Confidence) -> Option<&CurvePoint> {
        self.curve.iter().find(|point| point.threshold == threshold)
    }
}

/// The measures of the confidences themselves.
#[derive(Default)]
struct ConfidenceQuality {
    brier: Option<f64>,
    average_precision: Option<f64>,
    roc_auc_interval: Option<Interval>,
    reliability: Vec<Bin>,
    isotonic: Vec<IsotonicPoint>,
}

impl ConfidenceQuality {
    fn new(scores: &Scores, some_unlabelled: bool, options: &CalibrationOptions) -> Self {
        // A list of known bugs labels only true findings, and would make any reviewer look perfect.
        if some_unlabelled && scores.negatives() == 0 {
            return Self::default();
        }
        Self {
            brier: scores.brier(),
            average_precision: scores.average_precision(),
            roc_auc_interval: scores.roc_auc_interval(options.level),
            reliability: scores.reliability(options.level),
            isotonic: scores.isotonic(),
        }
    }
}

/// The thresholds to test, from the strictest. They depend on no label.
fn grid(findings: &Scores) -> Vec<Confidence> {
    let is_mostly_low =
        findings.confidences().filter(|c| c.get() < 0.5).count() as u64 * 2 > findings.count();
    let loosest = if is_mostly_low { 1 } else { 50 };
    (loosest..100).rev().map(|percent| Confidence::clamped(f64::from(percent) / 100.0)).collect()
}

/// The thresholds to show, from the strictest.
fn thresholds(grid: &[Confidence], findings: &Scores, current: Confidence) -> Vec<Confidence> {
    let observed = findings.confidences().dedup().collect_vec();
    let thinned = observed.iter().step_by(observed.len().div_ceil(OBSERVED_ROWS).max(1));
    grid.iter().chain(thinned).chain([&current]).copied().sorted().rev().dedup().collect()
}
