//! What keeps a review that publishes nothing blocking from being a clean round.

use std::fmt;

use crate::{
    finding::{Priority, Severity},
    policy::Policy,
    verification::{
        Candidate, Judgement, Publication, PublicationReason, PublicationState, UnverifiedFinding,
        VerifiedReview,
    },
};

/// A reason not to take a review for clean.
#[derive(Debug)]
pub enum ReviewDoubt<'a> {
    /// The verifier neither confirmed nor refuted this candidate.
    Undecided(&'a Candidate),
    /// It gave a verdict on something that is no candidate.
    StrayVerdict,
    /// This confirmed finding would block, but this rule withholds it.
    Withheld(&'a Candidate, PublicationReason),
    /// This finding would block, but no verifier saw it.
    Unverified(&'a UnverifiedFinding),
    /// The models did not read all that they needed to.
    InsufficientCoverage,
    /// What they read was not recorded.
    UnknownCoverage,
}

/// Every doubt about a review. With any, the review can block a loop but never be a clean round.
pub fn doubts<'a>(
    verified: &'a VerifiedReview,
    publication: &Publication,
    policy: &Policy,
) -> Vec<ReviewDoubt<'a>> {
    let is_undecided = |c: &&Candidate| c.reason.state() == Judgement::Insufficient;
    let mut doubts: Vec<_> =
        verified.candidates.iter().filter(is_undecided).map(ReviewDoubt::Undecided).collect();
    match publication.is_covered {
        Some(true) => {}
        Some(false) => doubts.push(ReviewDoubt::InsufficientCoverage),
        None => doubts.push(ReviewDoubt::UnknownCoverage),
    }
    if !publication.is_strict {
        return doubts;
    }

    let would_block = |severity| policy.convergence.blocking.contains(priority(severity, policy));
    for (candidate, &reason) in verified.candidates.iter().zip(&publication.reasons) {
        if reason.state() == PublicationState::Withheld && would_block(candidate.severity) {
            doubts.push(ReviewDoubt::Withheld(candidate, reason));
        }
    }
    let unverified = verified.unverified.iter().filter(|finding| would_block(finding.severity));
    doubts.extend(unverified.map(ReviewDoubt::Unverified));
    doubts.extend((verified.stray_verdicts > 0).then_some(ReviewDoubt::StrayVerdict));
    doubts
}

/// The priority that a loop gives a finding of this severity.
pub(super) fn priority(severity: Severity, policy: &Policy) -> Priority {
    policy.severity.priority(severity.into()).unwrap_or(Priority::P0)
}

impl fmt::Display for ReviewDoubt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = |Candidate { severity, path, line, title, .. }: &Candidate| {
            format!("the {severity} finding at {path}:{line} ({title})")
        };
        match self {
            Self::Undecided(candidate) => {
                write!(f, "the verifier left {} undecided", named(candidate))
            }
            Self::StrayVerdict => {
                f.write_str("the verifier gave a verdict that names no candidate")
            }
            Self::Withheld(candidate, PublicationReason::BelowConfidence) => write!(
                f,
                "{} was confirmed at {}, which is under the threshold; fix it, or lower \
                 verification.min_confidence to publish it",
                named(candidate),
                candidate.confidence
            ),
            Self::Withheld(candidate, reason) => {
                write!(f, "{} was confirmed, but withheld by the rule {reason}", named(candidate))
            }
            Self::Unverified(finding) => finding.fmt(f),
            Self::InsufficientCoverage => f.write_str("not all of the change was reviewed"),
            Self::UnknownCoverage => f.write_str("what discovery read was not recorded"),
        }
    }
}
