//! Whether several reviewers of one pull request point at the same place.

use std::collections::{BTreeSet, HashMap};

use retrial_corpus::Finding;

use crate::cases::TableCase;

/// Two findings are at the same place if their lines are no further apart than this.
const NEARBY_LINES: u64 = 3;

/// The file and line of each reviewer's findings on one pull request.
#[derive(Default)]
pub(super) struct Places<'a>(HashMap<&'a str, BTreeSet<(&'a str, u64)>>);

impl<'a> Places<'a> {
    pub(super) fn add(&mut self, table: &'a TableCase) {
        for review in table.reviews.iter().filter(|review| review.has_an_answer()) {
            let own = table.findings_of(review).filter_map(|(_, finding)| place(finding));
            self.0.entry(review.reviewer_name()).or_default().extend(own);
        }
    }

    /// Whether another reviewer has a finding nearby. `None` if there is no other reviewer, or the
    /// finding has no place.
    pub(super) fn overlaps(&self, reviewer: &str, finding: &'a Finding) -> Option<bool> {
        let (path, line) = place(finding).filter(|_| self.0.len() > 1)?;
        let first = (path, line.saturating_sub(NEARBY_LINES));
        let last = (path, line.saturating_add(NEARBY_LINES));
        let mut others = self.0.iter().filter(|(other, _)| **other != reviewer);
        Some(others.any(|(_, places)| places.range(first..=last).next().is_some()))
    }
}

fn place(finding: &Finding) -> Option<(&str, u64)> {
    let comment = finding.comment.as_deref()?;
    Some((comment.path.as_deref()?, comment.line?))
}
