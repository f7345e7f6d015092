//! A review that lists its findings, such as one pull request's rows of a table.

use retrial_corpus::{Finding, labels::Labels};
use retrial_harness::{finding::Confidence, policy::VerificationPolicy};

use super::{Basis, PostedReview, Tally};

/// Findings without verdicts or evidence, so that only the thresholds of a policy apply to them.
#[derive(Clone, Debug)]
pub struct TableCase {
    /// The name that labels know it by.
    pub name: String,
    /// The rows.
    pub findings: Vec<Finding>,
    /// The reviews that posted them, if the source tells reviews apart.
    pub reviews: Vec<PostedReview>,
    /// The rows that were drawn at random for labelling, in order.
    sampled: Vec<usize>,
    /// The bugs that the labels know of and that no true row stands for.
    bugs_without_row: u32,
    /// How many of those could be true rows under ids that the label sheet lacks.
    maybe_renamed: u32,
    /// Whether labels from outside the table know of a bug in this case.
    pub has_listed_bugs: bool,
}

impl TableCase {
    pub(super) fn new(
        name: &str,
        mut findings: Vec<Finding>,
        labels: &Labels,
        complete: bool,
    ) -> Result<Self, String> {
        let judged = labels.findings(name);
        let mut sampled = Vec::new();
        let judged_true =
            judged.into_iter().flatten().filter(|(_, label)| label.real == Some(true));
        let judged_true = judged_true.count();
        let mut true_in_both = 0;
        for (index, finding) in findings.iter_mut().enumerate() {
            if let Some(label) = judged.and_then(|judged| judged.get(&finding.id)) {
                match (finding.label, label.real) {
                    (Some(own), Some(other)) if own != other => {
                        let id = &finding.id;
                        return Err(format!(
                            "finding {id} is {own} here but {other} in the labels; correct one of them"
                        ));
                    }
                    (None, Some(_)) => {
                        finding.label = label.real;
                        finding.labelled_by = label.by;
                    }
                    _ => {}
                }
                true_in_both += u64::from(label.real == Some(true));
                sampled.extend(label.sampled.then_some(index));
            }
            finding.label = finding.label.or(complete.then_some(false));
        }
        let known = labels.bugs(name).map_or(0, |known| known.bugs.len());
        let with_row = true_rows(&findings) as u64;
        let only_in_sheet = (judged_true as u64).saturating_sub(true_in_both);
        let maybe_renamed = only_in_sheet.min(with_row - true_in_both) as u32;
        let bugs = Self::bugs_among(known as u64, with_row + only_in_sheet);
        let bugs_without_row = (bugs - with_row) as u32;
        let has_listed_bugs = judged_true + known > 0;
        Ok(Self {
            name: name.to_owned(),
            reviews: Vec::new(),
            findings,
            sampled,
            bugs_without_row,
            maybe_renamed,
            has_listed_bugs,
        })
    }

    /// The rows at `positions`, which ascend, as if nothing else were known of the case.
    pub(super) fn only(&self, positions: impl Iterator<Item = usize>) -> Self {
        let positions: Vec<_> = positions.collect();
        let findings = positions
            .iter()
            .map(|&index| Finding { comment: None, ..self.findings[index].clone() });
        Self {
            name: self.name.clone(),
            findings: findings.collect(),
            reviews: Vec::new(),
            sampled: (0..positions.len()).filter(|&at| self.is_sampled(positions[at])).collect(),
            bugs_without_row: 0,
            maybe_renamed: 0,
            has_listed_bugs: false,
        }
    }

    /// The bugs of a case that has `known` bugs and `true_findings`. A row has no path or line to
    /// match a known bug by, so each true one is taken to be another of them.
    pub(super) fn bugs_among(known: u64, true_findings: u64) -> u64 {
        known.max(true_findings)
    }

    /// Whether row `index` was drawn at random for labelling.
    pub fn is_sampled(&self, index: usize) -> bool {
        self.sampled.binary_search(&index).is_ok()
    }

    /// The rows that `basis` counts.
    pub fn rows(&self, basis: Basis) -> impl Iterator<Item = &Finding> {
        let counted = move |(index, _): &(usize, _)| basis.includes(self.is_sampled(*index));
        self.findings.iter().enumerate().filter(counted).map(|(_, finding)| finding)
    }

    /// The rows that `policy` publishes.
    pub fn published<'a>(
        &'a self,
        policy: &'a VerificationPolicy,
        basis: Basis,
    ) -> impl Iterator<Item = &'a Finding> {
        self.rows(basis).filter(|row| Self::publishes(row, policy))
    }

    /// Whether `policy` publishes this row. No threshold withholds one that has no confidence.
    pub fn publishes(row: &Finding, policy: &VerificationPolicy) -> bool {
        let threshold = Self::own_threshold(row, policy).unwrap_or(policy.min_confidence);
        row.confidence.is_none_or(|confidence| confidence >= threshold)
    }

    /// The threshold that replaces `min_confidence` for this row.
    pub fn own_threshold(row: &Finding, policy: &VerificationPolicy) -> Option<Confidence> {
        policy.min_confidence_by_severity.get(&row.severity()?).copied()
    }

    /// The rows that a threshold applies to, with their positions and confidences.
    pub fn rated_rows(&self) -> impl Iterator<Item = (usize, &Finding, Confidence)> {
        self.findings
            .iter()
            .enumerate()
            .filter_map(|(index, row)| Some((index, row, row.confidence?)))
    }

    /// Counts the published rows by label.
    pub fn tally(&self, policy: &VerificationPolicy, basis: Basis) -> Tally {
        self.published(policy, basis).map(|row| Tally::of(row.label, row.label == Some(true))).sum()
    }

    /// Every labelled bug of this case, whether or not it has a row.
    pub fn bugs(&self) -> u64 {
        true_rows(&self.findings) as u64 + u64::from(self.bugs_without_row)
    }

    /// How many of the bugs that have no row could be among the `published` ones, under other ids.
    pub fn maybe_reworded(&self, published: Tally) -> u64 {
        let renamed = published.tp.min(self.maybe_renamed.into());
        (published.unlabelled + renamed).min(self.bugs_without_row.into())
    }
}

fn true_rows(findings: &[Finding]) -> usize {
    findings.iter().filter(|row| row.label == Some(true)).count()
}
