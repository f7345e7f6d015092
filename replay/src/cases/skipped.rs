//! A review of which no finding is known.

use retrial_corpus::{Usage, baseline::CaseStatus};

use super::CaseLabels;

/// A case that cannot be replayed. Its known bugs still count as missed.
#[derive(Clone, Debug)]
pub struct SkippedCase {
    /// Why not, for a person.
    pub reason: String,
    /// Whether it failed, ran out of budget, diverged or was never replayable.
    pub status: CaseStatus,
    pub pull_request: Option<String>,
    pub usage: Usage,
    pub labels: Option<CaseLabels>,
}

impl SkippedCase {
    /// Whether the review itself failed, so that it is known to have published nothing.
    pub fn has_failed(&self) -> bool {
        !self.status.is_unknown()
    }
}
