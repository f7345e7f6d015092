//! All that helps to judge one finding.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use retrial_corpus::{
    Body, Case, Comment, Detail, Finding, Inputs, ReadOptions, labels::FindingLabel,
    recording::Recording, stored::sheet::SheetRow,
};
use retrial_harness::{
    diff,
    finding::{CandidateId, finding_key},
};

use crate::{cases::RatedCase, recording};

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

/// What a review's candidate says, which a corpus does not keep.
#[derive(Clone, Default, PartialEq, PartialOrd)]
struct CandidateProse {
    why: String,
    evidence: String,
    suggested_fix: String,
    hunk: Option<String>,
    head: Option<String>,
}

impl FindingCard {
    /// The card of the finding at each position of a case.
    pub(super) fn all(
        findings: &[(RatedCase, usize)],
        inputs: &Inputs,
        options: &ReadOptions,
    ) -> Vec<Self> {
        let reviews = findings.iter().filter(|(case, _)| matches!(case, RatedCase::Review(_)));
        let prose = prose(inputs, options, &reviews.map(|(case, _)| case.name()).collect());
        let card = |&(case, index): &(RatedCase, usize)| {
            let mut finding = case.finding(index);
            let prose = prose.get(&(case.name().to_owned(), finding.key()));
            let comment = finding.comment.take().map(|comment| *comment).unwrap_or_default();
            let own = Some(finding.labels()).filter(|label| label.checked().is_some());
            let label = FindingLabel { model_label: None, ..own.unwrap_or_default() };
            let card =
                Self { case: case.name().to_owned(), finding, comment, label, ..Self::default() };
            card.with_source(case, index, prose.cloned().unwrap_or_default())
        };
        findings.iter().map(card).collect()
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

/// The prose of each candidate of the `wanted` cases, by case and `path:line:title`.
fn prose(
    inputs: &Inputs,
    options: &ReadOptions,
    wanted: &HashSet<&str>,
) -> HashMap<(String, String), CandidateProse> {
    let mut prose = HashMap::new();
    let mut keep = |Case { id, body, .. }| {
        let (record, recording) = match body {
            Body::Review(mut review) => (review.record_mut().map(std::mem::take), None),
            Body::Recording(recording) => {
                let review = recording::replay(&recording, &recording.header.policy).review;
                (review.ok().map(|candidates| candidates.record), Some(recording))
            }
            _ => (None, None),
        };
        for found in record.iter().flat_map(|record| &record.candidates) {
            let patch = recording.as_deref().and_then(|it| patch_of(it, &found.path));
            let texts = CandidateProse {
                why: found.why.as_str().to_owned(),
                evidence: found.evidence.as_str().to_owned(),
                suggested_fix: found.suggested_fix.as_str().to_owned(),
                hunk: patch.and_then(|patch| diff::lines_up_to(patch, found.side, found.line)),
                head: recording.as_ref().map(|recording| recording.header.head.clone()),
            };
            let name = Case::name_of(&id).to_owned();
            let key = (name, finding_key(&found.path, found.line, found.untagged_title()));
            // Several runs may word one finding. Which is shown must not depend on their order.
            let shown: &mut CandidateProse = prose.entry(key).or_default();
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

fn patch_of<'a>(recording: &'a Recording, path: &str) -> Option<&'a str> {
    let files = &recording.header.assignment.change.files;
    files.iter().find(|file| file.path == path)?.patch.as_deref()
}
