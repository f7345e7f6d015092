//! Which findings reach the pull request.

use std::cmp::Reverse;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use super::{Candidate, History, MergeVerdict, NeutralCause, VerifiedReview, merge_verdict};
use crate::{
    diff::ChangedLines,
    finding::{CandidateId, Confidence, Finding, Severity},
    ledger::Fingerprint,
    policy::VerificationPolicy,
};

const SHORTLIST_LENGTH: usize = 12;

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
    /// An earlier candidate has the same anchor and title.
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
}

impl VerifiedReview {
    /// The candidate with this id.
    pub fn candidate(&self, id: CandidateId) -> &Candidate {
        &self.candidates[id.index()]
    }

    /// Whether `verification.incomplete_evidence_min_confidence` applies to this review.
    pub fn has_incomplete_evidence(&self) -> bool {
        self.coverage_sufficient == Some(false) || self.has_insufficient_candidate()
    }

    /// Applies the publication rules.
    pub fn publish(&self, policy: &VerificationPolicy) -> Publication {
        use PublicationReason::*;
        let incomplete = self.has_incomplete_evidence();
        let mut seen = vec![false; self.candidates.len()];
        let reasons = self.candidates.iter().map(|candidate| match candidate {
            c if !c.is_confirmed() => NotConfirmed,
            c if c.confidence < policy.threshold(c.severity, incomplete) => BelowConfidence,
            c if !c.on_changed_line => InvalidChangedLine,
            c if std::mem::replace(&mut seen[c.twin.index()], true) => Duplicate,
            _ => Published,
        });
        let mut reasons: Vec<_> = reasons.collect();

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
            reasons,
            published,
        }
    }

    /// The merge verdict, or `None` if it depends on coverage that was not recorded.
    pub fn conclude(&self, publication: &Publication, history: &History) -> Option<MergeVerdict> {
        let gap = if !self.is_settled() {
            Some(NeutralCause::UndecidedCandidate)
        } else if self.coverage_sufficient == Some(false) {
            Some(NeutralCause::InsufficientCoverage)
        } else if !publication.complete {
            Some(NeutralCause::WithheldFinding)
        } else {
            self.coverage_sufficient?;
            None
        };
        let published = publication.published.iter().map(|&id| self.candidate(id));
        Some(merge_verdict(gap, published.map(|c| Fingerprint::of(&c.path, &c.title)), history))
    }
}

/// One lane's findings that go to the verifier: on changed lines, distinct, and the best twelve.
pub fn shortlist(findings: Vec<Finding>, changed: &ChangedLines) -> Vec<Finding> {
    findings
        .into_iter()
        .filter(|f| changed.contains(&f.path, f.side, f.line))
        .unique_by(|f| (f.path.clone(), f.side, f.line, f.title.to_lowercase()))
        .sorted_by_key(|f| rank(f.severity, f.confidence))
        .take(SHORTLIST_LENGTH)
        .collect()
}

fn rank(severity: Severity, confidence: Confidence) -> impl Ord {
    (severity, Reverse(confidence))
}
