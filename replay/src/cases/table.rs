//! A review that lists its findings, such as one pull request's rows of a table.

use itertools::Itertools;
use retrial_corpus::{
    Finding,
    labels::{FindingLabel, Labels},
};
use retrial_harness::{
    finding::{Confidence, Severity},
    policy::{Key, Settings, VerificationPolicy},
    verification::rank,
};

use super::{
    Basis, Named, PostedReview, Tally, case_labels::false_by_omission, known_bugs::Credits,
};

/// Findings without verdicts or evidence, so that only a policy's thresholds and cap apply to them.
#[derive(Clone, Debug)]
pub struct TableCase {
    /// The name that labels know it by.
    pub name: String,
    /// The rows.
    pub findings: Vec<Finding>,
    /// The reviews that posted them, if the source tells reviews apart.
    pub reviews: Vec<PostedReview>,
    /// The rows that were drawn at random for labelling, in order, with the labels that say so.
    drawn: Vec<(usize, FindingLabel)>,
    /// The bugs that the labels know of and that no true row stands for.
    bugs_without_row: u32,
    /// How many of those could be true rows under ids that the label sheet lacks.
    maybe_renamed: u32,
    /// Whether labels from outside the table know of a bug in this case.
    pub has_listed_bugs: bool,
    pub(crate) credits: Credits,
}

impl TableCase {
    pub(super) fn new(
        name: &str,
        mut findings: Vec<Finding>,
        credits: Credits,
        labels: &Labels,
        complete: bool,
    ) -> Result<Self, String> {
        let judged = labels.findings(name);
        let mut drawn = Vec::new();
        let judged_true =
            judged.into_iter().flatten().filter(|(_, label)| label.real == Some(true));
        let mut judged_true = judged_true.count();
        let mut true_in_both = 0;
        for (index, finding) in findings.iter_mut().enumerate() {
            if let Some(label) = judged.and_then(|judged| judged.get(&finding.id)) {
                let joined = finding.labels().joined(*label).ok_or_else(|| {
                    let id = &finding.id;
                    format!("finding {id} has one label here and the opposite in the labels; correct one of them")
                })?;
                finding.set_labels(joined);
                // A row that overrules the sheet leaves no bug of the sheet's unaccounted for.
                true_in_both += u64::from(label.real == Some(true) && joined.real == Some(true));
                judged_true -= usize::from(label.real == Some(true) && joined.real != Some(true));
                drawn.extend((label.sampled || label.draw.is_some()).then_some((index, *label)));
            }
        }
        if complete {
            let filled = findings.iter().filter(|finding| finding.label.is_some());
            let omitted = false_by_omission(filled.map(|finding| finding.labelled_by));
            let unlabelled = findings.iter_mut().filter(|finding| finding.label.is_none());
            unlabelled.for_each(|finding| finding.set_labels(omitted));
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
            drawn,
            bugs_without_row,
            maybe_renamed,
            has_listed_bugs,
            credits,
        })
    }

    /// The bugs of a case that has `known` bugs and `true_findings`. A row may have no path or line
    /// to match a known bug by, so each true one is taken to be another of them.
    pub(super) fn bugs_among(known: u64, true_findings: u64) -> u64 {
        known.max(true_findings)
    }

    /// The labels of row `index`, with how it was drawn.
    pub fn label(&self, index: usize) -> FindingLabel {
        let own = self.findings[index].labels();
        let drawn = self.drawn.binary_search_by_key(&index, |&(row, _)| row);
        drawn.map_or(own, |at| {
            let FindingLabel { sampled, draw, .. } = self.drawn[at].1;
            FindingLabel { sampled, draw, ..own }
        })
    }

    /// `policy` as it applies to tables. What a reviewer said has no cap unless the user sets one.
    pub fn policy(policy: &VerificationPolicy, sets_cap: bool) -> VerificationPolicy {
        let max_findings = if sets_cap { policy.max_findings } else { u32::MAX };
        VerificationPolicy { max_findings, ..policy.clone() }
    }

    /// The rows that `policy` publishes.
    pub fn published<'a>(
        &'a self,
        policy: &'a VerificationPolicy,
    ) -> impl Iterator<Item = &'a Finding> {
        self.published_positions(policy).map(|index| &self.findings[index])
    }

    pub fn published_positions(&self, policy: &VerificationPolicy) -> impl Iterator<Item = usize> {
        let capped = self.over_the_cap(policy);
        (0..self.findings.len()).filter(move |index| {
            Self::passes(&self.findings[*index], policy) && capped.binary_search(index).is_err()
        })
    }

    /// Whether the cap could withhold a row.
    pub fn may_reach_cap(&self, policy: &VerificationPolicy) -> bool {
        self.findings.len() > policy.max_findings as usize
    }

    /// The rows that pass their threshold but rank too low in their review, in order.
    fn over_the_cap(&self, policy: &VerificationPolicy) -> Vec<usize> {
        if !self.may_reach_cap(policy) {
            return Vec::new();
        }
        let rank_of = |&index: &usize| {
            let row = &self.findings[index];
            let confidence = row.confidence.unwrap_or(Confidence::clamped(1.0));
            (rank(row.severity().unwrap_or(Severity::Low), confidence), &row.id)
        };
        let whole = self.reviews.is_empty().then_some(0..self.findings.len());
        let reviews = self.reviews.iter().filter_map(|review| review.findings.clone()).chain(whole);
        let over = reviews.flat_map(|rows| {
            let passing = rows.filter(|&index| Self::passes(&self.findings[index], policy));
            passing.sorted_by_key(rank_of).skip(policy.max_findings as usize)
        });
        over.sorted_unstable().collect()
    }

    /// Whether this row passes its threshold. No threshold withholds one that has no confidence.
    pub fn passes(row: &Finding, policy: &VerificationPolicy) -> bool {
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
        self.published(policy).map(|row| Tally::of_row(basis.real(row.labels()))).sum()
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

impl Named<TableCase> {
    /// The thresholds and the cap that apply to it under `overrides`.
    pub fn verification(&self, overrides: &Settings) -> VerificationPolicy {
        TableCase::policy(&self.policy(overrides).verification, overrides.sets(Key::MaxFindings))
    }
}

fn true_rows(findings: &[Finding]) -> usize {
    findings.iter().filter(|row| row.label == Some(true)).count()
}
