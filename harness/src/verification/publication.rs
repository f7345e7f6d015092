//! Which findings reach the pull request.

use std::cmp::Reverse;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use super::{Candidate, EarlierReviews, MergeVerdict, NeutralCause, VerifiedReview, merge_verdict};
use crate::{
    finding::{CandidateId, Confidence, Severity},
    policy::VerificationPolicy,
};

/// The rule that published or withheld a candidate, in the order the rules are tried.
#[derive(Clone, Copy, Debug, Display, EnumString, VariantArray)]
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PublicationReason {
    /// The verifier did not confirm it.
    NotConfirmed,
    /// Its confidence is under the threshold.
    BelowConfidence,
    /// The diff does not change its line.
    InvalidChangedLine,
    /// Another candidate with the same anchor and title was kept: the most severe under the strict
    /// rules, and otherwise the first.
    Duplicate,
    /// Too many findings rank above it.
    FindingCap,
    /// It is published.
    Published,
}

/// The three states that a [`PublicationReason`] leads to.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PublicationState {
    /// It was not confirmed.
    NotApplicable,
    /// It was confirmed but not published.
    Withheld,
    /// It was published.
    Published,
}

impl PublicationReason {
    /// The state that this reason leaves a candidate in.
    pub fn state(self) -> PublicationState {
        match self {
            Self::NotConfirmed => PublicationState::NotApplicable,
            Self::Published => PublicationState::Published,
            _ => PublicationState::Withheld,
        }
    }
}

/// What one policy makes of a verified review.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Publication {
    /// The reason for each candidate, in id order.
    pub reasons: Vec<PublicationReason>,
    /// The published candidates, in rank order.
    pub published: Vec<CandidateId>,
    /// Whether every candidate was decided and none was withheld.
    pub complete: bool,
    /// Whether a published finding is severe enough to request changes.
    pub requests_changes: bool,
    /// Whether the models read all they needed, or `None` if that was not recorded.
    pub is_covered: Option<bool>,
    /// Whether the strict rules apply.
    pub is_strict: bool,
}

impl VerifiedReview {
    /// The candidate with this id.
    pub fn candidate(&self, id: CandidateId) -> &Candidate {
        &self.candidates[id.index()]
    }

    /// Whether the models read all they needed, or `None` if a missing part would decide.
    pub fn is_covered(&self, policy: &VerificationPolicy) -> Option<bool> {
        if policy.strict && self.has_unread_code { Some(false) } else { self.coverage_sufficient }
    }

    /// Whether `verification.incomplete_evidence_min_confidence` applies to this review.
    pub fn has_incomplete_evidence(&self, policy: &VerificationPolicy) -> bool {
        self.is_covered(policy) == Some(false) || self.has_insufficient_candidate()
    }

    /// Applies the publication rules.
    pub fn publish(&self, policy: &VerificationPolicy) -> Publication {
        use PublicationReason::*;
        let incomplete = self.has_incomplete_evidence(policy);
        let reasons = self.candidates.iter().map(|candidate| match candidate {
            c if !c.is_confirmed() => NotConfirmed,
            c if c.confidence < policy.threshold(c.severity, incomplete) => BelowConfidence,
            c if !c.on_changed_line => InvalidChangedLine,
            _ => Published,
        });
        let mut reasons: Vec<_> = reasons.collect();
        self.withhold_duplicates(&mut reasons, policy);

        let mut published: Vec<_> =
            reasons.iter().positions(|&reason| reason == Published).map(CandidateId::at).collect();
        published
            .sort_by_key(|&id| rank(self.candidate(id).severity, self.candidate(id).confidence));
        for capped in published.drain(published.len().min(policy.max_findings as usize)..) {
            reasons[capped.index()] = FindingCap;
        }

        let withholds = reasons.iter().any(|r| r.state() == PublicationState::Withheld);
        let worst = published.first().map(|&id| self.candidate(id).severity);
        Publication {
            complete: self.is_settled() && !withholds,
            requests_changes: worst.is_some_and(|s| policy.request_changes_on.applies_to(s)),
            is_covered: self.is_covered(policy),
            is_strict: policy.strict,
            reasons,
            published,
        }
    }

    /// Leaves one of each set of duplicates published.
    fn withhold_duplicates(&self, reasons: &mut [PublicationReason], policy: &VerificationPolicy) {
        // For each first twin, the one of its set that is kept so far.
        let mut kept: Vec<Option<usize>> = vec![None; self.candidates.len()];
        for (index, candidate) in self.candidates.iter().enumerate() {
            if reasons[index] != PublicationReason::Published {
                continue;
            }
            let rival = kept[candidate.twin.index()].get_or_insert(index);
            if *rival == index {
                continue;
            }
            let is_more_severe = candidate.severity < self.candidates[*rival].severity;
            let loser = match policy.strict && is_more_severe {
                true => std::mem::replace(rival, index),
                false => index,
            };
            reasons[loser] = PublicationReason::Duplicate;
        }
    }

    /// The merge verdict, or `None` if it depends on coverage that was not recorded.
    pub fn conclude(
        &self,
        publication: &Publication,
        history: &EarlierReviews,
    ) -> Option<MergeVerdict> {
        let published = publication.published.iter().map(|&id| self.candidate(id).fingerprint());
        // No doubt about the rest of the review may turn a known bug into a passing check.
        if publication.is_strict
            && let Some(failure) = history.failure_with(published.clone())
        {
            return Some(failure);
        }
        let gap = if !self.is_settled() {
            Some(NeutralCause::UndecidedCandidate)
        } else if publication.is_covered == Some(false) {
            Some(NeutralCause::InsufficientCoverage)
        } else if !publication.complete {
            Some(NeutralCause::WithheldFinding)
        } else if publication.is_strict && !self.unverified.is_empty() {
            Some(NeutralCause::UnverifiedFinding)
        } else {
            publication.is_covered?;
            None
        };
        Some(merge_verdict(gap, published, history))
    }
}

/// The order in which findings keep their place under a cap.
pub fn rank(severity: Severity, confidence: Confidence) -> impl Ord {
    (severity, Reverse(confidence))
}
