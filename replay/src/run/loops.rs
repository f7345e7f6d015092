//! One loop under one policy.

use retrial_corpus::{LoopEnd, LoopNote};
use retrial_harness::{
    convergence::{EscalationReason, LoopOutcome, LoopResult, PossibleEnding, Round},
    policy::Policy,
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    across_rounds::AcrossRounds,
    cases::{LoopCase, LoopTotals, Named},
};

/// What happens to one loop.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct LoopRow {
    /// The case.
    pub id: String,
    /// How it ends.
    pub outcome: LoopOutcome,
    /// The submission that ends it, or its number of rounds if it is open. Where a measure that
    /// was not recorded decides the round but not the outcome, the latest.
    pub round: Option<u32>,
    /// Why it escalates.
    pub reason: Option<EscalationReason>,
    /// Each recorded round's findings, P0 first, or null where they were not recorded.
    pub priorities: Vec<Option<[u32; 4]>>,
    /// Each round's findings that have no priority, if there are any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unrated: Vec<u32>,
    /// The rounds that could not be read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unreadable: Vec<u32>,
    /// The endings that remain possible, if there is more than one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub possible: Vec<PossibleEnding>,
    /// Whether it converges although a later recorded round has a P0 or P1 finding.
    pub false_convergence: bool,
    /// How it ends under the policy it was recorded under, if that differs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed_from: Option<LoopEnding>,
    /// Its findings round by round, if the source lists them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub findings: Option<Box<AcrossRounds>>,
    /// Why the recording stops.
    pub recording_ends: LoopEnd,
    /// What a reader should know about the recording.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<String>")]
    pub notes: Vec<LoopNote>,
    /// What it adds to the totals.
    #[serde(skip)]
    pub totals: LoopTotals,
    /// Whether some round has only a verdict.
    #[serde(skip)]
    pub has_bare_verdict: bool,
}

/// An outcome and its round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct LoopEnding {
    /// The outcome.
    pub outcome: LoopOutcome,
    /// The round, unless the outcome is undetermined.
    pub round: Option<u32>,
}

impl LoopEnding {
    /// How `case` ends under `policy`.
    pub fn of(case: &LoopCase, policy: &Policy) -> Self {
        Self::from(&case.replay(&policy.convergence, &policy.severity))
    }
}

impl From<&LoopResult> for LoopEnding {
    fn from(result: &LoopResult) -> Self {
        let outcome = result.outcome();
        Self {
            outcome,
            round: (outcome != LoopOutcome::Undetermined).then(|| result.rounds_spent()),
        }
    }
}

impl LoopRow {
    /// Applies `policy`.
    pub fn new(recorded: &Named<LoopCase>, policy: &Policy) -> Self {
        let case = &recorded.case;
        let severity = &policy.severity;
        let result = case.replay(&policy.convergence, severity);
        let ending = LoopEnding::from(&result);
        let own_policy = recorded.recorded_policy();
        let before = (own_policy != *policy).then(|| LoopEnding::of(case, &own_policy));
        let unreadable = case.unreadable_rounds(policy);
        let counts = || {
            (1..).zip(&case.rounds).map(|(number, round)| {
                round.counts(severity).filter(|_| unreadable.binary_search(&number).is_err())
            })
        };
        let unrated = || counts().map(|counts| counts.map_or(0, |counts| counts.unrated));
        Self {
            id: recorded.id.clone(),
            outcome: ending.outcome,
            round: ending.round,
            reason: result.reason(),
            priorities: counts().map(|counts| Some(counts?.priorities)).collect(),
            unrated: if unrated().any(|count| count > 0) {
                unrated().collect()
            } else {
                Vec::new()
            },
            unreadable,
            possible: Some(result.endings())
                .filter(|all| all.len() > 1)
                .unwrap_or_default()
                .to_vec(),
            false_convergence: case.closed_too_soon(&result, severity) == Some(Some(true)),
            changed_from: before.filter(|before| *before != ending),
            findings: case.posted.as_ref().map(|posted| Box::new(AcrossRounds::of(&posted.case))),
            recording_ends: case.end,
            notes: case.notes.clone(),
            totals: case.totals(&result, severity),
            has_bare_verdict: case
                .rounds
                .iter()
                .any(|r| matches!(r, Round::Accepted | Round::Rejected)),
        }
    }
}
