//! One review of one base and head, from its first request to its verdict.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use retrial_corpus::{
    recording::{RecordingHeader, RecordingLine},
    stored::recording::RecordingWriter,
};
use retrial_harness::{
    agent::{Failure, Fault},
    policy::Policy,
};
use retrial_replay::{
    delivery::{DeliveredVerdict, Delivery, OwnPosts, ReviewToDeliver},
    recording::{NoReview, RecordingResult},
};

use super::{
    GitHubError, PullRequestReview, ReviewOutcome,
    checks::{CheckConclusion, CheckKind, Checks},
    deliver::Poster,
    identity::Account,
    own_posts::LoadedPosts,
    pull_request::PullRequest,
};
use crate::review::{CommitRange, FinishedReview, Job, ReviewEvent, Reviewer, retry::Retry};

const MOST_EARLIER_FINDINGS_IN_A_PROMPT: usize = 20;

pub(super) struct Run<'a> {
    pub(super) of: &'a PullRequestReview<'a>,
    pub(super) pull: &'a PullRequest,
    pub(super) own: &'a Account,
    pub(super) policy: Policy,
    pub(super) checks: Option<Checks<'a>>,
    /// The id of the run check, if one is in progress.
    pub(super) run_check: Option<u64>,
}

/// What becomes of a review that failed for want of a reply.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OnProviderFault {
    /// The pull request is told that there is no review.
    Deliver,
    /// It is an error, so that the caller can try again from the same recording.
    Fail,
}

impl Run<'_> {
    pub(super) fn review(
        &self,
        commits: CommitRange,
        reviewer: Reviewer,
        record_to: Option<PathBuf>,
        on_provider_fault: OnProviderFault,
    ) -> Result<ReviewOutcome, GitHubError> {
        let &PullRequestReview { name, options, on_event, .. } = self.of;
        if let Some(checks) = self.checks {
            checks.cancel_superseded()?;
        }
        let posts = self.load_posts()?.posts;
        let case = format!("{name}@{}", &self.pull.head.sha[..12]);
        let job = Job {
            title: Some(self.pull.title.clone()),
            description: Some(self.description(&posts)),
            ..Job::new(case, Some(name.to_string()), commits)
        };
        let planned = reviewer.plan_delivery(job, record_to)?;
        let spent: f64 = posts.history.costs_usd.values().sum();
        if spent >= options.max_total_cost_usd && !planned.resumes {
            let reason =
                format!("its reviews have cost ${spent:.2}, which reaches --max-total-cost-usd");
            return Ok(self.deliver(self.without_review(&reason))?.0);
        }

        let on_event = |event: ReviewEvent| on_event(Some(&planned), event);
        let FinishedReview { header, result, .. } =
            reviewer.review_one(&planned, Retry::WhatWentUnanswered, &on_event)?;
        match &result.review {
            Err(_) if reviewer.is_stopped() => Err(GitHubError::Stopped),
            Err(reason)
                if on_provider_fault == OnProviderFault::Fail
                    && let Some(error) = provider_error(reason) =>
            {
                Err(error)
            }
            _ => self.deliver_recorded(&header, &result, &planned.recording_path),
        }
    }

    /// Delivers what the recording at `path` gave, and adds to it what the pull request held.
    pub(super) fn deliver_recorded(
        &self,
        header: &RecordingHeader,
        result: &RecordingResult,
        path: &Path,
    ) -> Result<ReviewOutcome, GitHubError> {
        let conclusion = result.conclude(&header.policy, &Default::default());
        let reason = conclusion.as_ref().err().map(ToString::to_string).unwrap_or_default();
        let review = ReviewToDeliver {
            started_at: header.started_at,
            cost_usd: result.usage.cost_usd.unwrap_or(result.reported_cost_usd),
            conclusion: conclusion.as_ref().map_err(|_| reason.as_str()),
            ..self.without_review("")
        };
        let (outcome, line) = self.deliver(review)?;
        if let Some(line) = line.filter(|_| !self.of.github.is_dry_run()) {
            RecordingWriter::resume(path)?.0.append(&line)?;
        }
        Ok(outcome)
    }

    fn without_review<'a>(&'a self, reason: &'a str) -> ReviewToDeliver<'a> {
        ReviewToDeliver {
            head: &self.pull.head.sha,
            started_at: jiff::Timestamp::now().as_millisecond().unsigned_abs(),
            cost_usd: 0.0,
            conclusion: Err(reason),
            policy: &self.policy,
            author_may_resolve: self.of.options.author_may_resolve,
        }
    }

    fn load_posts(&self) -> Result<LoadedPosts, GitHubError> {
        LoadedPosts::load(
            self.of.github,
            self.of.name,
            self.own,
            self.pull.user.as_ref(),
            self.of.wording,
        )
    }

    /// A finding is known again by its path and title, so the model is told the earlier titles.
    fn description(&self, posts: &OwnPosts) -> String {
        let body = self.pull.body.as_deref().unwrap_or_default();
        let threads = posts.accepted_threads(&self.policy, self.of.options.author_may_resolve);
        let earlier = posts.history.ledger.after(&self.pull.head.sha, &threads, []).findings;
        let earlier = earlier.iter().take(MOST_EARLIER_FINDINGS_IN_A_PROMPT).map(|it| &it.finding);
        match earlier
            .map(|finding| format!("- {}: {}", finding.path, finding.title))
            .join("\n")
            .as_str()
        {
            "" => body.to_owned(),
            list => format!(
                "Earlier reviews gave their findings these titles. A finding of the same fault keeps its title.\n{list}\n\n{body}"
            ),
        }
    }

    /// Also returns the line that the recording gets, so that it replays to the same verdict.
    fn deliver(
        &self,
        review: ReviewToDeliver,
    ) -> Result<(ReviewOutcome, Option<RecordingLine>), GitHubError> {
        let &PullRequestReview { github, name, options, wording, .. } = self.of;
        let loaded = self.load_posts()?;
        if !PullRequest::load(github, name)?.is_still(&self.pull.comparison()) {
            if let Some((checks, id)) = self.checks.zip(self.run_check) {
                checks.cancel(id)?;
            }
            return Ok((ReviewOutcome::Superseded, None));
        }

        let delivery = Delivery::new(review, &loaded.posts);
        let is_own_pull_request = self.own.is(self.pull.user.as_ref());
        Poster { github, name, delivery: &delivery, wording, is_own_pull_request }.post(&loaded)?;
        if let Some(checks) = self.checks {
            let verdict = match delivery.verdict {
                DeliveredVerdict::Pass => CheckConclusion::Success,
                DeliveredVerdict::Fail => CheckConclusion::Failure,
                DeliveredVerdict::Doubt(_) if options.doubt_passes => CheckConclusion::Neutral,
                DeliveredVerdict::Doubt(_) | DeliveredVerdict::NoReview(_) => {
                    CheckConclusion::ActionRequired
                }
            };
            checks.conclude(CheckKind::Verdict, verdict, wording.verdict(&delivery))?;
            let ran = if review.conclusion.is_ok() {
                CheckConclusion::Success
            } else {
                CheckConclusion::Failure
            };
            if self.run_check.is_some() {
                checks.finish(self.run_check, ran, wording.run(&delivery))?;
            }
        }
        let verdict = match review.conclusion {
            Ok(_) => delivery.verdict,
            Err(reason) => DeliveredVerdict::NoReview(reason.into()),
        };
        let outcome = ReviewOutcome::Delivered {
            verdict,
            open: delivery.open.len(),
            posted: delivery.comments.len(),
        };
        Ok((outcome, Some(RecordingLine::Delivery(delivery.earlier))))
    }
}

fn provider_error(reason: &NoReview) -> Option<GitHubError> {
    let (fault, is_transient) = match reason {
        NoReview::Failed { failure: Failure::OutOfAttempts(fault), .. } => (fault, true),
        NoReview::Failed { failure: Failure::Refused(fault), .. } => (fault, false),
        _ => return None,
    };
    let status = match *fault {
        Fault::Provider { status, .. } | Fault::NotJson { status } => Some(status),
        _ => None,
    };
    Some(GitHubError::Provider { reason: reason.to_string(), status, is_transient })
}
