//! What the reviewers said: the result of `retrial findings`.

use rayon::prelude::*;
use retrial_corpus::{Finding, recording::RecordingHeader};
use retrial_harness::{
    finding::{Confidence, Priority},
    policy::{Policy, Settings},
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    across_rounds::{AcrossRounds, Recurrence},
    cases::{Evaluation, Named, ReviewCase, TableCase, acted_on},
    context::Context,
    recording::Conclusion,
};

/// Every finding that was published.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct FindingList {
    #[serde(flatten)]
    pub context: Context,
    pub findings: Vec<FindingRow>,
    /// Reviews that may have findings which are not listed, because they failed, could not be read
    /// or were only counted.
    pub reviews_not_listed: usize,
}

/// One finding. What its source does not say is null.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct FindingRow {
    pub case: String,
    pub round: Option<u32>,
    pub reviewer: Option<String>,
    /// The id that labels know it by.
    pub finding: String,
    pub title: Option<String>,
    pub path: Option<String>,
    pub line: Option<u64>,
    pub priority: Option<Priority>,
    pub confidence: Option<Confidence>,
    /// Whether it is real.
    pub label: Option<bool>,
    pub run: Option<String>,
    /// Whether an earlier round of its loop had it.
    pub recurrence: Option<Recurrence>,
    /// Whether it was resolved, outdated, answered as fixed or given a thumbs up.
    pub acted_on: Option<bool>,
    pub body: Option<String>,
}

impl FindingList {
    pub fn new(evaluation: &Evaluation) -> Self {
        let overrides = evaluation.overrides;
        let mut findings = Vec::new();
        findings.par_extend(
            evaluation.reviews().par_iter().flat_map_iter(|it| of_review(it, overrides)),
        );
        findings.par_extend(
            evaluation
                .tables()
                .par_iter()
                .flat_map_iter(|table| of_table(&table.id, &table.case, &table.policy(overrides))),
        );
        let loops = evaluation.loops().read;
        findings.par_extend(loops.par_iter().flat_map_iter(|found| match &found.case.posted {
            Some(posted) => of_table(&found.id, &posted.case, &found.policy(overrides)),
            None => Vec::new(),
        }));

        let posted = evaluation.posted().flat_map(|table| &table.case.reviews);
        let only_counted = loops.iter().filter(|found| found.case.posted.is_none());
        let reviews_not_listed = evaluation.skipped().len()
            + posted.filter(|review| !review.is_whole()).count()
            + only_counted.map(|found| found.case.rounds.len()).sum::<usize>();
        Self { context: Context::of(evaluation), findings, reviews_not_listed }
    }

    /// Whether every review was read in full.
    pub fn is_whole(&self) -> bool {
        self.reviews_not_listed == 0 && self.context.inputs.errors.is_empty()
    }
}

fn of_review(review: &Named<ReviewCase>, overrides: &Settings) -> Vec<FindingRow> {
    let policy = review.policy(overrides);
    let published = review.case.verified.publish(&policy.verification).published;
    let labels = review.case.judge(&published);
    let rows = published.iter().zip(labels).map(|(&id, label)| FindingRow {
        reviewer: review.origin.run.model.clone(),
        label,
        ..FindingRow::new(&review.id, &review.case.finding(id), &policy)
    });
    rows.collect()
}

/// A table holds what a reviewer said, so no threshold is applied to it.
fn of_table(id: &str, table: &TableCase, policy: &Policy) -> Vec<FindingRow> {
    let mut rows: Vec<_> =
        table.findings.iter().map(|it| FindingRow::new(id, it, policy)).collect();
    let is_loop = table.reviews.iter().any(|review| review.round.is_some());
    let recurrences = if is_loop { AcrossRounds::of(table).recurrences } else { Vec::new() };
    for review in &table.reviews {
        for (index, _) in table.findings_of(review) {
            let row = &mut rows[index];
            row.round = review.round;
            row.reviewer.clone_from(&review.reviewer);
            row.run.clone_from(&review.run);
            row.recurrence = recurrences.get(index).copied();
        }
    }
    rows
}

impl FindingRow {
    /// What a review that has just ended publishes, with its prose.
    pub fn of_conclusion(header: &RecordingHeader, conclusion: &Conclusion) -> Vec<Self> {
        let rows = conclusion.publication.published.iter().map(|&id| {
            let written = &conclusion.record.candidates[id.index()];
            let (why, fix) = (written.why.as_str(), written.suggested_fix.as_str());
            let finding = conclusion.verified.candidate(id).into();
            Self {
                body: Some(format!("{why}\n\nFix: {fix}")),
                ..Self::new(&header.case, &finding, &header.policy)
            }
        });
        rows.collect()
    }

    fn new(case: &str, finding: &Finding, policy: &Policy) -> Self {
        let comment = finding.comment.as_deref();
        let text = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
        Self {
            case: case.to_owned(),
            round: None,
            reviewer: None,
            finding: finding.id.clone(),
            title: comment.and_then(|comment| text(&comment.title)),
            path: comment.and_then(|comment| comment.path.clone()),
            line: comment.and_then(|comment| comment.line),
            priority: policy.severity.priority_of(finding.grade_or_unrated()),
            confidence: finding.confidence,
            label: finding.label,
            run: None,
            recurrence: None,
            acted_on: acted_on(finding),
            body: comment.and_then(|comment| text(&comment.body)),
        }
    }
}
