//! What each `convergence.min_confidence` would save in rounds and cost in findings.

use itertools::Itertools;
use retrial_harness::{
    convergence::LoopOutcome,
    finding::Confidence,
    policy::{ConvergencePolicy, SeverityMap},
};
use schemars::JsonSchema;
use serde::Serialize;

use super::scoring::{LoopEffect, LoopScorer};
use crate::{
    cases::{LoopCase, TableCase},
    findings_change::LabelCounts,
};

const USUAL_VALUES: [f64; 6] = [0.5, 0.6, 0.7, 0.8, 0.9, 0.95];

/// The policy in force with one value of `convergence.min_confidence`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct MinConfidenceEffect {
    /// Null for the policy without one.
    pub min_confidence: Option<Confidence>,
    /// The rounds that it is sure to save against the policy in force. Negative if it may spend more.
    pub rounds_saved: i64,
    /// The findings that block without a least confidence, and that it closes their loop on or before.
    pub let_through: LabelCounts,
    #[serde(flatten)]
    pub effect: LoopEffect,
}

/// No value, the one in force and the usual ones. Empty unless just one reviewer gives confidences.
pub(super) fn effects(scorer: &LoopScorer) -> Vec<MinConfidenceEffect> {
    let cases = || scorer.loops.iter().map(|marked| &marked.recorded.case);
    let posted = cases().flat_map(|case| &case.posted).map(|posted| &posted.case);
    let would_pool = TableCase::reviewers_with_confidences(posted).len() > 1;
    if would_pool || cases().all(|case| case.rated.iter().all(Vec::is_empty)) {
        return Vec::new();
    }
    let values = USUAL_VALUES.map(Confidence::new).into_iter();
    let effect = |min_confidence| {
        let policy = ConvergencePolicy { min_confidence, ..scorer.policy };
        MinConfidenceEffect {
            min_confidence,
            rounds_saved: scorer.rounds_saved(&policy),
            let_through: cases()
                .flat_map(|case| labels_let_through(case, &policy, scorer.severity))
                .collect(),
            effect: scorer.effect(&policy),
        }
    };
    values.chain([None, scorer.policy.min_confidence]).sorted().dedup().map(effect).collect()
}

/// The label of each finding that would have blocked `case` from the round in which `policy` may
/// close it. A listed finding that was raised in several rounds counts once.
fn labels_let_through(
    case: &LoopCase,
    policy: &ConvergencePolicy,
    severity: &SeverityMap,
) -> Vec<Option<bool>> {
    let result = case.replay(policy, severity);
    let closing = result.endings().iter().find(|end| end.outcome == LoopOutcome::Converged);
    let Some(closing) = closing else { return Vec::new() };
    let without = ConvergencePolicy { min_confidence: None, ..*policy };
    let first = closing.round + 1 - policy.clean_rounds;
    let rounds = first..=case.replay(&without, severity).rounds_spent();
    if case.posted.is_some() {
        let findings = rounds.flat_map(|round| case.blocking_findings(round, &without, severity));
        return findings.unique_by(|finding| &finding.id).map(|finding| finding.label).collect();
    }
    let counts = rounds.filter_map(|round| case.rounds[round as usize - 1].counts(severity));
    let blocking = counts.flat_map(|counts| {
        policy.blocking.iter().map(move |priority| counts.priorities[priority.index()] as usize)
    });
    vec![None; blocking.sum()]
}
