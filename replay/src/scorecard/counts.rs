//! What the findings of one reviewer on one pull request add up to.

use derive_more::{Add, AddAssign, Sum};
use retrial_corpus::Finding;

use crate::{
    cases::{Tally, acted_on},
    stats::Clustered,
};

/// Some findings on one pull request.
#[derive(Clone, Copy, Debug, Default, Add, AddAssign, Sum)]
pub(super) struct CommentCounts {
    /// By anyone's labels.
    pub(super) all: Tally,
    pub(super) acted_on: u64,
    pub(super) with_signals: u64,
    pub(super) with_confidence: u64,
    pub(super) comparable: u64,
    pub(super) overlapping: u64,
}

impl CommentCounts {
    pub(super) fn of(finding: &Finding, overlaps: Option<bool>) -> Self {
        let acted_on = acted_on(finding);
        Self {
            all: Tally::of_row(finding.label),
            acted_on: (acted_on == Some(true)).into(),
            with_signals: acted_on.is_some().into(),
            with_confidence: finding.confidence.is_some().into(),
            comparable: overlaps.is_some().into(),
            overlapping: (overlaps == Some(true)).into(),
        }
    }
}

pub(super) fn clustered<T>(pull_requests: &[T], part: impl Fn(&T) -> (u64, u64)) -> Clustered {
    pull_requests.iter().map(part).collect()
}
