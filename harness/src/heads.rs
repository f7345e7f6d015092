//! The reviews of one pull request's successive heads.
//!
//! Replay joins recordings with this, and live delivery must use it too, so that a pull request's
//! recordings replay to the verdicts that were posted.

use crate::{
    convergence::{RatedFinding, Round},
    finding::Grade,
    ledger::{Ledger, PublishedFinding},
    policy::Policy,
    review::doubts,
    verification::{EarlierReviews, VerifiedReview},
};

/// What the heads that have been reviewed leave to the next. The default has seen no head.
#[derive(Clone, Debug, Default)]
pub struct ReviewedHeads {
    ledger: Ledger,
}

impl ReviewedHeads {
    /// What the merge verdict of the next head must take into account.
    pub fn history(&self) -> EarlierReviews {
        let open = self.ledger.outstanding(&[]);
        let outstanding = open.iter().map(|entry| entry.fingerprint).collect();
        EarlierReviews { outstanding, ..EarlierReviews::default() }
    }

    /// Adds the review that counts for `head`, and returns it as a round of the loop, with the
    /// confidences of that round's findings.
    pub fn add(
        &mut self,
        head: &str,
        review: &VerifiedReview,
        policy: &Policy,
    ) -> (Round, Vec<RatedFinding>) {
        let publication = review.publish(&policy.verification);
        let published = publication.published.iter().map(|&id| review.candidate(id));
        self.ledger = self.ledger.after(head, &[], published.clone().map(PublishedFinding::from));
        let rated = published.map(|found| RatedFinding {
            grade: Grade::from(found.severity),
            confidence: found.confidence,
        });
        let rated: Vec<_> = rated.collect();
        let round = Round::Findings(rated.iter().map(|found| found.grade).collect());
        let is_settled = doubts(review, &publication, policy).is_empty();
        (if is_settled { round } else { round.unsettled() }, rated)
    }
}

/// Which of the runs on one head counts: the first that gave a review.
///
/// Reviewing an unchanged head until it comes out clean must not erase what was found.
pub fn counted_review<T>(runs: impl IntoIterator<Item = Option<T>>) -> Option<T> {
    runs.into_iter().flatten().next()
}
