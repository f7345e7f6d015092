//! The findings that each threshold publishes, and how that differs from the threshold in force.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use rayon::prelude::*;
use retrial_harness::{
    finding::{Confidence, Severity},
    policy::VerificationPolicy,
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    calibrate::{Calibration, ConfidenceReport, turning_points},
    cases::{Basis, Evaluation, PullRequests, RatedCase, RatedRow, Tally},
    findings_change::FindingsChange,
};

const MOST_FINDINGS: usize = 800;
/// Cases are replayed this many at a time, so that only their findings are in memory.
const BATCH: usize = 1024;

/// The cases and labels are those of the calibration's curve, so the two agree.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct ThresholdDetails {
    /// The thresholds that `findings` were tried at, from the loosest.
    pub thresholds: Vec<Confidence>,
    /// The index of the one that publishes what the policy in force does.
    pub current_threshold: usize,
    /// For each threshold, what it adds to that and drops from it, among all findings.
    pub threshold_changes: Vec<FindingsChange>,
    /// Some of the findings that any of them publishes, by rising confidence.
    pub findings: Vec<ThresholdedFinding>,
    /// How many more there are.
    pub findings_left_out: usize,
}

/// One finding at every threshold.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ThresholdedFinding {
    pub case: String,
    /// Its title, or its name in a table.
    pub title: String,
    pub confidence: Confidence,
    /// How bad it is.
    pub severity: Option<Severity>,
    /// Whether it is real.
    pub real: Option<bool>,
    /// For each threshold, `1` if it is published and `0` if not.
    pub published: String,
}

/// A finding of one case, and whether each threshold publishes it.
struct Course {
    row: RatedRow,
    published: Vec<bool>,
}

impl ThresholdDetails {
    pub(super) fn new(evaluation: &Evaluation, calibration: &Calibration) -> Self {
        let report = &calibration.confidence;
        let Some(in_force) = report.at(report.current) else { return Self::default() };
        let is_hundredth = |it: Confidence| (it.get() * 100.0).round() / 100.0 == it.get();
        let thresholds = report.curve.iter().map(|point| point.threshold);
        let thresholds =
            thresholds.filter(|&it| is_hundredth(it) || it == in_force.threshold).collect_vec();
        let current = thresholds.partition_point(|&it| it < in_force.threshold);

        let reviewer = report.reviewer.as_deref();
        let pull_requests = PullRequests::of_reviewer(evaluation, reviewer);
        let policy = ConfidenceReport::policy(evaluation, reviewer);
        let basis = report.labels.basis.counted();
        let mut gained = vec![Tally::default(); thresholds.len()];
        let mut lost = gained.clone();
        let mut findings = Vec::new();
        let mut findings_left_out = 0;
        for cases in pull_requests.cases().chunks(BATCH) {
            let courses = cases.par_iter().flat_map_iter(|&case| {
                courses(case, &thresholds, current, &policy).map(move |course| (case, course))
            });
            for (case, course) in courses.collect::<Vec<_>>() {
                let is_published_now = course.published[current];
                let changes = if is_published_now { &mut lost } else { &mut gained };
                let one = Tally::of_row(basis.real(course.row.label));
                for index in course.published.iter().positions(|&it| it != is_published_now) {
                    changes[index] += one;
                }
                if findings.len() < MOST_FINDINGS {
                    findings.push(ThresholdedFinding::new(case, &course, basis));
                } else {
                    findings_left_out += 1;
                }
            }
        }
        findings.sort_by_key(|found| found.confidence);
        let changes = gained.into_iter().zip(lost);
        let changes = changes
            .map(|(gained, lost)| FindingsChange { gained: gained.into(), lost: lost.into() });
        Self {
            thresholds,
            current_threshold: current,
            threshold_changes: changes.collect(),
            findings,
            findings_left_out,
        }
    }
}

/// The findings of `case` that any of `thresholds` publishes.
fn courses(
    case: RatedCase,
    thresholds: &[Confidence],
    current: usize,
    policy: &VerificationPolicy,
) -> impl Iterator<Item = Course> + use<> {
    let mut courses = BTreeMap::new();
    let strictest_first = thresholds.iter().rev().copied().collect_vec();
    let turning_points: HashSet<_> = turning_points(case, &strictest_first).into_iter().collect();
    let mut rows = Vec::new();
    for (step, &min_confidence) in strictest_first.iter().enumerate() {
        if turning_points.contains(&step) {
            rows = case.published(&VerificationPolicy { min_confidence, ..policy.clone() });
        }
        let index = thresholds.len() - 1 - step;
        for &row in &rows {
            let unpublished = || Course { row, published: vec![false; thresholds.len()] };
            let course = courses.entry(row.index).or_insert_with(unpublished);
            course.published[index] = true;
            // Whether a finding is real can depend on what is published beside it.
            if index == current {
                course.row = row;
            }
        }
    }
    courses.into_values()
}

impl ThresholdedFinding {
    fn new(case: RatedCase, Course { row, published }: &Course, basis: Basis) -> Self {
        let finding = case.finding(row.index);
        let title = finding.comment.as_ref().map(|it| &it.title).filter(|it| !it.is_empty());
        let id = match case {
            RatedCase::Review(review) => &review.id,
            RatedCase::Table { table, .. } => &table.id,
        };
        Self {
            case: id.clone(),
            title: title.unwrap_or(&finding.id).clone(),
            confidence: row.confidence,
            severity: finding.severity(),
            real: basis.real(row.label),
            published: published.iter().map(|&it| if it { '1' } else { '0' }).collect(),
        }
    }
}
