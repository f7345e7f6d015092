//! What every threshold would publish, from one pass over the findings.

use rayon::prelude::*;
use retrial_harness::{finding::Confidence, policy::VerificationPolicy};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    cases::{Basis, Named, PullRequests, RatedCase, ReviewTotals, TableCase, Tally},
    stats::{Clustered, Interval, Level, divide},
};

/// One threshold's totals, and the sums that its intervals need.
#[derive(Clone, Copy, Debug, Default, PartialEq, derive_more::AddAssign, derive_more::SubAssign)]
pub(super) struct ThresholdSums {
    pub(super) totals: ReviewTotals,
    /// Precision with unlabelled findings taken as false.
    pub(super) lower: Clustered,
    /// Precision with them taken as true.
    pub(super) upper: Clustered,
    pub(super) recall: Clustered,
}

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
    /// Precision with unlabelled findings taken as false.
    pub precision: Option<f64>,
    /// Precision with them taken as true.
    pub precision_upper: Option<f64>,
    /// From the low end of the first to the high end of the second.
    pub precision_interval: Option<Interval>,
    /// The share of recorded true findings that is published.
    pub recall: Option<f64>,
    /// Its interval.
    pub recall_interval: Option<Interval>,
    /// The share of all labelled bugs that is published, if the labels know of bugs that no
    /// threshold would publish. Null for a random sample.
    pub recall_of_all_bugs: Option<f64>,
    /// The share of reviews whose merge verdict is neutral.
    pub neutral_rate: Option<f64>,
    /// The share of reviews whose merge verdict is failure.
    pub failure_rate: Option<f64>,
}

impl ThresholdSums {
    fn of_pull_request(totals: ReviewTotals, positives: u64) -> Self {
        let found = totals.findings;
        Self {
            totals,
            lower: Clustered::group(found.tp, found.published()),
            upper: Clustered::group(found.tp + found.unlabelled, found.published()),
            recall: Clustered::group(found.tp.min(positives), positives),
        }
    }

    pub(super) fn point(&self, threshold: Confidence, target: f64, level: Level) -> CurvePoint {
        let ends = self.lower.interval_for(target, level).zip(self.upper.interval(level));
        let verdicts = self.totals.verdicts;
        CurvePoint {
            threshold,
            published: self.lower.trials(),
            pull_requests: self.lower.groups(),
            totals: self.totals,
            precision: self.lower.rate(),
            precision_upper: self.upper.rate(),
            precision_interval: ends
                .map(|(lower, upper)| Interval { low: lower.low, high: upper.high }),
            recall: self.recall.rate(),
            recall_interval: self.recall.interval(level),
            recall_of_all_bugs: None,
            neutral_rate: divide(verdicts.neutral, verdicts.reviews()),
            failure_rate: divide(verdicts.failure, verdicts.reviews()),
        }
    }
}

/// At a threshold's index, what a case stops adding and what it adds from there on.
type TotalsChange = (usize, ReviewTotals, ReviewTotals);

/// The sums at each of `thresholds`, which run from the strictest to the loosest.
/// Every setting but `min_confidence` is as in `policy`.
pub(super) fn sums(
    pull_requests: &PullRequests,
    thresholds: &[Confidence],
    policy: &VerificationPolicy,
    basis: Basis,
) -> Vec<ThresholdSums> {
    // At each threshold: what enters the sums there, and what leaves them.
    let empty = || vec![[ThresholdSums::default(); 2]; thresholds.len()];
    let add = |(mut changes, mut steps): (Vec<[ThresholdSums; 2]>, Vec<TotalsChange>),
               cases: &[RatedCase]| {
        let mut positives = 0;
        for &case in cases {
            case.each_row(|row| {
                positives += u64::from(row.real == Some(true) && basis.includes(row.sampled))
            });
            add_steps(case, thresholds, policy, basis, &mut steps);
        }
        steps.sort_by_key(|&(index, ..)| index);
        let mut totals = ReviewTotals::default();
        let mut sums = ThresholdSums::of_pull_request(totals, positives);
        changes[0][0] += sums;
        for together in steps.chunk_by(|a, b| a.0 == b.0) {
            for &(_, before, after) in together {
                totals += after;
                totals -= before;
            }
            let [entering, leaving] = &mut changes[together[0].0];
            *leaving += sums;
            sums = ThresholdSums::of_pull_request(totals, positives);
            *entering += sums;
        }
        steps.clear();
        (changes, steps)
    };
    let parts = pull_requests.par_iter().with_min_len(2048).fold(|| (empty(), Vec::new()), add);
    let parts: Vec<_> = parts.map(|(changes, _)| changes).collect();

    let mut sums = ThresholdSums::default();
    let running = (0..thresholds.len()).map(|index| {
        for [entering, leaving] in parts.iter().map(|changes| changes[index]) {
            sums += entering;
            sums -= leaving;
        }
        sums
    });
    running.collect()
}

fn add_steps(
    case: RatedCase,
    thresholds: &[Confidence],
    policy: &VerificationPolicy,
    basis: Basis,
    steps: &mut Vec<TotalsChange>,
) {
    let first_to_pass = |confidence| {
        let index = thresholds.partition_point(|&threshold| threshold > confidence);
        (index < thresholds.len()).then_some(index)
    };
    match case {
        // The cap and duplicates tie a review's findings together, so publication is replayed,
        // but only at the thresholds where one more candidate passes.
        RatedCase::Review(Named { case, .. }) => {
            let confirmed = case.verified.candidates.iter().filter(|c| c.is_confirmed());
            let mut indexes: Vec<_> =
                confirmed.filter_map(|c| first_to_pass(c.confidence)).chain([0]).collect();
            indexes.sort_unstable();
            indexes.dedup();
            let mut policy = policy.clone();
            let mut before = ReviewTotals::default();
            for index in indexes {
                policy.min_confidence = thresholds[index];
                let after = case.totals(&case.verified.publish(&policy), basis);
                steps.push((index, std::mem::replace(&mut before, after), after));
            }
        }
        RatedCase::Table(table) => steps.extend(table.case.rows(basis).filter_map(|row| {
            let index = match (row.confidence, TableCase::own_threshold(row, policy)) {
                (Some(confidence), None) => first_to_pass(confidence),
                _ => TableCase::publishes(row, policy).then_some(0),
            };
            let tally = Tally::of(row.label, row.label == Some(true));
            Some((index?, ReviewTotals::default(), tally.into()))
        })),
    }
}
