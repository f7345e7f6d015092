//! What the labels say about a review and each of its candidates.

use retrial_corpus::labels::{FindingLabel, Labeller, Labels};

/// What the labels say about one case.
#[derive(Clone, Debug, Default)]
pub struct CaseLabels {
    /// The ids of its known bugs, if a label corpus covers it.
    pub known_bugs: Option<Vec<String>>,
    /// Who listed them.
    pub bugs_by: Labeller,
    /// One entry per candidate.
    pub candidates: Vec<CandidateLabels>,
    /// Findings labelled true that this run does not have.
    pub true_elsewhere: u64,
    /// The label of a finding that no other covers. It is false if the labels are complete.
    pub of_the_rest: FindingLabel,
}

/// What the labels say about one candidate.
#[derive(Clone, Debug, Default)]
pub struct CandidateLabels {
    /// What was said of this very finding.
    pub label: FindingLabel,
    /// The known bugs that it describes.
    pub bugs: Vec<usize>,
}

impl CaseLabels {
    /// The labels of a case before any finding has been matched to them.
    pub(super) fn without_findings(name: &str, labels: &Labels) -> Option<Self> {
        let known = labels.bugs(name);
        let judged = labels.findings(name);
        let judged_true =
            judged.into_iter().flatten().filter(|(_, label)| label.real == Some(true));
        (known.is_some() || judged.is_some()).then(|| Self {
            known_bugs: known.map(|known| known.bugs.iter().map(|bug| bug.id.clone()).collect()),
            bugs_by: known.map(|known| known.by).unwrap_or_default(),
            true_elsewhere: judged_true.count() as u64,
            ..Self::default()
        })
    }

    /// The labelled bugs that do not depend on what this run found.
    pub fn bugs_apart_from_findings(&self) -> u64 {
        self.known_bugs.as_ref().map_or(0, Vec::len) as u64 + self.true_elsewhere
    }
}

impl CandidateLabels {
    /// Whether the finding is real without being any known bug, and so is a bug of its own.
    pub fn is_own_bug(&self) -> bool {
        self.label.real == Some(true) && self.bugs.is_empty()
    }
}

/// The label of a finding that matches a known bug.
pub(super) fn listed_by(by: Labeller) -> FindingLabel {
    FindingLabel { real: Some(true), by, ..FindingLabel::default() }
}

/// The label of a finding that the `labellers` of its case left out. It is a model's if any is one.
pub(super) fn false_by_omission(labellers: impl IntoIterator<Item = Labeller>) -> FindingLabel {
    let by = labellers.into_iter().min_by_key(|&by| (by != Labeller::Model, by));
    FindingLabel { real: Some(false), by: by.unwrap_or_default(), ..FindingLabel::default() }
}
