//! What to post of a review, given what its pull request holds already.

mod wording;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use retrial_corpus::posted_history::{PostedHistory, PostedRound, RoundFinding};
use retrial_harness::{
    finding::{CandidateId, Fingerprint, Severity},
    heads::{EarlierFindings, ReviewedHeads, add_to_round},
    ledger::{Ledger, LedgerEntry, LedgerStatus, PublishedFinding, Thread},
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
    /// Those that are in the body of a review, and so have no thread, with that review's head.
    pub unplaced: BTreeMap<Fingerprint, (PublishedFinding, String)>,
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
    /// The summary's ledger, and what only a review's body holds if the summary was never written.
    fn ledger(&self) -> Ledger {
        self.unplaced.iter().fold(
            self.history.ledger.clone(),
            |ledger, (fingerprint, (finding, head))| {
                let is_known =
                    ledger.findings.iter().any(|entry| entry.fingerprint == *fingerprint);
                if is_known { ledger } else { ledger.after(head, &[], [finding.clone()]) }
            },
        )
    }

    /// The threads as the ledger takes them. Of two for one finding, an open one comes last and wins.
    pub fn accepted_threads(&self, policy: &Policy, author_may_resolve: bool) -> Vec<Thread> {
        let accepted = self.threads.iter().flatten().map(|own| {
            let mut thread = own.thread.clone();
            let entry =
                self.history.ledger.findings.iter().find(|it| it.fingerprint == thread.fingerprint);
            if let Some(LedgerEntry { finding, .. }) = entry {
                thread.title.clone_from(&finding.title);
                thread.severity = thread.severity.min(finding.severity);
            }
            thread.resolved &=
                own.is_resolved_by_other || author_may_resolve || !blocks(thread.severity, policy);
            thread
        });
        accepted.sorted_by_key(|thread| !thread.resolved).collect()
    }
}

fn blocks(severity: Severity, policy: &Policy) -> bool {
    let priority = policy.severity.priority(severity.into());
    priority.is_none_or(|priority| policy.convergence.blocking.contains(priority))
}

impl<'a> Delivery<'a> {
    pub fn new(review: ReviewToDeliver<'a>, posts: &OwnPosts) -> Self {
        let ReviewToDeliver { head, policy, .. } = review;
        let threads = posts.accepted_threads(policy, review.author_may_resolve);
        let published = review.published().map(|(_, found)| found.finding).collect_vec();
        let mut ledger = posts.ledger().after(head, &threads, []);

        // What was said of a minor finding does not hold for one that blocks, so that is posted anew.
        let now_blocks = |entry: &mut LedgerEntry| {
            let mut again =
                published.iter().filter(|found| found.fingerprint() == entry.fingerprint);
            !blocks(entry.finding.severity, policy)
                && again.any(|found| blocks(found.severity, policy))
        };
        let outgrown =
            ledger.findings.extract_if(.., now_blocks).map(|it| it.fingerprint).collect_vec();

        // Nobody can resolve what has no thread, so a whole review of a later head closes it.
        let has_lapsed = |entry: &mut LedgerEntry| {
            posts.unplaced.contains_key(&entry.fingerprint)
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
        // Of several with one path and title the ledger keeps the last, which must be the worst.
        let ledger = ledger.after(head, &[], unresolved.into_iter().rev());
        let open = ledger.outstanding(&[]);

        let is_posted = |found| {
            let is_inline = match posts.threads {
                Some(_) => threads.iter().any(|thread| thread.fingerprint == found),
                None => posts.placed.contains(&found),
            };
            (is_inline || posts.unplaced.contains_key(&found)) && !outgrown.contains(&found)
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

    fn add_to(&self, history: &mut PostedHistory) {
        if self.cost_usd > 0.0 {
            history.costs_usd.insert(self.started_at, self.cost_usd);
        }
        let earliest = history.rounds.last().map_or(0, |last| last.at + 1);
        let mut round =
            history.rounds.pop_if(|last| last.head == self.head).unwrap_or(PostedRound {
                head: self.head.into(),
                at: ((self.started_at / 1000) as i64).max(earliest),
                findings: None,
                is_settled: false,
            });
        if self.conclusion.is_ok() {
            let found = self.published().map(|(_, found)| found);
            add_to_round(round.findings.get_or_insert_default(), found, |it| {
                it.finding.fingerprint()
            });
            round.is_settled |= self.is_settled();
        }
        history.rounds.push(round);
    }
}
