//! How the labels fit the cases that were read, and which of them are about nothing there.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use retrial_corpus::{
    Case, Note,
    baseline::{Baseline, Kind},
    ids,
    labels::{Labels, Respelled, Targets},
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
    pub(super) fn new(written: &Labels, respelled: Option<&Respelled>, targets: Targets) -> Self {
        let labels = respelled.map_or(written, |respelled| &respelled.labels);
        let cases = labels.unmatched_cases(&targets);
        let absent_cases = cases.iter().filter_map(|case| {
            Some((case.written.clone(), CaseLabels::without_findings(&case.written, labels)?))
        });
        let findings = labels.unmatched_findings(&targets);
        let findings =
            findings.iter().map(|(case, ids)| format!("{} in {case}", ids.iter().format(", ")));
        let other_notes = [
            note(
                "these match no finding of their case, and the true ones count as missed",
                findings.format("; ").to_string(),
            ),
            respelled.and_then(note_on_spellings),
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

fn note_on_spellings(respelled: &Respelled) -> Option<Note> {
    const SHOWN: usize = 10;
    let cases = respelled.cases.iter().map(|[from, to]| format!("case {from} to {to}"));
    let findings = respelled.findings.iter().map(|[from, to]| format!("finding {from} to {to}"));
    let mut changes = cases.chain(findings).collect_vec();
    if changes.len() > SHOWN {
        let more = changes.split_off(SHOWN).len();
        changes.push(format!("and {more} more"));
    }
    note("these were matched to another spelling", changes.join(", "))
}

fn note(fault: &str, ids: String) -> Option<Note> {
    (!ids.is_empty()).then(|| Note { file: "labels".into(), message: format!("{fault}: {ids}") })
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
        let plain = hash(&bugs);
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
        let reviews = baseline.entries.iter().filter(|entry| entry.kind == Kind::Review);
        let names = reviews.map(|entry| (Case::name_of(&entry.id).to_owned(), Vec::new()));
        let targets = Targets::new(names.collect());
        self.has_respelled_findings || !matches!(self.labels.respelled(&targets), Ok(None))
    }
}
