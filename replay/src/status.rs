//! Whether a live pull request's loop should go on: the result of `retrial github status`.

use itertools::Itertools;
use retrial_corpus::ReviewStatus;
use retrial_harness::{
    convergence::{self, EscalationReason, LoopOutcome, LoopResult, Measure},
    finding::Priority,
    policy::{ConvergencePolicy, Policy},
};
use serde::Serialize;

use crate::cases::{LoopCase, PostedReview, TableCase};

#[derive(Clone, Debug, Serialize)]
pub struct PullRequestStatus {
    pub pull_request: String,
    pub head: String,
    pub status: LoopStatus,
    pub reason: StatusReason,
    /// The heads that have been reviewed.
    pub rounds: usize,
    /// The findings of the head that are not resolved, and earlier ones whose thread is open.
    pub open_findings: Vec<OpenFinding>,
    /// Why the head has no review, if it has none.
    pub diagnosis: Option<Diagnosis>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LoopStatus {
    Continue,
    Converged,
    Escalate,
    NotReviewed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum StatusReason {
    Clean,
    /// The latest round has findings that block.
    Blocked,
    /// The latest round is clean, and the policy wants more such rounds.
    NeedsAnotherCleanRound,
    /// A round could not be read in full, and the answer hangs on it.
    UnknownRound,
    Escalated {
        cause: Option<EscalationReason>,
        round: u32,
    },
    NoReviewOfHead,
    AnotherReviewIsRunning,
    /// These did not find the last head that they reviewed clean, and have not reviewed this one.
    WaitingFor {
        reviewers: Vec<String>,
    },
}

/// The first of these that applies.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Diagnosis {
    Closed,
    /// It is overdue if it has taken longer than `budget.max_wall_time_ms`.
    Running {
        check: String,
        minutes: i64,
        is_overdue: bool,
    },
    /// The latest `@retrial review` is by someone who cannot write to the repository.
    UntrustedCommand {
        by: String,
    },
    /// It got no reaction, and no run began after it.
    UnansweredCommand {
        by: String,
    },
    /// The latest run on this head ended without a review.
    RunEnded {
        check: String,
        conclusion: String,
        title: String,
    },
    Draft,
    NothingStarted,
}

#[derive(Clone, Debug, Serialize)]
pub struct OpenFinding {
    pub reviewer: String,
    /// The last round that raised it.
    pub round: Option<u32>,
    pub title: String,
    pub path: Option<String>,
    pub line: Option<u64>,
    pub priority: Option<Priority>,
}

impl PullRequestStatus {
    /// `found` is the pull request's loop, if a bot has reviewed any head.
    pub fn new(
        pull_request: String,
        head: String,
        found: Option<&LoopCase>,
        policy: &Policy,
    ) -> Self {
        let posted = found.and_then(|found| found.posted.as_ref()).map(|posted| &posted.case);
        let reason = match found.zip(posted) {
            Some((found, posted)) => reason(found, &posted.reviews, &head, policy),
            None => StatusReason::NoReviewOfHead,
        };
        Self {
            pull_request,
            status: match reason {
                StatusReason::Clean => LoopStatus::Converged,
                StatusReason::Escalated { .. } => LoopStatus::Escalate,
                StatusReason::NoReviewOfHead | StatusReason::WaitingFor { .. } => {
                    LoopStatus::NotReviewed
                }
                _ => LoopStatus::Continue,
            },
            reason,
            rounds: found.map_or(0, |found| found.rounds.len()),
            open_findings: posted
                .map(|posted| open_findings(posted, &head, policy))
                .unwrap_or_default(),
            head,
            diagnosis: None,
        }
    }
}

/// The round that is of `head`. Bots abbreviate commits.
fn round_of(head: &str, reviews: &[PostedReview]) -> Option<u32> {
    let of_head =
        |review: &&PostedReview| review.head.as_ref().is_some_and(|own| head.starts_with(own));
    reviews.iter().rfind(of_head)?.round
}

/// The loop that `measures` end in, and the rounds before it. A push after convergence begins a new
/// loop, and an escalated one is over only once a person has brought it to convergence.
fn current_loop(measures: &[Measure], rules: &ConvergencePolicy) -> (LoopResult, usize) {
    let mut start = 0;
    let mut escalated = None;
    loop {
        let result = convergence::replay(measures[start..].iter().cloned(), rules);
        let end = start + result.rounds_spent() as usize;
        match result.outcome() {
            LoopOutcome::Converged if end == measures.len() => return (result, start),
            LoopOutcome::Converged => escalated = None,
            LoopOutcome::Escalated if end < measures.len() => {
                _ = escalated.get_or_insert((result, start))
            }
            _ => return escalated.unwrap_or((result, start)),
        }
        start = end;
    }
}

fn reason(found: &LoopCase, reviews: &[PostedReview], head: &str, policy: &Policy) -> StatusReason {
    // A slow bot may review an earlier commit last, and a force push may go back to one.
    let head_round = round_of(head, reviews);
    let measures = (1..).zip(found.measures(&policy.convergence, &policy.severity));
    let measures = measures
        .sorted_by_key(|&(round, _)| Some(round) == head_round)
        .map(|it| it.1)
        .collect_vec();
    let (result, start) = current_loop(&measures, &policy.convergence);
    if result.outcome() == LoopOutcome::Escalated {
        return StatusReason::Escalated {
            cause: result.reason(),
            round: start as u32 + result.rounds_spent(),
        };
    }

    let took_place = reviews.iter().filter(|review| review.status != ReviewStatus::Failed);
    let newest_first = took_place.sorted_by_key(|review| review.round == head_round).rev();
    let latest = newest_first.unique_by(|review| review.reviewer_name());
    let (of_head, behind): (Vec<_>, Vec<_>) = latest.partition(|review| review.round == head_round);
    let had_something = |review: &&PostedReview| {
        !review.is_whole() || review.findings.as_ref().is_some_and(|it| !it.is_empty())
    };
    let awaited = behind.into_iter().filter(had_something).map(|it| it.reviewer_name().to_owned());
    let awaited = awaited.sorted().collect_vec();
    match (result.outcome(), measures.last()) {
        _ if of_head.is_empty() => StatusReason::NoReviewOfHead,
        (_, Some(last)) if !last.may_be_clean() => StatusReason::Blocked,
        _ if !awaited.is_empty() => StatusReason::WaitingFor { reviewers: awaited },
        (LoopOutcome::Converged, Some(last)) if last.exact().is_some() => StatusReason::Clean,
        (LoopOutcome::Open, Some(last)) if last.exact().is_some() => {
            StatusReason::NeedsAnotherCleanRound
        }
        _ => StatusReason::UnknownRound,
    }
}

fn open_findings(posted: &TableCase, head: &str, policy: &Policy) -> Vec<OpenFinding> {
    let last_round =
        round_of(head, &posted.reviews).or(posted.reviews.last().and_then(|it| it.round));
    let newest_first = posted.reviews.iter().rev();
    let all =
        newest_first.flat_map(|review| posted.findings_of(review).map(move |(_, it)| (review, it)));
    let open = all.filter_map(|(review, finding)| {
        let comment = finding.comment.as_deref()?;
        let is_open =
            comment.signals.resolved.map_or(review.round == last_round, |resolved| !resolved);
        is_open.then(|| OpenFinding {
            reviewer: review.reviewer_name().to_owned(),
            round: review.round,
            title: comment.title.clone(),
            path: comment.path.clone(),
            line: comment.line,
            priority: policy.severity.priority_of(finding.grade_or_unrated()),
        })
    });
    let distinct = open.unique_by(|it| (it.reviewer.clone(), it.path.clone(), it.title.clone()));
    distinct.sorted_by_key(|it| (it.priority.is_none(), it.priority)).collect()
}
