//! How well the confidences themselves rank and predict the labels.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    precision::LabelledFindings,
    stats::{Bin, Interval, IsotonicPoint, Scored, Scores},
};

/// An AUROC whose whole interval is under this is of no practical use.
const USEFUL_AUC: f64 = 0.7;

/// Measures over the labelled findings. With a sample, they are over its findings by their weights.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct ConfidenceQuality {
    /// Labelled findings that some threshold would publish.
    pub n: u64,
    /// The pull requests that they are on.
    pub cases: u64,
    /// Those labelled true.
    pub positives: u64,
    /// Findings that have no label. With a sample, only those in it.
    pub unlabelled: u64,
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
}

/// How well confidence ranks findings, with the unlabelled taken as false as the test of precision
/// takes them.
#[derive(Clone, Copy)]
pub(super) struct Ranking {
    pub(super) roc_auc_interval: Option<Interval>,
    pub(super) has_unlabelled: bool,
}

impl Ranking {
    pub(super) fn beats_chance(self) -> bool {
        self.roc_auc_interval.is_some_and(|auc| auc.low > 0.5)
    }

    pub(super) fn is_useless(self) -> bool {
        !self.beats_chance() && self.roc_auc_interval.is_some_and(|auc| auc.high < USEFUL_AUC)
    }
}

impl ConfidenceQuality {
    pub(super) fn new(findings: &LabelledFindings) -> (Self, Ranking) {
        let level = findings.options.level;
        let is_sample = findings.summary.sample.is_some();
        let mut labelled = Vec::new();
        let mut weights = Vec::new();
        let mut unlabelled = Vec::new();
        findings.pull_requests.each_row(|number, case, row| {
            let Some(weight) = findings.weight(case, &row) else { return };
            let real = findings.counted_labels().real(row.label);
            let scored = Scored {
                group: number as u32,
                confidence: row.confidence,
                real: real == Some(true),
            };
            if real.is_some() {
                labelled.push(scored);
                weights.extend(is_sample.then_some(weight));
            } else {
                unlabelled.push(scored);
            }
        });
        let cases = labelled.iter().map(|finding| finding.group).dedup().count() as u64;
        let has_unlabelled = !unlabelled.is_empty();
        let pessimistic =
            has_unlabelled.then(|| Scores::new([&labelled[..], &unlabelled].concat()));
        let reweighted = is_sample.then(|| repeated_by_weight(&labelled, &weights));
        let scores = Scores::new(labelled);
        let weighted = reweighted.as_ref().unwrap_or(&scores);

        let mut quality = Self {
            n: scores.count(),
            cases,
            positives: scores.positives(),
            unlabelled: unlabelled.len() as u64,
            roc_auc: weighted.roc_auc(),
            ..Self::default()
        };
        // A list of known bugs labels only true findings, and would make any reviewer look perfect.
        if !has_unlabelled || scores.negatives() > 0 {
            quality.brier = weighted.brier();
            quality.average_precision = weighted.average_precision();
            quality.roc_auc_interval = weighted.roc_auc_interval(level);
            quality.isotonic = weighted.isotonic();
            quality.reliability = scores.reliability(level);
            let reweighted_bins = reweighted.as_ref().map(|scores| scores.reliability(level));
            quality.ece =
                Bin::expected_error(reweighted_bins.as_ref().unwrap_or(&quality.reliability));
        }
        let roc_auc_interval = match pessimistic {
            Some(all) => all.roc_auc_interval(level),
            None if is_sample => scores.roc_auc_interval(level),
            None => quality.roc_auc_interval,
        };
        (quality, Ranking { roc_auc_interval, has_unlabelled })
    }
}

/// Weights differ by a factor of at most eight, so copies can stand for them.
fn repeated_by_weight(findings: &[Scored], weights: &[f64]) -> Scores {
    let least = weights.iter().copied().fold(f64::INFINITY, f64::min);
    let copies = |(&finding, weight): (&Scored, &f64)| {
        std::iter::repeat_n(finding, (weight / least).round() as usize)
    };
    Scores::new(findings.iter().zip(weights).flat_map(copies).collect())
}
