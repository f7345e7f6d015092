//! The counts at every threshold, from one pass over the findings.

use itertools::Itertools;
use rayon::prelude::*;
use retrial_harness::{finding::Confidence, policy::VerificationPolicy};

use crate::{
    cases::{Basis, PullRequests, RatedCase, ReviewTotals, TableCase, Tally},
    stats::Clustered,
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

impl ThresholdSums {
    fn of_pull_request(totals: ReviewTotals, bugs: u64) -> Self {
        let found = totals.findings;
        Self {
            totals,
            lower: Clustered::group(found.tp, found.published()),
            upper: Clustered::group(found.tp + found.unlabelled, found.published()),
            recall: Clustered::group(found.bugs_found.min(bugs), bugs),
        }
    }
}

/// At a threshold's index, what a case stops adding and what it adds from there on.
type TotalsChange = (usize, ReviewTotals, ReviewTotals);

/// The sums at each of `thresholds`, which run from the strictest to the loosest.
pub(super) fn at(
    pull_requests: &PullRequests,
    thresholds: &[Confidence],
    policy: &VerificationPolicy,
    basis: Basis,
) -> Vec<ThresholdSums> {
    // At each threshold: what enters the sums there, and what leaves them.
    let empty = || vec![[ThresholdSums::default(); 2]; thresholds.len()];
    let add = |(mut changes, mut steps): (Vec<[ThresholdSums; 2]>, Vec<TotalsChange>),
               cases: &[RatedCase]| {
        let bugs = cases.iter().map(|&case| bugs(case, basis)).sum();
        cases.iter().for_each(|&case| add_steps(case, thresholds, policy, basis, &mut steps));
        steps.sort_by_key(|&(index, ..)| index);
        let mut totals = ReviewTotals::default();
        let mut sums = ThresholdSums::of_pull_request(totals, bugs);
        changes[0][0] += sums;
        for together in steps.chunk_by(|a, b| a.0 == b.0) {
            for &(_, before, after) in together {
                totals += after;
                totals -= before;
            }
            let [entering, leaving] = &mut changes[together[0].0];
            *leaving += sums;
            sums = ThresholdSums::of_pull_request(totals, bugs);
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

/// The bugs of `case`, less its findings that are real only by labels that do not count.
fn bugs(case: RatedCase, basis: Basis) -> u64 {
    let mut uncounted = 0;
    case.each_row(|row| {
        uncounted += u64::from(row.label.real == Some(true) && basis.real(row.label).is_none());
    });
    case.bugs().saturating_sub(uncounted)
}

fn first_to_pass(thresholds: &[Confidence], confidence: Confidence) -> Option<usize> {
    let index = thresholds.partition_point(|&threshold| threshold > confidence);
    (index < thresholds.len()).then_some(index)
}

/// The first of `thresholds`, and each at which one more finding of `case` passes.
pub(crate) fn turning_points(case: RatedCase, thresholds: &[Confidence]) -> Vec<usize> {
    let mut confidences = Vec::new();
    match case {
        RatedCase::Review(review) => {
            let confirmed = review.case.verified.candidates.iter().filter(|c| c.is_confirmed());
            confidences.extend(confirmed.map(|candidate| candidate.confidence));
        }
        RatedCase::Table { .. } => case.each_row(|row| confidences.push(row.confidence)),
    }
    let indexes = confidences.into_iter().filter_map(|it| first_to_pass(thresholds, it));
    indexes.chain([0]).sorted_unstable().dedup().collect()
}

fn add_steps(
    case: RatedCase,
    thresholds: &[Confidence],
    policy: &VerificationPolicy,
    basis: Basis,
    steps: &mut Vec<TotalsChange>,
) {
    match case {
        RatedCase::Table { table, has_cap, .. }
            if !has_cap || !table.case.may_reach_cap(policy) =>
        {
            case.each_row(|row| {
                let finding = &table.case.findings[row.index];
                let index = match (finding.confidence, TableCase::own_threshold(finding, policy)) {
                    (Some(confidence), None) => first_to_pass(thresholds, confidence),
                    _ => TableCase::passes(finding, policy).then_some(0),
                };
                let added = Tally::of_row(basis.real(row.label)).into();
                steps.extend(index.map(|index| (index, ReviewTotals::default(), added)));
            });
        }
        // The cap and duplicates tie a review's findings together, so publication is replayed.
        _ => {
            let mut policy = policy.clone();
            let mut before = ReviewTotals::default();
            for index in turning_points(case, thresholds) {
                policy.min_confidence = thresholds[index];
                let after = case.totals(&policy, basis);
                steps.push((index, std::mem::replace(&mut before, after), after));
            }
        }
    }
}
