//! What every threshold would publish, and how precise that is.

use std::collections::HashMap;

use itertools::Itertools;
use rayon::prelude::*;
use retrial_harness::{finding::Confidence, policy::VerificationPolicy};
use schemars::JsonSchema;
use serde::Serialize;

use super::sums::{self, ThresholdSums, turning_points};
use crate::{
    cases::{Basis, RatedCase, ReviewTotals},
    precision::{LabelBasis, LabelledFindings, PrecisionBounds, SampleParts},
    stats::{Clustered, Interval, WeightedGroup, divide},
};

/// What one threshold would do.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct CurvePoint {
    /// The value of `verification.min_confidence`.
    pub threshold: Confidence,
    pub published: u64,
    /// Pull requests that have a published finding.
    pub pull_requests: u64,
    /// The findings by label, and the merge verdicts.
    #[serde(flatten)]
    pub totals: ReviewTotals,
    /// Precision with unlabelled findings taken as false. With a sample it is an estimate, and only
    /// the unlabelled findings in the sample are so taken.
    pub precision: Option<f64>,
    /// Precision with them taken as true.
    pub precision_upper: Option<f64>,
    /// From the low end of the first to the high end of the second. Null for a model's labels.
    pub precision_interval: Option<Interval>,
    /// The share of all known bugs that is published. With a sample it is an estimate.
    pub recall: Option<f64>,
    /// Its interval. Null for a sample, and for a model's labels.
    pub recall_interval: Option<Interval>,
    /// The share of reviews whose merge verdict is neutral.
    pub neutral_rate: Option<f64>,
    /// The share of reviews whose merge verdict is failure.
    pub failure_rate: Option<f64>,
}

/// One threshold, with the evidence on it.
#[derive(Clone, Debug)]
pub(super) struct TestedThreshold {
    pub(super) point: CurvePoint,
    pub(super) precision: PrecisionBounds,
}

/// Each of `thresholds`, which run from the strictest to the loosest, and the bugs that recall is a
/// share of. Every setting but `min_confidence` is as in `policy`. `unreviewed` has the bugs of
/// each case that has no review.
pub(super) fn curve(
    findings: &LabelledFindings,
    thresholds: &[Confidence],
    policy: &VerificationPolicy,
    unreviewed: &[u64],
) -> (Vec<TestedThreshold>, u64) {
    let level = findings.options.level;
    let basis = findings.summary.basis;
    let mut sums = sums::at(&findings.pull_requests, thresholds, policy, findings.counted_labels());
    let missed: Clustered = unreviewed.iter().map(|&bugs| (0, bugs)).collect();
    sums.iter_mut().for_each(|sums| sums.recall += missed);
    let mut bugs = sums.first().map_or(0, |sums| sums.recall.trials()) as f64;

    let precisions = if basis == LabelBasis::Sample {
        let everything = findings.precision_where(|_| true);
        bugs += everything.real() - everything.findings.tp as f64;
        by_sample(findings, thresholds, policy, &sums)
    } else {
        let bounds = |sums: &ThresholdSums| PrecisionBounds {
            findings: sums.totals.findings,
            lower: sums.lower.estimate(level),
            upper: sums.upper.estimate(level),
        };
        sums.iter().map(bounds).collect()
    };
    let tested =
        itertools::izip!(thresholds, sums, precisions).map(|(&threshold, sums, precision)| {
            let verdicts = sums.totals.verdicts;
            let recall = match basis {
                LabelBasis::Sample => (bugs > 0.0).then(|| (precision.real() / bugs).min(1.0)),
                _ => sums.recall.rate(),
            };
            let interval = precision.interval(findings.options.target);
            let point = CurvePoint {
                threshold,
                published: sums.lower.trials(),
                pull_requests: sums.lower.groups(),
                totals: sums.totals,
                precision: precision.lower.rate(),
                precision_upper: precision.upper.rate(),
                precision_interval: interval.filter(|_| basis != LabelBasis::Judge),
                recall,
                recall_interval: sums.recall.interval(level).filter(|_| basis == LabelBasis::All),
                neutral_rate: divide(verdicts.neutral, verdicts.reviews()),
                failure_rate: divide(verdicts.failure, verdicts.reviews()),
            };
            TestedThreshold { point, precision }
        });
    (tested.collect(), bugs.round() as u64)
}

fn by_sample(
    findings: &LabelledFindings,
    thresholds: &[Confidence],
    policy: &VerificationPolicy,
    sums: &[ThresholdSums],
) -> Vec<PrecisionBounds> {
    let of_pull_requests = findings.pull_requests.par_iter().enumerate();
    let changes = of_pull_requests.flat_map_iter(|(number, cases)| {
        let steps = sample_steps(findings, cases, thresholds, policy);
        steps.into_iter().map(move |(index, parts)| (index, (number, parts)))
    });
    let mut changes = changes.collect::<Vec<_>>().into_iter().into_group_map();

    let count = findings.pull_requests.count();
    let mut parts = [0; 2].map(|_| vec![WeightedGroup::default(); count]);
    let at_threshold = |(index, sums): (usize, &ThresholdSums)| {
        for (number, [lower, upper]) in changes.remove(&index).unwrap_or_default() {
            parts[0][number] = lower;
            parts[1][number] = upper;
        }
        findings.precision_by_sample(sums.totals.findings, &parts)
    };
    sums.iter().enumerate().map(at_threshold).collect()
}

/// One pull request's sums at each threshold where they may change.
fn sample_steps(
    findings: &LabelledFindings,
    cases: &[RatedCase],
    thresholds: &[Confidence],
    policy: &VerificationPolicy,
) -> Vec<(usize, SampleParts)> {
    let indexes = cases.iter().flat_map(|&case| turning_points(case, thresholds));
    let mut known = HashMap::new();
    let at_threshold = |index: usize| {
        let policy = VerificationPolicy { min_confidence: thresholds[index], ..policy.clone() };
        let mut sums = SampleParts::default();
        for (number, &case) in cases.iter().enumerate() {
            for row in case.published(&policy) {
                // Whether a finding is real can depend on what is published beside it.
                let key = (number, row.index, Basis::Checked.real(row.label));
                let parts = known.entry(key).or_insert_with(|| findings.sample_parts(case, &row));
                sums = [sums[0] + parts[0], sums[1] + parts[1]];
            }
        }
        (index, sums)
    };
    indexes.sorted_unstable().dedup().map(at_threshold).collect()
}
