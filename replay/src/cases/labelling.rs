//! How the labels fit the cases that were read, and which of them are about nothing there.

use std::collections::{BTreeMap, HashSet};

use retrial_corpus::{
    Body, Case, Note, Review, SourceNote,
    baseline::{Baseline, CaseKind},
    ids,
    labels::{Labels, Respelled, Targets},
    stored::baseline::{BugOrder, labels_fingerprint},
};

use super::CaseLabels;
use crate::recording;

/// The name of a case, and the ids of its findings.
pub(super) type Target = (String, Vec<String>);

/// Picks out the cases that some labels could be about, however they spell them.
pub(super) struct TargetFinder {
    /// The loose ids of the labelled cases.
    labelled: HashSet<String>,
    /// Whether single findings are labelled. If not, there is no need to list them.
    lists_findings: bool,
}

impl TargetFinder {
    pub(super) fn new(labels: &Labels) -> Self {
        Self {
            labelled: labels.cases().map(ids::loose).collect(),
            lists_findings: labels.judgements().next().is_some(),
        }
    }

    /// The case as a target, if a label could be about it.
    pub(super) fn target(&self, case: &Case) -> Option<Target> {
        let may_be_labelled = !self.labelled.is_empty()
            && (case.body.kind() == CaseKind::Review
                || case.body.reviews().iter().any(Review::has_details))
            && self.labelled.contains(&ids::loose(case.name()));
        may_be_labelled.then(|| (case.name().to_owned(), self.finding_ids(case)))
    }

    fn finding_ids(&self, case: &Case) -> Vec<String> {
        match &case.body {
            _ if !self.lists_findings => Vec::new(),
            Body::Recording(recording) => {
                let policy = case.origin.policy();
                let review = recording::replay(recording, &policy).review;
                review.map(|candidates| candidates.finding_ids()).unwrap_or_default()
            }
            body => body.reviews().iter().flat_map(Review::finding_ids).collect(),
        }
    }
}

/// How the labels fit the cases that were read.
#[derive(Clone, Debug, Default)]
pub struct LabelFit {
    /// The cases and findings that the labels could be about.
    pub targets: Targets,
    /// The labels of each case that the inputs lack.
    pub absent_cases: BTreeMap<String, CaseLabels>,
    /// Names every labelled case that the inputs lack.
    pub note_on_absent_cases: Option<Note>,
    /// Names every other label that matches nothing, or that may have gone astray.
    pub other_notes: Vec<Note>,
}

impl LabelFit {
    pub(super) fn new(written: &Labels, respelled: Option<&Respelled>, targets: Targets) -> Self {
        let labels = respelled.map_or(written, |respelled| &respelled.labels);
        let cases = labels.unmatched_cases(&targets);
        let absent_cases = cases.iter().filter_map(|case| {
            Some((case.written.clone(), CaseLabels::without_findings(&case.written, labels)?))
        });
        let note_on_absent_cases = (!cases.is_empty())
            .then(|| note(SourceNote::LabelsWithoutCase { cases: texts(&cases) }));
        Self {
            absent_cases: absent_cases.collect(),
            note_on_absent_cases,
            other_notes: other_notes(labels, respelled, &targets),
            targets,
        }
    }
}

fn other_notes(labels: &Labels, respelled: Option<&Respelled>, targets: &Targets) -> Vec<Note> {
    let mut notes = Vec::new();
    notes.extend(SourceNote::on_labels(labels.judgements().map(|(.., label)| label)));
    let unmatched = labels.unmatched_findings(targets);
    if !unmatched.is_empty() {
        let findings = unmatched.iter().map(|(case, ids)| (case.to_string(), texts(ids)));
        notes.push(SourceNote::LabelsWithoutFinding { findings: findings.collect() });
    }
    if let Some(Respelled { cases, findings, .. }) = respelled {
        notes.push(SourceNote::LabelsRespelled {
            cases: cases.iter().cloned().collect(),
            findings: findings.iter().cloned().collect(),
        });
    }
    let overshadowed = labels.overshadowed_cases(targets);
    if !overshadowed.is_empty() {
        notes.push(SourceNote::CasesOvershadowed { cases: texts(&overshadowed) });
    }
    notes.into_iter().map(note).collect()
}

fn note(message: SourceNote) -> Note {
    Note { file: "labels".into(), message }
}

fn texts(items: &[impl ToString]) -> Vec<String> {
    items.iter().map(ToString::to_string).collect()
}

/// A hash of all that decides how cases are scored.
#[derive(Clone, Debug)]
pub struct LabelsFingerprint<'a> {
    /// The hash to store, or `None` if there are no labels.
    pub hash: Option<String>,
    /// The hashes of a run in which labels went only to ids that are spelt as theirs. The second
    /// has known bugs in the order of their files, as baselines of 0.1.0 do.
    as_written: [Option<String>; 2],
    /// The hash of a run in which some went to another spelling, which none did in 0.1.0.
    respelled: Option<String>,
    labels: &'a Labels,
    has_respelled_findings: bool,
}

impl<'a> LabelsFingerprint<'a> {
    /// `labels` are as written. `complete` is whether a finding that no label covers is false.
    pub fn new(labels: &'a Labels, respelled: Option<&Respelled>, complete: bool) -> Self {
        let in_file_order = labels_fingerprint(labels, BugOrder::AsInFiles, complete);
        let plain = labels_fingerprint(labels, BugOrder::ById, complete);
        let marked = plain.as_ref().map(|hash| format!("{hash}-respelled"));
        Self {
            hash: if respelled.is_some() { marked.clone() } else { plain.clone() },
            as_written: [plain, in_file_order],
            respelled: marked,
            labels,
            has_respelled_findings: respelled.is_some_and(|it| !it.findings.is_empty()),
        }
    }

    /// Whether `baseline` was scored with the same labels, and with all of them.
    pub fn matches(&self, baseline: &Baseline) -> bool {
        baseline.labels == self.respelled
            || self.as_written.contains(&baseline.labels) && !self.needs_respelling_for(baseline)
    }

    /// A baseline has only hashes of its findings, so the run has to speak for their spelling.
    fn needs_respelling_for(&self, baseline: &Baseline) -> bool {
        let reviews = baseline.entries.iter().filter(|entry| entry.kind == CaseKind::Review);
        let names = reviews.map(|entry| (Case::name_of(&entry.id).to_owned(), Vec::new()));
        let targets = Targets::new(names.collect());
        self.has_respelled_findings || !matches!(self.labels.respelled(&targets), Ok(None))
    }
}
