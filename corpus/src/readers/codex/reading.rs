//! What one review says.

use retrial_harness::finding::Grade;

use crate::model::{Findings, Review, RoundNote};

pub(super) const FAILED: &str =
    "it says that the review failed, is unfinished or had nothing to read";
pub(super) const PARTIAL: &str = "it says that the review failed or is unfinished";

/// What one review says.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Reading {
    /// Its findings. If there are none, it says so in a fixed form.
    Findings(Vec<Grade>),
    /// The findings that could be counted, and why there may be more.
    Unsettled(Vec<Grade>, &'static str),
    /// A verdict against the patch, without findings.
    Rejected,
    /// Prose that approves, or says that nothing was found.
    InferredClean,
    /// Why nothing is known.
    Unreadable(&'static str),
}

impl Reading {
    pub(super) fn review(&self) -> Review {
        let counted = |grades: &[Grade]| Findings::Counted(grades.iter().copied().collect());
        match self {
            Self::Findings(grades) => Review::complete(counted(grades)),
            Self::Unsettled(grades, _) => Review::partial(counted(grades)),
            Self::Rejected => Review::complete(Findings::Rejected),
            Self::InferredClean => Review::complete(counted(&[])),
            Self::Unreadable(_) => Review::unreadable(),
        }
    }

    pub(super) fn note(&self) -> Option<RoundNote> {
        match *self {
            Self::Findings(_) => None,
            Self::Unsettled(_, reason) => Some(RoundNote::MayHaveMoreFindings { reason }),
            Self::Rejected => Some(RoundNote::RejectedWithoutFindings),
            Self::InferredClean => Some(RoundNote::InferredToBeClean),
            Self::Unreadable(reason) => Some(RoundNote::Unreadable { reason }),
        }
    }

    pub(super) fn certainty(&self) -> u8 {
        match self {
            Self::Findings(_) => 3,
            Self::Unsettled(..) | Self::Rejected => 2,
            Self::InferredClean => 1,
            Self::Unreadable(_) => 0,
        }
    }
}
