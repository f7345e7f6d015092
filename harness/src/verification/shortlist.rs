//! Which of one phase's findings go to the verifier.

use itertools::Itertools;

use super::publication::rank;
use crate::{diff::ChangedLines, finding::ProposedFinding};

const SHORTLIST_LENGTH: usize = 12;

/// Every distinct finding on a changed line, worst first. Of duplicates, the most severe is kept.
pub fn worst_of_each(findings: &[ProposedFinding], changed: &ChangedLines) -> Vec<ProposedFinding> {
    (findings.iter())
        .filter(|finding| changed.contains(&finding.path, finding.side, finding.line))
        .sorted_by_key(|finding| rank(finding.severity, finding.confidence))
        .unique_by(|finding| finding.identity())
        .cloned()
        .collect()
}

/// Gaston's choice: the best twelve on changed lines. Of duplicates, the first is kept.
pub fn shortlist(findings: &[ProposedFinding], changed: &ChangedLines) -> Vec<ProposedFinding> {
    let firsts = findings.iter().unique_by(|finding| finding.identity()).cloned().collect_vec();
    let mut kept = worst_of_each(&firsts, changed);
    kept.truncate(SHORTLIST_LENGTH);
    kept
}
