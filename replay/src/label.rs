//! Which findings are worth labelling next: the choice behind `retrial label`.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use retrial_corpus::{
    Body, Case, Detail, Inputs, ReadOptions, labels::FindingLabel, stored::sheet::SheetRow,
};
use retrial_harness::{
    finding::{CandidateId, Confidence, finding_key},
    policy::Policy,
};

use crate::{
    calibrate::{CalibrationOptions, ConfidenceReport, ThresholdAdvice},
    cases::{Basis, Evaluation, Named, PullRequests, RatedCase, RatedRow, ReviewCase, TableCase},
    recording,
};

/// The columns that help to judge a row, in the order of [`FindingsToLabel::rows`].
pub const CONTEXT: [&str; 12] = [
    "confidence",
    "severity",
    "state",
    "known_bug",
    "pull_request",
    "path",
    "line",
    "title",
    "body",
    "evidence",
    "suggested_fix",
    "reviewer",
];

/// Findings to label, in the order to label them.
pub struct FindingsToLabel<'a> {
    findings: Vec<(RatedCase<'a>, usize)>,
    sampled: bool,
    /// The findings that they were chosen from.
    pub out_of: usize,
}

impl<'a> FindingsToLabel<'a> {
    /// The first `limit` unlabelled findings, by how much they could change the recommendation.
    ///
    /// The sequence of tests stops at one threshold, and only findings that it publishes can get
    /// it past there. Those come first, nearest first, then those that a looser threshold would
    /// add, then the candidates that no threshold publishes and only the funnel counts. What other
    /// reviewers posted follows in a random order, since each counts as much as any other.
    pub fn by_influence(
        evaluation: &'a Evaluation,
        policy: &Policy,
        options: &CalibrationOptions,
        limit: usize,
    ) -> Self {
        let pull_requests = PullRequests::new(evaluation);
        let report =
            ConfidenceReport::new(&pull_requests, &policy.verification, Basis::All, options);
        let frontier = match report.advice {
            ThresholdAdvice::Recommended { loosest_certified, .. } => {
                loosest_certified.get() - 0.01
            }
            ThresholdAdvice::NotEnoughEvidence { at, .. }
            | ThresholdAdvice::OutOfReach { at, .. } => at.get(),
            _ => report.sequence_starts_at.map_or(0.0, Confidence::get),
        };
        let mut open = Vec::new();
        pull_requests
            .each_row(|_, case, row| open.extend(row.real.is_none().then_some((case, row))));
        let distance =
            |confidence: Confidence| ((confidence.get() - frontier) * 1e6).round() as i64;
        open.sort_by_key(|(_, row)| (distance(row.confidence) < 0, distance(row.confidence).abs()));

        let unconfirmed = evaluation.reviews().iter().flat_map(|review| {
            let is_open = |&index: &usize| {
                let candidate = &review.case.verified.candidates[index];
                !candidate.is_confirmed()
                    && review.case.judge_alone(CandidateId::at(index)).is_none()
            };
            (0..review.case.verified.candidates.len())
                .filter(is_open)
                .map(move |i| (RatedCase::Review(review), i))
        });
        let mut posted =
            PullRequests::of_tables(evaluation.posted(), evaluation).shuffled_rows(options.seed);
        posted.retain(|(_, row)| row.real.is_none());
        let position = |(case, row): (RatedCase<'a>, RatedRow)| (case, row.index);
        let own = open.into_iter().map(position).chain(unconfirmed);
        let all = distinct(own.chain(posted.into_iter().map(position)));
        Self { out_of: all.len(), findings: all.into_iter().take(limit).collect(), sampled: false }
    }

    /// A seeded random sample of the findings that some threshold would publish.
    /// Labelled ones can be drawn too, since leaving them out would bias the sample.
    pub fn at_random(evaluation: &'a Evaluation, size: usize, seed: u64) -> Self {
        let mut all = PullRequests::new(evaluation).shuffled_rows(seed);
        if all.is_empty() {
            all = PullRequests::of_tables(evaluation.posted(), evaluation).shuffled_rows(seed);
        }
        let findings = all.iter().take(size).map(|&(case, row)| (case, row.index)).collect();
        Self { findings, sampled: true, out_of: all.len() }
    }

    /// The sheet's rows. The inputs are read once more for the prose of their cases alone.
    pub fn rows(&self, inputs: &Inputs, options: &ReadOptions) -> Vec<SheetRow> {
        let reviews = self.findings.iter().filter_map(|(case, _)| match case {
            RatedCase::Review(review) => Some(review.case.name.as_str()),
            RatedCase::Table(_) => None,
        });
        let prose = prose(inputs, options, &reviews.collect());
        let rows = self.findings.iter().map(|&(case, index)| {
            let finding = case.finding(index);
            let context = match case {
                RatedCase::Review(review) => {
                    let prose = prose.get(&(case.name().to_owned(), finding.key()));
                    review_context(
                        review,
                        CandidateId::at(index),
                        prose.cloned().unwrap_or_default(),
                    )
                }
                RatedCase::Table(table) => table_context(&table.case, index),
            };
            let label = FindingLabel {
                real: finding.label,
                by: finding.labelled_by,
                sampled: self.sampled,
                ..FindingLabel::default()
            };
            SheetRow { case: case.name().to_owned(), finding: finding.id, label, context }
        });
        rows.collect()
    }
}

/// Why, evidence and fix for each finding of the `wanted` cases, by case and `path:line:title`.
fn prose(
    inputs: &Inputs,
    options: &ReadOptions,
    wanted: &HashSet<&str>,
) -> HashMap<(String, String), [String; 3]> {
    let mut prose = HashMap::new();
    let mut keep = |Case { id, body, .. }| {
        let record = match body {
            Body::Review(mut review) => review.record_mut().map(std::mem::take),
            Body::Recording(recording) => {
                let review = recording::replay(&recording, &recording.header.policy).review;
                review.ok().map(|candidates| candidates.record)
            }
            _ => None,
        };
        for found in record.iter().flat_map(|record| &record.candidates) {
            let texts = [&found.why, &found.evidence, &found.suggested_fix]
                .map(|text| text.as_str().to_owned());
            let name = Case::name_of(&id).to_owned();
            let key = (name, finding_key(&found.path, found.line, found.untagged_title()));
            // Several runs may word one finding. Which is shown must not depend on their order.
            let shown: &mut [String; 3] = prose.entry(key).or_default();
            if texts > *shown {
                *shown = texts;
            }
        }
    };
    if !wanted.is_empty() {
        let options = ReadOptions { detail: Detail::Prose, ..options.clone() };
        let is_wanted = |case: &Case| wanted.contains(case.name());
        inputs.stream(&options, &|_| {}, &mut |cases| {
            cases.into_iter().filter(is_wanted).for_each(&mut keep)
        });
    }
    prose
}

/// One label serves a finding in every run that has it.
fn distinct<'a>(
    findings: impl Iterator<Item = (RatedCase<'a>, usize)>,
) -> Vec<(RatedCase<'a>, usize)> {
    findings.unique_by(|&(case, index)| case.label_key(index)).collect()
}

fn review_context(review: &Named<ReviewCase>, id: CandidateId, prose: [String; 3]) -> Vec<String> {
    let case = &review.case;

    let found = case.verified.candidate(id);
    let facts = [
        found.confidence.to_string(),
        found.severity.to_string(),
        found.reason.state().to_string(),
        case.bugs_described(id).sorted().join(" "),
        case.pull_request.clone().unwrap_or_default(),
        found.path.clone(),
        found.line.to_string(),
        found.title.clone(),
    ];
    let reviewer = review.origin.run.model.clone().unwrap_or_default();
    facts.into_iter().chain(prose).chain([reviewer]).collect()
}

fn table_context(table: &TableCase, index: usize) -> Vec<String> {
    let finding = &table.findings[index];
    let comment = finding.comment.as_deref().cloned().unwrap_or_default();
    let reviewer = table.review_of(index).and_then(|review| review.reviewer.clone());
    let cell = |column: &&str| match *column {
        "confidence" => finding.confidence.iter().join(""),
        "severity" => finding.severity().iter().join(""),
        "path" => comment.path.iter().join(""),
        "line" => comment.line.iter().join(""),
        "title" => comment.title.clone(),
        "body" => comment.body.clone(),
        "reviewer" => reviewer.iter().join(""),
        _ => String::new(),
    };
    CONTEXT.iter().map(cell).collect()
}
