//! One review under one policy.

use std::collections::HashMap;

use itertools::{Itertools, izip};
use retrial_corpus::RecordedFate;
use retrial_harness::{
    finding::{CandidateId, Confidence, Severity, Side, finding_key},
    policy::VerificationPolicy,
    verification::{GapKind, MergeVerdict, Publication, PublicationReason, VerificationReason},
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::cases::{Basis, Named, ReviewCase, ReviewNote, ReviewTotals, SelfReport};

/// What happens to one review.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ReviewRow {
    /// The case.
    pub id: String,
    /// Each candidate, in id order.
    pub fates: Vec<CandidateOutcome>,
    /// The published candidates, in rank order.
    pub published: Vec<CandidateId>,
    /// Whether every candidate was decided and none was withheld.
    pub complete: bool,
    /// The check it leaves, or null if that depends on coverage that was not recorded.
    pub merge_verdict: Option<MergeVerdict>,
    /// Whether it requests changes.
    pub requests_changes: bool,
    /// How many findings it published at the time, if that was recorded.
    pub previously_published: Option<usize>,
    /// How it differs from its recorded outcome, if it does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed: Option<Box<ReviewChange>>,
    /// Whether candidates were taken to be on changed lines for want of a diff.
    pub anchors_assumed: bool,
    /// Published findings that share a ledger entry with an earlier one: same file and title.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fingerprint_collisions: Vec<CandidateId>,
    /// Published findings that an earlier head of the pull request left open.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub repeats: Vec<CandidateId>,
    /// What a whole review said of itself, and what it left out.
    #[serde(flatten)]
    pub account: Option<Box<SelfReport>>,
    /// What a whole review lost without failing, and doubts about its recording.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<String>")]
    pub notes: Vec<ReviewNote>,
    /// What it adds to the totals.
    #[serde(skip)]
    pub totals: ReviewTotals,
    /// Whether Gaston's own replay would list it.
    #[serde(skip)]
    pub in_gaston_replay: bool,
}

/// What happens to one candidate.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CandidateOutcome {
    /// Its id.
    pub candidate: CandidateId,
    /// The evidence rule that decided it.
    pub verification: VerificationReason,
    /// The publication rule that decided it.
    pub publication: PublicationReason,
    /// The file.
    pub path: String,
    /// The line.
    pub line: u64,
    /// Its side.
    pub side: Side,
    /// How bad it is.
    pub severity: Severity,
    /// The verifier's confidence if it is confirmed, else discovery's.
    pub confidence: Confidence,
    /// The title.
    pub title: String,
    /// The kind of fact that the verifier lacked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gap: Option<GapKind>,
    /// The candidate that was kept in place of this duplicate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duplicate_of: Option<CandidateId>,
}

/// How a review differs from its recorded outcome.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct ReviewChange {
    /// Findings that are published now and were not, as `path:line:title`.
    pub gained: Vec<String>,
    /// Findings that were published and are not now.
    pub lost: Vec<String>,
    /// Candidates that another rule decided at the time, with those rules.
    pub fates: Vec<(CandidateId, RecordedFate)>,
}

impl CandidateOutcome {
    /// `path:line:title`.
    pub fn key(&self) -> String {
        finding_key(&self.path, self.line, &self.title)
    }
}

impl ReviewRow {
    /// Applies `policy`.
    pub fn new(review: &Named<ReviewCase>, policy: &VerificationPolicy) -> Self {
        let case = &review.case;
        let publication = case.verified.publish(policy);
        let fates = fates(case, &publication);
        let totals = case.totals(&publication, Basis::All);
        let published =
            || publication.published.iter().map(|&id| (id, case.verified.candidate(id)));
        // Hashing is skipped in the usual case, where no two published findings share a file.
        let may_collide =
            publication.published.len() > 1 && !published().map(|(_, c)| &c.path).all_unique();
        let collisions =
            published().filter(|_| may_collide).duplicates_by(|(_, c)| c.fingerprint());
        Self {
            id: review.id.clone(),
            complete: publication.complete,
            merge_verdict: case.merge_verdict(&publication),
            requests_changes: publication.requests_changes,
            previously_published: case.recorded.published.as_ref().map(Vec::len),
            changed: Some(change(case, &fates, &publication))
                .filter(|c| *c != ReviewChange::default())
                .map(Box::new),
            anchors_assumed: case.anchors_assumed,
            fingerprint_collisions: collisions.map(|(id, _)| id).collect(),
            repeats: published()
                .filter(|(_, c)| case.history.has_open(c))
                .map(|(id, _)| id)
                .collect(),
            account: case.account.clone(),
            notes: case.notes.clone(),
            in_gaston_replay: case.has_verifier,
            fates,
            totals,
            published: publication.published,
        }
    }
}

fn fates(case: &ReviewCase, publication: &Publication) -> Vec<CandidateOutcome> {
    let candidates = &case.verified.candidates;
    let kept_twin = |twin: CandidateId| {
        let mut rivals = candidates.iter().zip(&publication.reasons);
        let kept =
            rivals.position(|(c, &reason)| c.twin == twin && reason > PublicationReason::Duplicate);
        kept.map(CandidateId::at)
    };
    let fates =
        izip!(0.., candidates, &publication.reasons).map(|(index, c, &reason)| CandidateOutcome {
            candidate: CandidateId::at(index),
            verification: c.reason,
            publication: reason,
            path: c.path.clone(),
            line: c.line,
            side: c.side,
            severity: c.severity,
            confidence: c.confidence,
            title: c.title.clone(),
            gap: c.gap,
            duplicate_of: (reason == PublicationReason::Duplicate)
                .then(|| kept_twin(c.twin))
                .flatten(),
        });
    fates.collect()
}

fn change(
    case: &ReviewCase,
    fates: &[CandidateOutcome],
    publication: &Publication,
) -> ReviewChange {
    let mut change = ReviewChange::default();
    if let Some(before) = &case.recorded.published {
        let after = publication.published.iter().map(|id| fates[id.index()].key()).collect_vec();
        if *before != after {
            change.gained = without(&after, before);
            change.lost = without(before, &after);
        }
    }
    for (now, &then) in fates.iter().zip(case.recorded.fates.iter().flatten()) {
        if (now.verification, now.publication) != (then.verification, then.publication) {
            change.fates.push((now.candidate, then));
        }
    }
    change
}

/// `keys` less one occurrence for each of `others`.
fn without(keys: &[String], others: &[String]) -> Vec<String> {
    let mut spare: HashMap<_, _> = others.iter().counts();
    let is_extra =
        |key: &&String| spare.get_mut(*key).filter(|n| **n > 0).map(|n| *n -= 1).is_none();
    keys.iter().filter(is_extra).cloned().collect()
}
