//! The reviews of one pull request's successive heads.
//!
//! Replay joins recordings with this, and live delivery uses it too, so that a pull request's
//! recordings replay to the verdicts that were posted.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    convergence::{RatedFinding, Round},
    finding::{Fingerprint, Grade},
    ledger::{Ledger, PublishedFinding},
    policy::Policy,
    review::doubts,
    verification::{EarlierReviews, VerifiedReview},
};

/// What the heads that have been reviewed leave to the next. The default has seen no head.
#[derive(Clone, Debug, Default)]
pub struct ReviewedHeads {
    ledger: Ledger,
    /// The heads whose reviews the ledger has had.
    heads: BTreeSet<String>,
}

/// What a pull request held when a review was delivered to it. No recording could tell this.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EarlierFindings {
    /// Those that were open, with the head that first had each.
    pub open: BTreeMap<Fingerprint, String>,
    /// Those that a person had resolved.
    pub resolved: Vec<Fingerprint>,
    /// Those that had no thread to resolve, and that this review closed by not finding them.
    pub lapsed: Vec<Fingerprint>,
    /// Whether some of them could not be loaded.
    pub is_incomplete: bool,
}

impl ReviewedHeads {
    /// What the merge verdict of the next head must take into account.
    pub fn history(&self) -> EarlierReviews {
        let open = self.ledger.outstanding(&[]);
        let outstanding = open.iter().map(|entry| entry.fingerprint).collect();
        EarlierReviews { outstanding, ..EarlierReviews::default() }
    }

    /// The history that a delivered review was judged with. Its findings then join the ledger.
    ///
    /// Where the review of an earlier head is at hand it decides what was open, so that another
    /// policy can change that. Live delivery has none at hand.
    pub fn deliver(
        &mut self,
        head: &str,
        earlier: &EarlierFindings,
        published: Vec<PublishedFinding>,
    ) -> EarlierReviews {
        self.ledger.findings.retain(|entry| !earlier.lapsed.contains(&entry.fingerprint));
        let mut history = self.history();
        history.outstanding.retain(|found| !earlier.resolved.contains(found));
        let of_other_heads = earlier.open.iter().filter(|(_, head)| !self.heads.contains(*head));
        history.outstanding.extend(of_other_heads.map(|(&fingerprint, _)| fingerprint));
        history.resolved.clone_from(&earlier.resolved);
        history.threads_unavailable = earlier.is_incomplete;
        self.ledger = self.ledger.after(head, &[], published);
        self.heads.insert(head.into());
        history
    }

    /// Adds the reviews that count for `head`, and returns them as a round of the loop, with the
    /// confidences of that round's findings.
    pub fn add(
        &mut self,
        head: &str,
        reviews: &[(&VerifiedReview, Policy)],
    ) -> (Round, Vec<RatedFinding>) {
        let mut published = Vec::new();
        let mut is_settled = false;
        for (review, policy) in reviews {
            let publication = review.publish(&policy.verification);
            let own = publication.published.iter().map(|&id| review.candidate(id));
            add_to_round(&mut published, own, |found| found.fingerprint());
            is_settled |= doubts(review, &publication, policy).is_empty();
        }
        self.ledger =
            self.ledger.after(head, &[], published.iter().copied().map(PublishedFinding::from));
        let rated = published.iter().map(|found| RatedFinding {
            grade: Grade::from(found.severity),
            confidence: found.confidence,
        });
        let rated: Vec<_> = rated.collect();
        let round = Round::Findings(rated.iter().map(|found| found.grade).collect());
        (if is_settled { round } else { round.unsettled() }, rated)
    }
}

/// Adds to a head's `round` what one more review of it found anew.
pub fn add_to_round<T>(
    round: &mut Vec<T>,
    found: impl Iterator<Item = T>,
    fingerprint: impl Fn(&T) -> Fingerprint,
) {
    let known: BTreeSet<_> = round.iter().map(&fingerprint).collect();
    round.extend(found.filter(|it| !known.contains(&fingerprint(it))));
}

/// Which of the runs on one head count: the first that gave a review, and any that was delivered.
///
/// Reviewing an unchanged head until it comes out clean must not erase what was found.
pub fn counted_reviews<T>(runs: impl IntoIterator<Item = (Option<T>, bool)>) -> Vec<T> {
    let reviews =
        runs.into_iter().filter_map(|(review, is_delivered)| Some((review?, is_delivered)));
    let counted =
        reviews.enumerate().filter(|(position, (_, is_delivered))| *position == 0 || *is_delivered);
    counted.map(|(_, (review, _))| review).collect()
}
