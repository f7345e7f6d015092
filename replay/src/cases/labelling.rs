//! How the labels fit the cases that were read, and which of them are about nothing there.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use retrial_corpus::{
    Note, ids,
    labels::{Labels, Targets},
};
use retrial_harness::{scoring::BugLabel, sha256_hex, verification::VerifiedReview};

use super::{CaseLabels, Subject};
use crate::recording;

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

    /// Whether a label could be about the case with this name.
    pub(super) fn may_be_labelled(&self, name: &str) -> bool {
        !self.labelled.is_empty() && self.labelled.contains(&ids::loose(name))
    }

    /// The ids that labels know the findings of `subject` by.
    pub(super) fn findings_of(&self, subject: &Subject) -> Vec<String> {
        let keys = |review: &VerifiedReview| {
            review.candidates.iter().map(|candidate| candidate.content_key()).collect()
        };
        match subject {
            _ if !self.lists_findings => Vec::new(),
            Subject::Review(review) => keys(&review.case.verified),
            Subject::Table(table) => table.case.findings.iter().map(|row| row.id.clone()).collect(),
            Subject::Recording(recorded) => {
                let result =
                    recording::replay(&recorded.case.recording, &recorded.recorded_policy());
                result.review.map(|review| keys(&review.record.verify())).unwrap_or_default()
            }
            _ => Vec::new(),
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
    /// `labels` already have the spelling of `targets`, wherever that is beyond doubt.
    pub(super) fn new(labels: &Labels, targets: Targets) -> Self {
        let cases = labels.unmatched_cases(&targets);
        let absent_cases = cases.iter().filter_map(|case| {
            Some((case.written.clone(), CaseLabels::without_findings(&case.written, labels)?))
        });
        let findings = labels.unmatched_findings(&targets);
        let findings =
            findings.iter().map(|(case, ids)| format!("{} in {case}", ids.iter().format(", ")));
        let other_notes = [
            note("these match no finding of their case", findings.format("; ").to_string()),
            note(
                "these cases have no label, and a case with almost the same id has; \
                 check that a spreadsheet has not merged them",
                labels.overshadowed_cases(&targets).join(", "),
            ),
        ];
        Self {
            absent_cases: absent_cases.collect(),
            note_on_absent_cases: note(
                "these match no case in the inputs",
                cases.iter().join(", "),
            ),
            other_notes: other_notes.into_iter().flatten().collect(),
            targets,
        }
    }
}

fn note(fault: &str, ids: String) -> Option<Note> {
    (!ids.is_empty()).then(|| Note { file: "labels".into(), message: format!("{fault}: {ids}") })
}

/// A hash of all that decides how cases are scored.
#[derive(Clone, Debug, Default)]
pub struct LabelsFingerprint {
    /// The hash, or `None` if there are no labels.
    pub hash: Option<String>,
    /// The hash with known bugs in the order of their files, which baselines of 0.1.0 hold.
    in_file_order: Option<String>,
}

impl LabelsFingerprint {
    /// `complete` is whether a finding that no label covers is false.
    pub fn new(labels: &Labels, complete: bool) -> Self {
        let judged = labels.judgements();
        let judged = judged.filter_map(|(case, key, label)| Some((case, key, label.real?)));
        let judged = judged.collect_vec();
        let hash = |bugs: &BTreeMap<&str, Vec<&BugLabel>>| {
            let json =
                serde_json::to_vec(&(bugs, &judged, complete)).expect("labels are plain data");
            (!bugs.is_empty() || !judged.is_empty()).then(|| sha256_hex(json)[..16].to_owned())
        };
        let mut bugs: BTreeMap<_, _> = labels
            .cases()
            .filter_map(|case| Some((case, labels.bugs(case)?.bugs.iter().collect_vec())))
            .collect();
        let in_file_order = hash(&bugs);
        for of_case in bugs.values_mut() {
            of_case.sort_by(|a, b| ids::natural(&a.id, &b.id));
        }
        Self { hash: hash(&bugs), in_file_order }
    }

    /// Whether a baseline with this hash was scored with the same labels.
    pub fn matches(&self, stored: &Option<String>) -> bool {
        *stored == self.hash || *stored == self.in_file_order
    }
}
