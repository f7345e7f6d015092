//! The scorecard of the reviewers whose posted findings were read, with a threshold for each.

use retrial_harness::{finding::Confidence, policy::VerificationPolicy};
use schemars::JsonSchema;
use serde::Serialize;

use super::{CalibrationOptions, ConfidenceReport};
use crate::{
    cases::{Basis, Evaluation, PullRequests},
    scorecard::{ReviewerScore, ScoreOptions, scorecard},
};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ReviewerReport {
    #[serde(flatten)]
    pub score: ReviewerScore,
    /// What its confidences support, if each of its findings has one. No two reviewers mean the same by a number,
    /// so theirs are never pooled.
    pub confidence: Option<ConfidenceReport>,
}

impl ReviewerReport {
    pub(super) fn all(evaluation: &Evaluation, options: &CalibrationOptions) -> Vec<Self> {
        let sampled = PullRequests::of_tables(evaluation.posted(), evaluation).basis(options.seed);
        let basis = sampled.unwrap_or(Basis::All);
        let CalibrationOptions { target_precision, level, .. } = *options;
        let scores = scorecard(evaluation, ScoreOptions { basis, target_precision, level });
        let reports = scores.into_iter().map(|score| {
            // A threshold says nothing about the findings that it could not hold back.
            let rates_all =
                score.with_confidence > 0 && score.with_confidence == score.all.findings;
            let confidence = rates_all.then(|| ConfidenceReport {
                sample_is_foreign: sampled.is_none(),
                ..confidence_of(&score.reviewer, evaluation, basis, options)
            });
            Self { score, confidence }
        });
        reports.collect()
    }
}

fn confidence_of(
    reviewer: &str,
    evaluation: &Evaluation,
    basis: Basis,
    options: &CalibrationOptions,
) -> ConfidenceReport {
    let tables: Vec<_> =
        evaluation.posted().map(|table| table.with(table.case.rated_by(reviewer))).collect();
    let no_threshold = VerificationPolicy {
        min_confidence: Confidence::clamped(0.0),
        ..VerificationPolicy::default()
    };
    let pull_requests = PullRequests::of_tables(tables.iter(), evaluation);
    ConfidenceReport {
        reviewer: Some(reviewer.to_owned()),
        ..ConfidenceReport::new(&pull_requests, &no_threshold, basis, options)
    }
}
