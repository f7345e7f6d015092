//! What a report page shows of single cases. A large corpus gets a bounded part of them.

use std::collections::HashSet;

use itertools::Itertools;
use rayon::prelude::*;
use retrial_harness::{
    finding::{Confidence, Severity},
    policy::{Policy, Settings, VerificationPolicy},
    verification::PublicationReason,
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    calibrate::Calibration,
    cases::{Corpus, PullRequests, Rated, RatedRow, TableCase},
    explain::{Explainable, Explanation},
    run::LoopEnding,
};

const CASES_PER_KIND: usize = 300;
/// Fewer, since finding the flips of one takes about a hundred replays.
const TRANSCRIPTS: usize = 60;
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
    /// Its case.
    pub case: String,
    /// Its title, or its name in a table.
    pub title: String,
    /// Its confidence.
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
    /// The case.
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
    pub fn new<'a>(
        corpus: &Corpus,
        overrides: &Settings,
        notable: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let notable: HashSet<_> = notable.into_iter().collect();
        let (mut chosen, mut cases_left_out) = (Vec::new(), 0);
        for (_, of_kind) in
            &Explainable::all(corpus).chunk_by(|(_, case)| std::mem::discriminant(case))
        {
            let of_kind = of_kind.sorted_by_key(|(id, _)| !notable.contains(id)).collect_vec();
            let most = if matches!(of_kind[0].1, Explainable::Transcript(_)) {
                TRANSCRIPTS
            } else {
                CASES_PER_KIND
            };
            cases_left_out += of_kind.len().saturating_sub(most);
            chosen.extend(of_kind.into_iter().take(most));
        }
        chosen.sort_by_key(|(id, _)| !notable.contains(id));
        let cases = chosen.into_par_iter().map(|(_, case)| case.explain(overrides)).collect();
        Self { cases, cases_left_out, ..Self::default() }
    }

    /// The cases, findings and loops behind `calibration`.
    pub fn of_calibration(
        corpus: &Corpus,
        overrides: &Settings,
        calibration: &Calibration,
    ) -> Self {
        let policy = &calibration.policy;
        let is_hundredth = |t: &Confidence| (t.get() * 100.0).round() / 100.0 == t.get();
        let thresholds = calibration.confidence.curve.iter().map(|point| point.threshold);
        let thresholds = thresholds
            .filter(|t| is_hundredth(t) || *t == calibration.confidence.current)
            .collect_vec();

        let (mut rows, mut findings_left_out) = (Vec::new(), 0);
        PullRequests::new(corpus).each_row(|_, case, row| match rows.len() < FINDINGS {
            true => rows.push((case, row)),
            false => findings_left_out += 1,
        });
        let by_case = rows.par_chunk_by(|a, b| a.0.is(b.0));
        let mut findings: Vec<_> = by_case
            .flat_map_iter(|rows| thresholded(rows, &thresholds, &policy.verification))
            .collect();
        findings.sort_by_key(|found| found.confidence);
        Self {
            findings,
            findings_left_out,
            thresholds,
            trajectories: trajectories(
                corpus,
                policy,
                &policy.clone().with(&calibration.recommended),
            ),
            ..Self::new(corpus, overrides, [])
        }
    }
}

/// `rows` are of one case.
fn thresholded(
    rows: &[(Rated, RatedRow)],
    thresholds: &[Confidence],
    policy: &VerificationPolicy,
) -> Vec<ThresholdedFinding> {
    let policies = thresholds
        .iter()
        .map(|&min_confidence| VerificationPolicy { min_confidence, ..policy.clone() });
    let states = policies.map(|policy| match rows[0].0 {
        Rated::Review(review) => {
            let reasons = review.case.verified.publish(&policy).reasons;
            rows.iter()
                .map(|(_, row)| reasons[row.index] == PublicationReason::Published)
                .collect_vec()
        }
        Rated::Table(table) => rows
            .iter()
            .map(|(_, row)| TableCase::publishes(&table.case.findings[row.index], &policy))
            .collect(),
    });
    let states = states.collect_vec();
    let findings = rows.iter().enumerate().map(|(position, (case, row))| ThresholdedFinding {
        case: case.id().into(),
        title: match case {
            Rated::Review(review) => review.case.verified.candidates[row.index].title.clone(),
            Rated::Table(table) => table.case.findings[row.index].id.clone(),
        },
        confidence: row.confidence,
        severity: row.severity,
        real: row.real,
        published: states.iter().map(|state| if state[position] { '1' } else { '0' }).collect(),
    });
    findings.collect()
}

fn trajectories(corpus: &Corpus, policy: &Policy, advised: &Policy) -> Vec<Trajectory> {
    let all = corpus.loops.iter().map(|recorded| Trajectory {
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
