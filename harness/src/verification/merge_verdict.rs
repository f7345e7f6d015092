//! The check that a review leaves on its pull request.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;
use strum::Display;

use super::Candidate;
use crate::finding::Fingerprint;

/// What a review says about merging.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "conclusion", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum MergeVerdict {
    /// Nothing is open.
    Success,
    /// The review cannot say. Under the strict rules, no finding is open then.
    Neutral {
        /// Why not.
        cause: NeutralCause,
    },
    /// Findings are open.
    Failure {
        /// How many, by fingerprint.
        open_findings: usize,
    },
}

/// Why a review cannot say. Where several hold, the first is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NeutralCause {
    /// A candidate is insufficient, or a verdict names no candidate.
    UndecidedCandidate,
    /// The models did not read all they needed.
    InsufficientCoverage,
    /// A confirmed finding was not published.
    WithheldFinding,
    /// A finding never reached the verifier.
    UnverifiedFinding,
    /// Earlier review threads could not be loaded.
    ThreadsUnavailable,
    /// Nothing is published, but an earlier review of the same commits had findings.
    ContradictsEarlierReview,
}

/// What earlier reviews of the pull request left behind. The default is a first review.
#[derive(Clone, Debug, Default)]
pub struct EarlierReviews {
    /// Findings that are still open.
    pub outstanding: Vec<Fingerprint>,
    /// Findings that a person has resolved. Raising one again does not reopen it.
    pub resolved: Vec<Fingerprint>,
    /// Whether earlier threads could not be loaded.
    pub threads_unavailable: bool,
    /// Whether an earlier review of the same base and head had findings.
    pub same_commits_had_findings: bool,
}

impl EarlierReviews {
    /// Whether an earlier review left this finding open.
    pub fn has_open(&self, found: &Candidate) -> bool {
        !self.outstanding.is_empty() && self.outstanding.contains(&found.fingerprint())
    }

    /// The failure that `published` and the findings that are still open make, if there are any.
    pub(super) fn failure_with(
        &self,
        published: impl IntoIterator<Item = Fingerprint>,
    ) -> Option<MergeVerdict> {
        let unresolved = published.into_iter().filter(|found| !self.resolved.contains(found));
        let open: BTreeSet<_> = unresolved.chain(self.outstanding.iter().copied()).collect();
        (!open.is_empty()).then_some(MergeVerdict::Failure { open_findings: open.len() })
    }
}

/// The verdict for these published findings. `gap` is what keeps the review from being whole.
pub fn merge_verdict(
    gap: Option<NeutralCause>,
    published: impl IntoIterator<Item = Fingerprint>,
    history: &EarlierReviews,
) -> MergeVerdict {
    if let Some(cause) = gap {
        return MergeVerdict::Neutral { cause };
    }
    let mut published = published.into_iter().peekable();
    if history.threads_unavailable {
        return MergeVerdict::Neutral { cause: NeutralCause::ThreadsUnavailable };
    }
    if published.peek().is_none() && history.same_commits_had_findings {
        return MergeVerdict::Neutral { cause: NeutralCause::ContradictsEarlierReview };
    }
    history.failure_with(published).unwrap_or(MergeVerdict::Success)
}
