//! The weighted random order in which findings are labelled.
//!
//! A threshold publishes the confident findings, so labels on those say most. Each finding's place
//! depends on its own name alone, so new findings slot in and leave the others in their order.

use std::cmp::Reverse;

use rayon::prelude::*;
use retrial_harness::{finding::Confidence, sha256_hex};

use crate::cases::{PullRequests, RatedCase, RatedRow};

/// The order of one reviewer's findings.
#[derive(Clone, Copy, Debug)]
pub struct WeightedOrder {
    seed: u64,
    /// The least confidence of the more confident half.
    top_half: Confidence,
    top_three_quarters: Confidence,
}

/// A finding, with its place in the order.
#[derive(Clone, Copy)]
pub struct OrderedFinding<'a> {
    /// Findings are labelled by rising key.
    pub key: f64,
    pub case: RatedCase<'a>,
    pub row: RatedRow,
}

impl WeightedOrder {
    /// The order, and the findings of `pull_requests` in it.
    pub fn of<'a>(pull_requests: &PullRequests<'a>, seed: u64) -> (Self, Vec<OrderedFinding<'a>>) {
        let mut findings = Vec::new();
        pull_requests
            .each_row(|_, case, row| findings.push(OrderedFinding { key: 0.0, case, row }));
        let mut confidences: Vec<_> =
            findings.iter().map(|it| Reverse(it.row.confidence)).collect();
        let mut least_of_top = |quarters: usize| match (confidences.len() * quarters).div_ceil(4) {
            0 => Confidence::clamped(0.0),
            count => confidences.select_nth_unstable(count - 1).1.0,
        };
        let order = Self { seed, top_half: least_of_top(2), top_three_quarters: least_of_top(3) };
        findings.par_iter_mut().for_each(|it| it.key = order.key(it.case, &it.row));
        findings.par_sort_by(|a, b| a.key.total_cmp(&b.key));
        (order, findings)
    }

    /// The chance that a finding like `row` has a key under `end`.
    pub(super) fn chance_before(self, end: f64, row: &RatedRow) -> f64 {
        (self.weight(row.confidence) * end).min(1.0)
    }

    pub(super) fn key(self, case: RatedCase, row: &RatedRow) -> f64 {
        let (case, finding) = case.label_key(row.index);
        let hash = sha256_hex(format!("{}\n{case}\n{finding}", self.seed));
        let bits = u64::from_str_radix(&hash[..13], 16).expect("a hash is hexadecimal");
        let uniform = bits as f64 / (1_u64 << 52) as f64;
        uniform / self.weight(row.confidence)
    }

    fn weight(self, confidence: Confidence) -> f64 {
        if confidence >= self.top_half {
            1.0
        } else if confidence >= self.top_three_quarters {
            0.5
        } else {
            0.125
        }
    }
}
