//! The scorecard of the reviewers whose posted findings were read, with a threshold for each.

use schemars::JsonSchema;
use serde::Serialize;

use super::{CalibrationOptions, ConfidenceReport};
use crate::{
    cases::Evaluation,
    precision::LabelledFindings,
    scorecard::{ReviewerScore, comments_by_reviewer},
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
        let reports = comments_by_reviewer(evaluation).into_iter().map(|(reviewer, comments)| {
            let findings = LabelledFindings::new(evaluation, Some(reviewer), options.precision());
            let score = comments.score(reviewer, &findings, &evaluation.policy().severity);
            // A threshold says nothing about the findings that it could not hold back.
            let rates_all =
                score.with_confidence > 0 && score.with_confidence == score.all.findings;
            let confidence = rates_all.then(|| {
                ConfidenceReport::new(evaluation, &findings, Some(reviewer), options.false_cost)
            });
            Self { score, confidence }
        });
        reports.collect()
    }
}
