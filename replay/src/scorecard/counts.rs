//! What the findings of one reviewer on one pull request add up to.

use derive_more::{Add, AddAssign, Sum};
use retrial_corpus::Finding;

use super::acted_on;
use crate::stats::Clustered;

/// Some findings on one pull request.
#[derive(Clone, Copy, Debug, Default, Add, AddAssign, Sum)]
pub(super) struct CommentCounts {
    pub(super) all: Labelled,
    /// Those that conclusions are drawn from.
    pub(super) basis: Labelled,
    pub(super) acted_on: u64,
    pub(super) with_signals: u64,
    pub(super) with_confidence: u64,
    pub(super) comparable: u64,
    pub(super) overlapping: u64,
}

#[derive(Clone, Copy, Debug, Default, Add, AddAssign, Sum)]
pub(super) struct Labelled {
    pub(super) real: u64,
    pub(super) wrong: u64,
    pub(super) unlabelled: u64,
}

impl CommentCounts {
    pub(super) fn of(finding: &Finding, is_in_basis: bool, overlaps: Option<bool>) -> Self {
        let all = Labelled {
            real: (finding.label == Some(true)).into(),
            wrong: (finding.label == Some(false)).into(),
            unlabelled: finding.label.is_none().into(),
        };
        let acted_on = acted_on(finding);
        Self {
            all,
            basis: if is_in_basis { all } else { Labelled::default() },
            acted_on: (acted_on == Some(true)).into(),
            with_signals: acted_on.is_some().into(),
            with_confidence: finding.confidence.is_some().into(),
            comparable: overlaps.is_some().into(),
            overlapping: (overlaps == Some(true)).into(),
        }
    }
}

impl Labelled {
    pub(super) fn total(self) -> u64 {
        self.real + self.wrong + self.unlabelled
    }

    /// Precision if every unlabelled finding is false.
    pub(super) fn at_worst(pull_requests: &[Self]) -> Clustered {
        clustered(pull_requests, |it| (it.real, it.total()))
    }

    /// Precision if every unlabelled finding is real.
    pub(super) fn at_best(pull_requests: &[Self]) -> Clustered {
        clustered(pull_requests, |it| (it.real + it.unlabelled, it.total()))
    }
}

pub(super) fn clustered<T>(pull_requests: &[T], part: impl Fn(&T) -> (u64, u64)) -> Clustered {
    pull_requests.iter().map(part).collect()
}
