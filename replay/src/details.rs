//! What a report page shows of single cases. A large corpus gets a bounded part of them.

use std::collections::HashSet;

use itertools::{Either, Itertools};
use rayon::prelude::*;
use retrial_harness::{
    finding::{CandidateId, Confidence, Severity},
    policy::{Policy, VerificationPolicy},
    verification::PublicationReason,
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    calibrate::Calibration,
    cases::{Evaluation, Named, RatedCase},
    explain::{AnyCase, Explanation},
    run::LoopEnding,
};

const CASES_PER_KIND: usize = 300;
const SLOW_CASES_PER_KIND: usize = 60;
const FINDINGS: usize = 800;
const TRAJECTORIES: usize = 12;

/// Single cases behind a result.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Details {
    /// Some cases, explained.
    pub cases: Vec<Explanation>,
    /// How many more there are.
    pub cases_left_out: usize,
    /// The thresholds that `findings` were tried at, from the loosest.
    pub thresholds: Vec<Confidence>,
    /// Some findings, by rising confidence, so that those nearest a threshold come first.
    pub findings: Vec<ThresholdedFinding>,
    /// How many more there are.
    pub findings_left_out: usize,
    /// Some loops, those that the recommendation changes first.
    pub trajectories: Vec<Trajectory>,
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

/// One loop's course.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Trajectory {
    pub id: String,
    /// Each round's blocking measure under the policy in force, where it is known.
    pub measures: Vec<Option<u64>>,
    /// Where the policy in force stops it.
    pub current: LoopEnding,
    /// Where the recommended one does, if that is another policy.
    pub recommended: Option<LoopEnding>,
}

impl Details {
    /// Explains some cases of each kind, those in `notable` first.
    pub fn new<'a>(evaluation: &Evaluation, notable: impl IntoIterator<Item = &'a str>) -> Self {
        let notable: HashSet<_> = notable.into_iter().collect();
        let mut chosen = Vec::new();
        let mut cases_left_out = 0;
        for mut of_kind in AnyCase::by_kind(evaluation) {
            let is_slow = of_kind.first().is_some_and(|case| case.is_slow_to_explain());
            let most = if is_slow { SLOW_CASES_PER_KIND } else { CASES_PER_KIND };
            of_kind.sort_by_key(|case| !notable.contains(case.id));
            cases_left_out += of_kind.len().saturating_sub(most);
            chosen.extend(of_kind.into_iter().take(most));
        }
        chosen.sort_by_key(|case| !notable.contains(case.id));
        let cases = chosen.into_par_iter().map(|case| case.explain(evaluation.overrides)).collect();
        Self { cases, cases_left_out, ..Self::default() }
    }

    /// The cases, findings and loops behind `calibration`.
    pub fn of_calibration(evaluation: &Evaluation, calibration: &Calibration) -> Self {
        let policy = &calibration.policy;
        let is_hundredth = |t: &Confidence| (t.get() * 100.0).round() / 100.0 == t.get();
        let thresholds = calibration.confidence.curve.iter().map(|point| point.threshold);
        let thresholds = thresholds
            .filter(|t| is_hundredth(t) || *t == calibration.confidence.current)
            .collect_vec();

        let cases = evaluation
            .reviews()
            .iter()
            .map(RatedCase::Review)
            .chain(evaluation.tables().iter().map(|table| evaluation.rated(table, None)));
        let mut listed = Vec::new();
        let mut room = FINDINGS;
        let mut findings_left_out = 0;
        for case in cases {
            let count = positions(case).count();
            let taken = count.min(room);
            listed.extend((taken > 0).then_some((case, taken)));
            room -= taken;
            findings_left_out += count - taken;
        }
        let findings = listed.into_par_iter().flat_map_iter(|(case, taken)| {
            thresholded(case, taken, &thresholds, &policy.verification)
        });
        let mut findings: Vec<_> = findings.collect();
        findings.sort_by_key(|found| found.confidence);
        Self {
            findings,
            findings_left_out,
            thresholds,
            trajectories: trajectories(
                evaluation,
                policy,
                &policy.clone().with(&calibration.recommended),
            ),
            ..Self::new(evaluation, [])
        }
    }
}

/// The findings of `case` that a threshold is applied to.
fn positions(case: RatedCase) -> impl Iterator<Item = usize> {
    match case {
        RatedCase::Review(review) => {
            Either::Left(review.case.verified.candidates.iter().positions(|c| c.is_confirmed()))
        }
        RatedCase::Table { table, .. } => {
            Either::Right(table.case.rated_rows().map(|(index, ..)| index))
        }
    }
}

/// The first `count` findings of `case`, at each of `thresholds`.
fn thresholded(
    case: RatedCase,
    count: usize,
    thresholds: &[Confidence],
    policy: &VerificationPolicy,
) -> Vec<ThresholdedFinding> {
    let policies = thresholds
        .iter()
        .map(|&min_confidence| VerificationPolicy { min_confidence, ..policy.clone() })
        .collect_vec();
    let digit = |is_published| if is_published { '1' } else { '0' };
    let positions = positions(case).take(count);
    match case {
        RatedCase::Review(Named { id, case, .. }) => {
            let reasons =
                policies.iter().map(|policy| case.verified.publish(policy).reasons).collect_vec();
            let findings = positions.map(|index| {
                let found = &case.verified.candidates[index];
                ThresholdedFinding {
                    case: id.clone(),
                    title: found.title.clone(),
                    confidence: found.confidence,
                    severity: Some(found.severity),
                    real: case.judge_alone(CandidateId::at(index)),
                    published: reasons
                        .iter()
                        .map(|at| digit(at[index] == PublicationReason::Published))
                        .collect(),
                }
            });
            findings.collect()
        }
        RatedCase::Table { table: Named { id, case: table, .. }, .. } => {
            let published = |policy| case.published(policy).iter().map(|row| row.index).collect();
            let published: Vec<HashSet<_>> = policies.iter().map(published).collect();
            let findings =
                table.rated_rows().take(count).map(|(index, row, confidence)| ThresholdedFinding {
                    case: id.clone(),
                    title: row.id.clone(),
                    confidence,
                    severity: row.severity(),
                    real: row.label,
                    published: published.iter().map(|at| digit(at.contains(&index))).collect(),
                });
            findings.collect()
        }
    }
}

fn trajectories(evaluation: &Evaluation, policy: &Policy, advised: &Policy) -> Vec<Trajectory> {
    let all = evaluation.loops().iter().map(|recorded| Trajectory {
        id: recorded.id.clone(),
        measures: recorded
            .case
            .measures(&policy.convergence, &policy.severity)
            .map(|m| m.exact())
            .collect(),
        current: LoopEnding::of(&recorded.case, policy),
        recommended: (advised.convergence != policy.convergence)
            .then(|| LoopEnding::of(&recorded.case, advised)),
    });
    let blocking_rounds =
        |course: &Trajectory| course.measures.iter().filter(|&&m| m > Some(0)).count();
    let drawable = all.filter(|course| blocking_rounds(course) > 0 && course.measures.len() > 1);
    let drawable = drawable.unique_by(|course| course.measures.clone());
    let (changed, same): (Vec<_>, Vec<_>) =
        drawable.partition(|course| course.recommended.is_some_and(|r| r != course.current));
    let longest =
        same.into_iter().sorted_by_key(|course| std::cmp::Reverse(blocking_rounds(course)));
    changed.into_iter().take(TRAJECTORIES / 2).chain(longest).take(TRAJECTORIES).collect()
}
