//! A recorded loop, and what a policy's result adds to the totals.

use std::borrow::Cow;

use derive_more::{Add, AddAssign, Mul, Sum};
use retrial_corpus::{Finding, LoopEnd, LoopNote};
use retrial_harness::{
    convergence::{self, LoopOutcome, LoopResult, Measure, RatedFinding, Round},
    policy::{ConvergencePolicy, Policy, SeverityMap},
};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Named, TableCase};

/// A loop, with each review as the convergence rule reads it.
#[derive(Clone, Debug, Default)]
pub struct LoopCase {
    pub rounds: Vec<Round>,
    /// For each round, those of its findings that have a confidence. Empty if the loop has only counts.
    pub rated: Vec<Vec<RatedFinding>>,
    pub end: LoopEnd,
    /// The project or reviewer it came from, where one file mixes several.
    pub source: Option<String>,
    pub notes: Vec<LoopNote>,
    /// What its reviews posted, if the source has more than counts.
    pub posted: Option<Box<Named<TableCase>>>,
}

/// What a policy makes of some loops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Add, AddAssign, Mul, Sum)]
#[derive(Serialize, JsonSchema)]
pub struct LoopTotals {
    /// Loops that it closes.
    pub converged: u64,
    /// Loops that it hands to a person.
    pub escalated: u64,
    /// Loops whose recording ends first.
    pub open: u64,
    /// Loops whose outcome depends on a measure that was not recorded.
    pub undetermined: u64,
    /// Submissions spent. Where that is unknown, the most.
    pub rounds: u64,
    /// Recorded P0 and P1 findings that come after it stops, or that it closes a loop on.
    pub serious_missed: u64,
}

impl LoopTotals {
    /// All loops.
    pub fn loops(&self) -> u64 {
        self.converged + self.escalated + self.open + self.undetermined
    }
}

impl LoopCase {
    /// The rounds without the findings that `policy` finds too doubtful to block.
    pub fn confident_rounds<'a>(
        &'a self,
        policy: &'a ConvergencePolicy,
    ) -> impl Iterator<Item = Cow<'a, Round>> + 'a {
        self.rounds.iter().enumerate().map(|(index, round)| match self.rated.get(index) {
            Some(rated) => round.without_doubtful(rated, policy),
            None => Cow::Borrowed(round),
        })
    }

    /// How many findings of the round at `index` are too doubtful to block under `policy`.
    pub fn doubtful_in(&self, index: usize, policy: &ConvergencePolicy) -> usize {
        let rated = self.rated.get(index).into_iter().flatten();
        rated.filter(|finding| policy.is_doubtful(Some(finding.confidence))).count()
    }

    /// The rounds of which nothing is known under `policy`, counting from 1.
    pub fn unreadable_rounds(&self, policy: &Policy) -> Vec<u32> {
        let Policy { convergence, severity, .. } = policy;
        let rounds = (1..).zip(self.confident_rounds(convergence));
        let unreadable = rounds.filter(|(_, round)| round.is_unreadable(convergence, severity));
        unreadable.map(|(number, _)| number).collect()
    }

    /// What is known of each round's blocking measure.
    pub fn measures<'a>(
        &'a self,
        policy: &'a ConvergencePolicy,
        severity: &'a SeverityMap,
    ) -> impl Iterator<Item = Measure> + 'a {
        self.confident_rounds(policy).map(|round| round.measure(policy, severity))
    }

    /// Runs the convergence rule.
    pub fn replay(&self, policy: &ConvergencePolicy, severity: &SeverityMap) -> LoopResult {
        convergence::replay(self.measures(policy, severity), policy)
    }

    /// The findings of each [confident round](Self::confident_rounds) by priority, if all are known.
    pub fn exact_counts(
        &self,
        policy: &ConvergencePolicy,
        severity: &SeverityMap,
    ) -> Option<Vec<[u32; 4]>> {
        let exact = |round: &Round| match round {
            Round::Accepted => Some([0; 4]),
            Round::Unsettled(_) => None,
            _ => round.counts(severity).filter(|c| c.unrated == 0).map(|counts| counts.priorities),
        };
        self.confident_rounds(policy).map(|round| exact(&round)).collect()
    }

    /// The listed findings of `round` that block.
    pub fn blocking_findings(
        &self,
        round: u32,
        policy: &ConvergencePolicy,
        severity: &SeverityMap,
    ) -> Vec<&Finding> {
        let Some(posted) = &self.posted else { return Vec::new() };
        let reviews = posted.case.reviews.iter().filter(|review| review.round == Some(round));
        let findings = reviews.flat_map(|review| posted.case.findings_of(review));
        let blocks = |finding: &&Finding| {
            let priority = severity.priority_of(finding.grade_or_unrated());
            priority.is_some_and(|priority| policy.blocking.contains(priority))
                && !policy.is_doubtful(finding.confidence)
        };
        findings.map(|(_, finding)| finding).filter(blocks).collect()
    }

    /// The recorded P0 and P1 findings of a round.
    pub fn serious(round: &Round, severity: &SeverityMap) -> u64 {
        round.counts(severity).map_or(0, |counts| Self::serious_in(counts.priorities))
    }

    /// The P0 and P1 findings among `priorities`.
    pub fn serious_in([p0, p1, ..]: [u32; 4]) -> u64 {
        u64::from(p0) + u64::from(p1)
    }

    /// What `result` adds to the totals.
    pub fn totals(&self, result: &LoopResult, severity: &SeverityMap) -> LoopTotals {
        let dealt_with = result.endings().iter().map(|ending| match ending.outcome {
            LoopOutcome::Converged => ending.round - 1,
            _ => ending.round,
        });
        let missed = &self.rounds[dealt_with.min().unwrap_or(0) as usize..];
        let mut totals = LoopTotals {
            rounds: result.rounds_spent().into(),
            serious_missed: missed.iter().map(|round| Self::serious(round, severity)).sum(),
            ..LoopTotals::default()
        };
        *match result.outcome() {
            LoopOutcome::Converged => &mut totals.converged,
            LoopOutcome::Escalated => &mut totals.escalated,
            LoopOutcome::Open => &mut totals.open,
            LoopOutcome::Undetermined => &mut totals.undetermined,
        } = 1;
        totals
    }

    /// For a loop that `result` closes before its recording ends: whether a later round has a P0
    /// or P1 finding. The inner value is `None` when an unknown measure leaves that possible.
    pub fn closed_too_soon(
        &self,
        result: &LoopResult,
        severity: &SeverityMap,
    ) -> Option<Option<bool>> {
        let serious = ConvergencePolicy::default();
        let from = |round: u32| {
            self.rounds[round as usize..].iter().map(|later| later.measure(&serious, severity))
        };
        let soonest =
            result.endings().iter().find(|ending| ending.outcome == LoopOutcome::Converged)?.round;
        let is_closed = result.outcome() == LoopOutcome::Converged
            && (result.rounds_spent() as usize) < self.rounds.len();
        if from(soonest).all(|measure| measure == Measure::Exact(0)) {
            is_closed.then_some(Some(false))
        } else {
            Some(
                (is_closed && from(result.rounds_spent()).any(|measure| !measure.may_be_clean()))
                    .then_some(true),
            )
        }
    }
}
