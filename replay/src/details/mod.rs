//! What a report page shows of single cases. A large corpus gets a bounded part of them.

mod thresholds;

use std::collections::HashSet;

use itertools::Itertools;
use rayon::prelude::*;
use retrial_harness::policy::Policy;
use schemars::JsonSchema;
use serde::Serialize;

pub use self::thresholds::{ThresholdDetails, ThresholdedFinding};
use crate::{
    calibrate::{Calibration, LoopsByPolicy},
    cases::Evaluation,
    explain::{AnyCase, Explanation},
    run::LoopEnding,
};

const CASES_PER_KIND: usize = 300;
const SLOW_CASES_PER_KIND: usize = 60;
const TRAJECTORIES: usize = 12;

/// Single cases behind a result.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Details {
    /// Some cases, explained.
    pub cases: Vec<Explanation>,
    /// How many more there are.
    pub cases_left_out: usize,
    #[serde(flatten)]
    pub by_threshold: ThresholdDetails,
    /// Some loops, those that the recommendation changes first.
    pub trajectories: Vec<Trajectory>,
    /// The loops behind each count of a calibration. It would be most of the JSON.
    #[serde(skip)]
    pub loops: LoopsByPolicy,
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
        let advised = policy.clone().with(&calibration.recommended);
        let report = &calibration.convergence;
        let given_up = report.gave_up_too_soon.iter().flat_map(|it| &it.loops);
        let notable = given_up.map(|it| &it.id).chain(&report.closed_too_soon);
        Self {
            by_threshold: ThresholdDetails::new(evaluation, calibration),
            trajectories: trajectories(evaluation, policy, &advised),
            loops: LoopsByPolicy::new(&Calibration::loops(evaluation), policy, report),
            ..Self::new(evaluation, notable.map(String::as_str))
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
