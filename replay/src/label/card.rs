//! All that helps to judge one finding.

use itertools::Itertools;
use rayon::prelude::*;
use retrial_corpus::{
    Comment, Finding, Inputs, ReadOptions, labels::FindingLabel, stored::sheet::SheetRow,
};
use retrial_harness::finding::CandidateId;

use super::prose::{CandidateProse, ProseByFinding};
use crate::cases::{Evaluation, RatedCase};

/// The columns of a sheet that help to judge a row.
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

#[derive(Clone, Debug, Default)]
pub struct FindingCard {
    pub case: String,
    /// The finding, without its comment.
    pub finding: Finding,
    pub comment: Comment,
    /// What a sheet says of it, which is never a model's label.
    pub label: FindingLabel,
    /// False if a person's label or a known bug settles it.
    pub needs_label: bool,
    pub reviewer: Option<String>,
    pub pull_request: Option<String>,
    /// The commit that was reviewed.
    pub head: Option<String>,
    /// What the verifier made of it.
    pub state: Option<String>,
    pub known_bugs: Vec<String>,
    pub evidence: String,
    pub suggested_fix: String,
}

/// The code that a finding is about.
#[derive(Clone, Debug)]
pub enum Code {
    /// The end of a diff hunk, whose last line is the finding's.
    Hunk(String),
    /// Numbered lines of its file. If they are not as they were reviewed, they may have moved.
    Lines { lines: Vec<(u64, String)>, is_as_reviewed: bool },
}

impl Code {
    /// `None` if `file` has no such line.
    pub fn around(file: &str, line: u64, is_as_reviewed: bool) -> Option<Self> {
        const REACH: u64 = 7;
        let near = (1..).zip(file.lines()).filter(|(number, _)| line.abs_diff(*number) <= REACH);
        let lines = near.map(|(number, text)| (number, text.to_owned())).collect_vec();
        let has_line = lines.iter().any(|&(number, _)| number == line);
        has_line.then_some(Self::Lines { lines, is_as_reviewed })
    }
}

impl FindingCard {
    /// The card of the finding at each position of a case.
    pub(super) fn all(
        findings: &[(RatedCase, usize)],
        evaluation: &Evaluation,
        inputs: &Inputs,
        options: &ReadOptions,
    ) -> Vec<Self> {
        let reviews = findings.iter().filter(|(case, _)| matches!(case, RatedCase::Review(_)));
        let wanted = reviews.map(|(case, _)| case.name()).collect();
        let prose = ProseByFinding::of(&wanted, evaluation, inputs, options);
        let card = |&(case, index): &(RatedCase, usize)| {
            let mut finding = case.finding(index);
            let prose = prose.get(case.name(), finding.key());
            let comment = finding.comment.take().map(|comment| *comment).unwrap_or_default();
            let own = Some(finding.labels()).filter(|label| label.checked().is_some());
            let label = FindingLabel { model_label: None, ..own.unwrap_or_default() };
            let card =
                Self { case: case.name().to_owned(), finding, comment, label, ..Self::default() };
            card.with_source(case, index, prose.cloned().unwrap_or_default())
        };
        findings.par_iter().map(card).collect()
    }

    fn with_source(self, case: RatedCase, index: usize, prose: CandidateProse) -> Self {
        match case {
            RatedCase::Review(review) => {
                let id = CandidateId::at(index);
                Self {
                    comment: Comment { body: prose.why, hunk: prose.hunk, ..self.comment },
                    reviewer: review.origin.run.model.clone(),
                    pull_request: review.case.pull_request.clone(),
                    head: prose.head,
                    state: Some(review.case.verified.candidate(id).reason.state().to_string()),
                    known_bugs: review.case.bugs_described(id).sorted().map_into().collect(),
                    evidence: prose.evidence,
                    suggested_fix: prose.suggested_fix,
                    ..self
                }
            }
            RatedCase::Table { table, .. } => {
                let review = table.case.review_of(index);
                Self {
                    reviewer: review.and_then(|review| review.reviewer.clone()),
                    head: review.and_then(|review| review.head.clone()),
                    ..self
                }
            }
        }
    }

    /// Its row, with a cell for each column of [`CONTEXT`].
    pub fn sheet_row(&self) -> SheetRow {
        let context: [String; CONTEXT.len()] = [
            self.finding.confidence.iter().join(""),
            self.finding.severity().iter().join(""),
            self.state.iter().join(""),
            self.known_bugs.join(" "),
            self.pull_request.iter().join(""),
            self.comment.path.iter().join(""),
            self.comment.line.iter().join(""),
            self.comment.title.clone(),
            self.comment.body.clone(),
            self.evidence.clone(),
            self.suggested_fix.clone(),
            self.reviewer.iter().join(""),
        ];
        let finding = self.finding.id.clone();
        SheetRow { case: self.case.clone(), finding, label: self.label, context: context.into() }
    }
}
