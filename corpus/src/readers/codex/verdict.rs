//! The verdict that a grouping table gives a review.

use schemars::JsonSchema;
use serde::Serialize;
use strum::IntoStaticStr;

use crate::{
    model::{Findings, Review, ReviewStatus},
    readers::stated_outcome::StatedOutcome,
};

/// What a grouping table says of a review. Of two, the later in this list is the more cautious.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(IntoStaticStr, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum StatedVerdict {
    /// It found nothing that blocks.
    Clean,
    /// It blocks by an unknown amount.
    Blocking,
    /// It failed, or may have more findings.
    Unknown,
}

impl StatedVerdict {
    /// How a table spells it.
    pub fn word(self) -> &'static str {
        self.into()
    }

    pub(super) fn parse(text: &str) -> Option<Self> {
        let by_own_word = [Self::Clean, Self::Blocking, Self::Unknown]
            .into_iter()
            .find(|verdict| text.eq_ignore_ascii_case(verdict.word()));
        by_own_word.or_else(|| {
            Some(match StatedOutcome::parse(text)? {
                StatedOutcome::Accepted => Self::Clean,
                StatedOutcome::Rejected => Self::Blocking,
                StatedOutcome::Failed => Self::Unknown,
            })
        })
    }

    /// What becomes of `review`, or `None` if what was read stands.
    pub(super) fn applied_to(self, review: &Review, evidence: Evidence) -> Option<Review> {
        match (self, evidence) {
            (Self::Unknown, Evidence::Findings) if review.status == ReviewStatus::Complete => {
                Some(Review { status: ReviewStatus::Partial, ..review.clone() })
            }
            (_, Evidence::Findings) | (Self::Clean, Evidence::Rejection) => None,
            (Self::Unknown, _) => Some(Review::unreadable()),
            (Self::Blocking, _) => Some(Review::complete(Findings::Rejected)),
            (Self::Clean, _) if review.status == ReviewStatus::Complete => Some(review.clone()),
            (Self::Clean, _) => Some(Review::complete(Findings::Accepted)),
        }
    }
}

/// What a review holds against the change.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Evidence {
    #[default]
    Nothing,
    Rejection,
    Findings,
}

impl Evidence {
    pub(super) fn of(review: &Review) -> Self {
        match &review.findings {
            Findings::Listed(findings) if !findings.is_empty() => Self::Findings,
            Findings::Counted(grades) if *grades != Default::default() => Self::Findings,
            Findings::Rejected => Self::Rejection,
            _ => Self::Nothing,
        }
    }
}
