//! One pull request's rows of a findings table.

use retrial_corpus::{RatedFinding, labels::Labels};
use retrial_harness::{finding::Confidence, policy::VerificationPolicy};

use super::{Basis, Tally};

/// Findings with only a confidence, a label and perhaps a severity.
///
/// They have no anchors or titles, so only the thresholds of a policy apply to them.
#[derive(Clone, Debug)]
pub struct TableCase {
    /// The name that labels know it by.
    pub name: String,
    /// The rows.
    pub findings: Vec<RatedFinding>,
    /// The rows that were drawn at random for labelling, in order.
    sampled: Vec<usize>,
}

impl TableCase {
    pub(super) fn new(
        name: String,
        mut findings: Vec<RatedFinding>,
        labels: &Labels,
        complete: bool,
    ) -> Result<Self, String> {
        let (judged, mut sampled) = (labels.findings(&name), Vec::new());
        for (index, finding) in findings.iter_mut().enumerate() {
            if let Some(label) = judged.and_then(|judged| judged.get(&finding.id)) {
                match (finding.label, label.real) {
                    (Some(own), Some(other)) if own != other => {
                        let id = &finding.id;
                        return Err(format!(
                            "finding {id} is {own} here but {other} in the labels; correct one of them"
                        ));
                    }
                    (None, Some(_)) => (finding.label, finding.by) = (label.real, label.by),
                    _ => {}
                }
                sampled.extend(label.sampled.then_some(index));
            }
            finding.label = finding.label.or(complete.then_some(false));
        }
        Ok(Self { name, findings, sampled })
    }

    /// Whether row `index` was drawn at random for labelling.
    pub fn is_sampled(&self, index: usize) -> bool {
        self.sampled.binary_search(&index).is_ok()
    }

    /// The rows that `basis` counts.
    pub fn rows(&self, basis: Basis) -> impl Iterator<Item = &RatedFinding> {
        let counted = move |(index, _): &(usize, _)| basis.includes(self.is_sampled(*index));
        self.findings.iter().enumerate().filter(counted).map(|(_, finding)| finding)
    }

    /// The rows that `policy` publishes.
    pub fn published<'a>(
        &'a self,
        policy: &'a VerificationPolicy,
        basis: Basis,
    ) -> impl Iterator<Item = &'a RatedFinding> {
        self.rows(basis).filter(|row| Self::publishes(row, policy))
    }

    /// Whether `policy` publishes this row.
    pub fn publishes(row: &RatedFinding, policy: &VerificationPolicy) -> bool {
        row.confidence >= Self::own_threshold(row, policy).unwrap_or(policy.min_confidence)
    }

    /// The threshold that replaces `min_confidence` for this row.
    pub fn own_threshold(row: &RatedFinding, policy: &VerificationPolicy) -> Option<Confidence> {
        policy.min_confidence_by_severity.get(&row.severity?).copied()
    }

    /// Counts the published rows by label.
    pub fn tally(&self, policy: &VerificationPolicy, basis: Basis) -> Tally {
        self.published(policy, basis).map(|row| Tally::of(row.label, row.label == Some(true))).sum()
    }

    /// The rows labelled true.
    pub fn bugs(&self) -> u64 {
        self.findings.iter().filter(|row| row.label == Some(true)).count() as u64
    }
}
