//! What to post of a review, given what its pull request holds already.

mod wording;

use std::collections::BTreeSet;

use itertools::Itertools;
use retrial_corpus::posted_history::{PostedHistory, PostedRound, RoundFinding};
use retrial_harness::{
    finding::{CandidateId, Fingerprint, Severity},
    heads::{EarlierFindings, ReviewedHeads},
    ledger::{LedgerEntry, LedgerStatus, PublishedFinding, Thread},
    policy::Policy,
    review::doubts,
    verification::{MergeVerdict, NeutralCause},
};

pub use self::wording::{CheckText, Wording};
use crate::recording::Conclusion;

/// What is ours on a pull request.
#[derive(Clone, Debug, Default)]
pub struct OwnPosts {
    pub history: PostedHistory,
    /// Whether there is a summary whose history cannot be read.
    pub is_history_damaged: bool,
    /// `None` if they could not be loaded.
    pub threads: Option<Vec<OwnThread>>,
    /// The findings that a review of ours has an inline comment for, or had.
    pub placed: BTreeSet<Fingerprint>,
    /// Those that are in the body of a review, and so have no thread.
    pub unplaced: BTreeSet<Fingerprint>,
}

#[derive(Clone, Debug)]
pub struct OwnThread {
    pub thread: Thread,
    /// Whether it is known that someone other than the pull request's author resolved it.
    pub is_resolved_by_other: bool,
}

/// One review of one head, or why there is none.
#[derive(Clone, Copy)]
pub struct ReviewToDeliver<'a> {
    pub head: &'a str,
    /// Milliseconds since 1970.
    pub started_at: u64,
    pub cost_usd: f64,
    pub conclusion: Result<&'a Conclusion, &'a str>,
    pub policy: &'a Policy,
    /// Whether the author may resolve a finding that blocks.
    pub author_may_resolve: bool,
}

/// What the verdict check says.
#[derive(Clone, Debug, PartialEq)]
pub enum DeliveredVerdict {
    Pass,
    /// Findings are open.
    Fail,
    /// None is open, but the review cannot say that there is none. Without a cause, coverage is unknown.
    Doubt(Option<NeutralCause>),
    NoReview(String),
}

/// A finding that has no comment yet.
#[derive(Clone, Debug)]
pub struct NewComment {
    pub finding: PublishedFinding,
    /// Its candidate in this review. There is none if it is an earlier one whose thread was deleted.
    pub candidate: Option<CandidateId>,
}

pub struct Delivery<'a> {
    pub review: ReviewToDeliver<'a>,
    pub comments: Vec<NewComment>,
    /// What is open after this review, the worst first.
    pub open: Vec<LedgerEntry>,
    /// Those of them that stay open because only the author resolved them.
    pub resolved_by_author: BTreeSet<Fingerprint>,
    /// What this review found again after a person had resolved it.
    pub found_again: Vec<PublishedFinding>,
    pub verdict: DeliveredVerdict,
    /// For the summary.
    pub history: PostedHistory,
    /// For the recording.
    pub earlier: EarlierFindings,
}

impl OwnPosts {
    /// The threads as the ledger takes them. Of two for one finding, an open one comes last and wins.
    pub fn accepted_threads(&self, policy: &Policy, author_may_resolve: bool) -> Vec<Thread> {
        let blocks = |severity: Severity| {
            let priority = policy.severity.priority(severity.into());
            priority.is_none_or(|priority| policy.convergence.blocking.contains(priority))
        };
        let accepted = self.threads.iter().flatten().map(|own| {
            let mut thread = own.thread.clone();
            let entry =
                self.history.ledger.findings.iter().find(|it| it.fingerprint == thread.fingerprint);
            if let Some(LedgerEntry { finding, .. }) = entry {
                thread.title.clone_from(&finding.title);
                thread.severity = thread.severity.min(finding.severity);
            }
            thread.resolved &=
                own.is_resolved_by_other || author_may_resolve || !blocks(thread.severity);
            thread
        });
        accepted.sorted_by_key(|thread| !thread.resolved).collect()
    }
}

impl<'a> Delivery<'a> {
    pub fn new(review: ReviewToDeliver<'a>, posts: &OwnPosts) -> Self {
        let ReviewToDeliver { head, policy, .. } = review;
        let threads = posts.accepted_threads(policy, review.author_may_resolve);
        let published = review.published().map(|(_, found)| found.finding).collect_vec();
        let mut ledger = posts.history.ledger.after(head, &threads, []);
        let has_thread = |found| threads.iter().any(|thread| thread.fingerprint == found);

        // Nobody can resolve what has no thread, so a whole review of a later head closes it.
        let has_lapsed = |entry: &mut LedgerEntry| {
            posts.unplaced.contains(&entry.fingerprint)
                && review.is_settled()
                && entry.last_seen_head_sha != head
                && !published.iter().any(|found| found.fingerprint() == entry.fingerprint)
        };
        let lapsed = ledger.findings.extract_if(.., has_lapsed).map(|it| it.fingerprint).collect();
        let with = |status| ledger.findings.iter().filter(move |entry| entry.status == status);
        let earlier = EarlierFindings {
            open: with(LedgerStatus::Open)
                .map(|it| (it.fingerprint, it.first_seen_head_sha.clone()))
                .collect(),
            resolved: with(LedgerStatus::Resolved).map(|entry| entry.fingerprint).collect(),
            lapsed,
            is_incomplete: posts.threads.is_none() || posts.is_history_damaged,
        };
        let (found_again, unresolved): (Vec<_>, Vec<_>) = published
            .into_iter()
            .partition(|found| earlier.resolved.contains(&found.fingerprint()));
        let ledger = ledger.after(head, &[], unresolved);
        let open = ledger.outstanding(&[]);

        let is_posted = |found| match posts.threads {
            Some(_) => has_thread(found) || posts.unplaced.contains(&found),
            None => posts.placed.contains(&found) || posts.unplaced.contains(&found),
        };
        let comments = open.iter().filter(|entry| !is_posted(entry.fingerprint)).map(|entry| {
            let own =
                review.published().find(|(_, it)| it.finding.fingerprint() == entry.fingerprint);
            NewComment { finding: entry.finding.clone(), candidate: own.map(|(id, _)| id) }
        });
        let shown_as_resolved = posts.threads.iter().flatten().filter(|own| own.thread.resolved);
        let shown_as_resolved = shown_as_resolved.map(|own| own.thread.fingerprint);

        let mut history = PostedHistory { ledger, ..posts.history.clone() };
        review.add_to(&mut history);
        Self {
            review,
            comments: comments.collect(),
            resolved_by_author: shown_as_resolved
                .filter(|it| earlier.open.contains_key(it))
                .collect(),
            verdict: if open.is_empty() {
                review.verdict(&earlier)
            } else {
                DeliveredVerdict::Fail
            },
            open,
            found_again,
            history,
            earlier,
        }
    }

    /// Whether one of `findings` is severe enough to request changes.
    pub fn requests_changes<'b>(
        &self,
        mut findings: impl Iterator<Item = &'b PublishedFinding>,
    ) -> bool {
        findings
            .any(|it| self.review.policy.verification.request_changes_on.applies_to(it.severity))
    }
}

impl ReviewToDeliver<'_> {
    fn published(&self) -> impl Iterator<Item = (CandidateId, RoundFinding)> {
        self.conclusion.into_iter().flat_map(|Conclusion { verified, publication, .. }| {
            publication.published.iter().map(|&id| {
                let candidate = verified.candidate(id);
                (id, RoundFinding { finding: candidate.into(), confidence: candidate.confidence })
            })
        })
    }

    fn is_settled(&self) -> bool {
        self.conclusion
            .is_ok_and(|it| doubts(&it.verified, &it.publication, self.policy).is_empty())
    }

    fn verdict(&self, earlier: &EarlierFindings) -> DeliveredVerdict {
        let Conclusion { verified, publication, .. } = match self.conclusion {
            Ok(conclusion) => conclusion,
            Err(reason) => return DeliveredVerdict::NoReview(reason.into()),
        };
        let history = ReviewedHeads::default().deliver(self.head, earlier, Vec::new());
        match verified.conclude(publication, &history) {
            Some(MergeVerdict::Success) => DeliveredVerdict::Pass,
            Some(MergeVerdict::Failure { .. }) => DeliveredVerdict::Fail,
            Some(MergeVerdict::Neutral { cause }) => DeliveredVerdict::Doubt(Some(cause)),
            None => DeliveredVerdict::Doubt(None),
        }
    }

    /// As in replay, the first run on a head that gave a review is its round.
    fn add_to(&self, history: &mut PostedHistory) {
        if self.cost_usd > 0.0 {
            history.costs_usd.insert(self.started_at, self.cost_usd);
        }
        history.rounds.pop_if(|last| last.head == self.head && last.findings.is_none());
        let last = history.rounds.last();
        if last.is_none_or(|last| last.head != self.head) {
            history.rounds.push(PostedRound {
                head: self.head.into(),
                at: ((self.started_at / 1000) as i64).max(last.map_or(0, |last| last.at + 1)),
                findings: self
                    .conclusion
                    .is_ok()
                    .then(|| self.published().map(|(_, it)| it).collect()),
                is_settled: self.is_settled(),
            });
        }
    }
}
