//! The thresholds to test and to show. They depend on no label.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use retrial_harness::finding::Confidence;

use crate::{cases::RatedCase, precision::LabelledFindings};

/// The most observed confidences that get a row in the curve.
const OBSERVED_ROWS: usize = 1000;
/// The same for a sample, whose every row takes a pass over the pull requests.
const OBSERVED_ROWS_OF_A_SAMPLE: usize = 50;

pub(super) struct Thresholds {
    pub(super) findings: u64,
    /// The least threshold that the record speaks for. A reviewer may have withheld what is under it.
    pub(super) recorded_from: Confidence,
    /// Those to test, from the strictest.
    pub(super) grid: Vec<Confidence>,
    /// Those to show, from the strictest.
    pub(super) shown: Vec<Confidence>,
}

impl Thresholds {
    /// `None` if there is no finding.
    pub(super) fn new(findings: &LabelledFindings, current: Confidence) -> Option<Self> {
        let mut confidences = Vec::new();
        findings.pull_requests.each_row(|_, _, row| confidences.push(row.confidence));
        confidences.par_sort_unstable_by_key(|confidence| confidence.get().to_bits());
        let least = *confidences.first()?;
        let hundredths = |percent: u32| Confidence::clamped(f64::from(percent) / 100.0);
        let rounded_down = (0..=100).map(hundredths).rfind(|&step| step <= least)?;
        let recorded_from = as_run(findings).fold(rounded_down, Confidence::min);

        let count = confidences.len();
        let is_mostly_low = confidences.partition_point(|it| it.get() < 0.5) * 2 > count;
        let steps = if is_mostly_low { 1..100 } else { 50..100 };
        let mut grid = steps.rev().map(hundredths).filter(|&it| it >= recorded_from).collect_vec();
        if grid.is_empty() {
            grid.push(recorded_from);
        }
        confidences.dedup();
        let is_sample = findings.summary.sample.is_some();
        let rows = if is_sample { OBSERVED_ROWS_OF_A_SAMPLE } else { OBSERVED_ROWS };
        let observed = confidences.iter().step_by(confidences.len().div_ceil(rows)).copied();
        let shown = grid.iter().copied().chain(observed).chain([current.max(recorded_from)]);
        let shown = shown.sorted().rev().dedup().collect();
        Some(Self { findings: count as u64, recorded_from, grid, shown })
    }
}

/// The thresholds that whole reviews ran under. They record every finding that those would publish.
fn as_run(findings: &LabelledFindings) -> impl Iterator<Item = Confidence> {
    let origins = findings.pull_requests.cases().iter().filter_map(|case| match case {
        RatedCase::Review(review) => Some(&review.origin),
        RatedCase::Table { .. } => None,
    });
    origins.dedup_by(|a, b| Arc::ptr_eq(a, b)).map(|it| it.policy().verification.min_confidence)
}
