//! Loops, marked with where they made progress, so that any policy can be scored on them.

use derive_more::{Add, Sum};
use indexmap::IndexMap;
use rayon::prelude::*;
use retrial_corpus::LoopEnd;
use retrial_harness::{
    convergence::{LoopOutcome, LoopResult, Measure, PossibleEnding},
    policy::{ConvergencePolicy, Policy, SeverityMap},
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::cases::{LoopCase, LoopTotals, Named};

/// What a policy does to some loops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Add, Sum, Serialize, JsonSchema)]
pub struct LoopEffect {
    /// Outcomes, rounds and findings missed.
    #[serde(flatten)]
    pub totals: LoopTotals,
    /// Loops that it escalates before a recorded round that converged or reached a new best.
    pub cut_short: u64,
    /// Others that it may cut: a measure is unknown, or the recording ends unconverged and unmerged.
    pub maybe_cut: u64,
    /// Loops that it closes before their recording ends.
    pub closed_early: u64,
    /// Those of them where a later round has a P0 or P1 finding.
    pub falsely_converged: u64,
    /// Those where the later rounds do not say.
    pub maybe_falsely_converged: u64,
}

/// One loop. Progress is judged once, by the policy in force.
pub(super) struct MarkedLoop<'a> {
    pub(super) recorded: &'a Named<LoopCase>,
    /// Whether it may block before it could first converge. No other loop can be cut.
    pub(super) at_risk: bool,
    /// How it ends under the policy in force.
    pub(super) in_force: LoopResult,
    /// Whether it might have had more rounds than were recorded. Only a merge rules that out.
    pub(super) could_go_on: bool,
    /// The last round known to be clean or a new best, or 0.
    pub(super) last_progress: u32,
    /// The last round that may be.
    last_possible_progress: u32,
}

/// The loops of a corpus, with the policy in force.
pub(super) struct LoopScorer<'a> {
    pub(super) loops: Vec<MarkedLoop<'a>>,
    pub(super) policy: ConvergencePolicy,
    pub(super) severity: &'a SeverityMap,
    /// The position of the first loop of each course. Loops with one course fare alike under any
    /// policy, and those that have only verdicts share a few.
    first_of_each_course: Vec<usize>,
    course_of_each_loop: Vec<usize>,
}

impl<'a> LoopScorer<'a> {
    pub(super) fn new(loops: &[&'a Named<LoopCase>], policy: &'a Policy) -> Self {
        let loops: Vec<_> = loops.par_iter().map(|it| MarkedLoop::new(it, policy)).collect();
        let mut courses = IndexMap::new();
        let mut course_of_each_loop = Vec::new();
        for (position, marked) in loops.iter().enumerate() {
            let case = &marked.recorded.case;
            let course = courses.entry((&case.rounds, &case.rated, marked.could_go_on));
            course_of_each_loop.push(course.index());
            course.or_insert(position);
        }
        Self {
            first_of_each_course: courses.into_values().collect(),
            course_of_each_loop,
            loops,
            policy: policy.convergence,
            severity: &policy.severity,
        }
    }

    /// The `score` of each loop, in order. It is worked out once for each course.
    pub(super) fn scores<T: Copy + Send>(
        &self,
        score: impl Fn(&MarkedLoop) -> T + Sync,
    ) -> impl Iterator<Item = T> {
        let firsts = self.first_of_each_course.par_iter().with_min_len(512);
        let by_course: Vec<_> = firsts.map(|&first| score(&self.loops[first])).collect();
        self.course_of_each_loop.iter().map(move |&course| by_course[course])
    }

    /// The effect of `policy` on every loop.
    pub(super) fn effect(&self, policy: &ConvergencePolicy) -> LoopEffect {
        self.scores(|marked| marked.effect(policy, self.severity)).sum()
    }

    /// The rounds that `policy` is sure to save against the one in force. Negative if it may spend more.
    pub(super) fn rounds_saved(&self, policy: &ConvergencePolicy) -> i64 {
        let saved = |marked: &MarkedLoop| {
            let before = rounds(&marked.in_force);
            let after = rounds(&marked.recorded.case.replay(policy, self.severity));
            let at_worst = i64::from(before[0]) - i64::from(after[1]);
            if after[0] <= before[0] && after[1] <= before[1] { at_worst.max(0) } else { at_worst }
        };
        self.scores(saved).sum()
    }

    pub(super) fn at_risk(&self) -> u64 {
        self.loops.iter().filter(|marked| marked.at_risk).count() as u64
    }

    /// Rounds in the longest loop. No window or bound above that changes anything.
    pub(super) fn longest(&self) -> u32 {
        self.loops.iter().map(|marked| marked.recorded.case.rounds.len() as u32).max().unwrap_or(0)
    }
}

impl<'a> MarkedLoop<'a> {
    fn new(recorded: &'a Named<LoopCase>, policy: &Policy) -> Self {
        let measures = || recorded.case.measures(&policy.convergence, &policy.severity);
        let needed = policy.convergence.clean_rounds as usize;
        let at_risk = measures().take(needed).any(|measure| measure != Measure::Exact(0));
        let case = &recorded.case;
        let in_force = case.replay(&policy.convergence, &policy.severity);
        let mut marked = Self {
            recorded,
            at_risk,
            in_force,
            could_go_on: case.end != LoopEnd::Merged,
            last_progress: 0,
            last_possible_progress: 0,
        };
        let mut best_low = u64::MAX;
        let mut best_high = u64::MAX;
        for (round, measure) in (1..).zip(measures()) {
            let (low, high) = measure.bounds().into_inner();
            if high == 0 || high < best_low {
                marked.last_progress = round;
            }
            if low == 0 || low < best_high {
                marked.last_possible_progress = round;
            }
            best_low = best_low.min(low);
            best_high = best_high.min(high);
        }
        marked
    }

    /// The project or file that it came from.
    pub(super) fn source(&self) -> &'a str {
        // A source is often a project followed by a path or remark.
        let source = self.recorded.case.source.as_deref();
        source.and_then(|it| it.split_whitespace().next()).unwrap_or(&self.recorded.origin.path)
    }

    /// Whether `result` surely escalates it before a round that made progress.
    pub(super) fn is_cut_by(&self, result: &LoopResult) -> bool {
        result.endings().iter().all(|ending| escalates_before(ending, self.last_progress))
    }

    fn may_be_cut_by(&self, result: &LoopResult) -> bool {
        result.endings().iter().any(|ending| {
            let goes_on_unseen = self.could_go_on && ending.outcome != LoopOutcome::Converged;
            self.at_risk && goes_on_unseen || escalates_before(ending, self.last_possible_progress)
        })
    }

    pub(super) fn effect(&self, policy: &ConvergencePolicy, severity: &SeverityMap) -> LoopEffect {
        let case = &self.recorded.case;
        let result = case.replay(policy, severity);
        let is_cut = self.is_cut_by(&result);
        let too_soon = case.closed_too_soon(&result, severity);
        LoopEffect {
            totals: case.totals(&result, severity),
            cut_short: is_cut.into(),
            maybe_cut: (!is_cut && self.may_be_cut_by(&result)).into(),
            closed_early: too_soon.is_some().into(),
            falsely_converged: (too_soon == Some(Some(true))).into(),
            maybe_falsely_converged: (too_soon == Some(None)).into(),
        }
    }
}

fn escalates_before(ending: &PossibleEnding, round: u32) -> bool {
    ending.outcome == LoopOutcome::Escalated && ending.round < round
}

fn rounds(result: &LoopResult) -> [u32; 2] {
    [result.endings().first().map_or(0, |ending| ending.round), result.rounds_spent()]
}

impl LoopEffect {
    /// The loops that it may cut short, at worst.
    pub fn cuts(&self) -> u64 {
        self.cut_short + self.maybe_cut
    }
}
