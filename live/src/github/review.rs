//! Reviews a pull request, records that, and delivers it.

use std::{num::NonZeroUsize, path::PathBuf};

use itertools::Itertools;
use retrial_corpus::{recording::RecordingLine, stored::recording::RecordingWriter};
use retrial_harness::policy::{Policy, Settings};
use retrial_replay::delivery::{
    CheckText, DeliveredVerdict, Delivery, OwnPosts, ReviewToDeliver, Wording,
};
use retrial_wire::Provider;

use super::{
    GitHub, GitHubError, PullRequestName,
    checks::{CheckConclusion, CheckKind, Checks},
    command,
    deliver::Poster,
    identity::Account,
    own_posts::LoadedPosts,
    pull_request::PullRequest,
};
use crate::{
    git::Git,
    review::{
        CommitRange, Endpoint, FinishedReview, Job, PlannedJob, PolicyOptions, PolicySource,
        ReviewEvent, Reviewer, load_policy,
    },
};

const MOST_EARLIER_FINDINGS_IN_A_PROMPT: usize = 20;

pub struct DeliveryOptions {
    /// Any folder in a clone. Commits that it lacks are fetched from its `origin`.
    pub clone: PathBuf,
    pub record_to: Option<PathBuf>,
    /// In place of the base's.
    pub policy_file: Option<PathBuf>,
    pub overrides: Settings,
    pub parallel: NonZeroUsize,
    /// Review only if the comment with this id asks for it.
    pub command_comment: Option<u64>,
    pub publishes_checks: bool,
    /// Whether doubt is `neutral`, on which a required check passes.
    pub doubt_passes: bool,
    pub author_may_resolve: bool,
    /// For all reviews of the pull request together.
    pub max_total_cost_usd: f64,
}

pub enum ReviewOutcome {
    /// The comment is no command, or not by someone who can write.
    NotAsked,
    /// The pull request moved on or closed meanwhile, so nothing was posted.
    Superseded,
    Delivered {
        verdict: DeliveredVerdict,
        open: usize,
        posted: usize,
    },
}

pub struct PullRequestReview<'a> {
    pub github: &'a GitHub,
    pub name: &'a PullRequestName,
    pub options: &'a DeliveryOptions,
    pub wording: &'a dyn Wording,
    pub on_event: &'a (dyn Fn(Option<&PlannedJob>, ReviewEvent) + Sync),
}

/// A review that has been started on one base and head.
struct Run<'a> {
    of: &'a PullRequestReview<'a>,
    pull: &'a PullRequest,
    own: &'a Account,
    policy: Policy,
    /// With the id of the run check.
    checks: Option<&'a (Checks<'a>, u64)>,
}

impl PullRequestReview<'_> {
    /// After a failure, the same call goes on from the recording and posts only what is missing.
    pub fn run(
        &self,
        endpoint: Endpoint,
        provider: Provider,
    ) -> Result<ReviewOutcome, GitHubError> {
        let &Self { github, name, options, .. } = self;
        if let Some(id) = options.command_comment
            && !command::accept(github, name, id)?
        {
            return Ok(ReviewOutcome::NotAsked);
        }
        let pull = PullRequest::load(github, name)?;
        if !pull.is_open() {
            return Err(GitHubError::Closed(name.to_string()));
        }
        let git = Git::open(&options.clone).map_err(GitHubError::Fetch)?;
        let own = Account::own(github)?;
        let checks =
            options.publishes_checks.then_some(Checks { github, name, pull: &pull, own: &own });
        let checks = checks.map(|checks| checks.start().map(|id| (checks, id))).transpose()?;

        let outcome = self.change(&git, &pull).and_then(|(commits, policy)| {
            let reviewer =
                Reviewer::new(endpoint, provider, policy.clone(), options.parallel, None);
            Run { of: self, pull: &pull, own: &own, policy, checks: checks.as_ref() }
                .review(commits, reviewer)
        });
        if let (Err(error), Some((checks, id))) = (&outcome, &checks) {
            checks.give_up(*id, &self.wording.quoted(&error.to_string()));
        }
        outcome
    }

    /// The change, and the policy of its base. Nothing of the head is checked out.
    fn change(&self, git: &Git, pull: &PullRequest) -> Result<(CommitRange, Policy), GitHubError> {
        let options = self.options;
        git.fetch_missing(&[&pull.base.sha, &pull.head.sha]).map_err(GitHubError::Fetch)?;
        let commits = CommitRange::new(git.root(), &pull.base.sha, &pull.head.sha)?;
        let source = options
            .policy_file
            .clone()
            .map_or(PolicySource::Folder(git.root().into()), PolicySource::File);
        let policy_options = PolicyOptions { source, overrides: options.overrides.clone() };
        let policy =
            load_policy(&policy_options, Some(&commits), &|event| (self.on_event)(None, event))?;
        Ok((commits, policy))
    }
}

impl Run<'_> {
    fn review(
        &self,
        commits: CommitRange,
        reviewer: Reviewer,
    ) -> Result<ReviewOutcome, GitHubError> {
        let &PullRequestReview { github, name, options, on_event, .. } = self.of;
        if let Some((checks, _)) = self.checks {
            checks.cancel_superseded()?;
        }
        let posts = self.load_posts()?.posts;
        let case = format!("{name}@{}", &self.pull.head.sha[..12]);
        let job = Job {
            title: Some(self.pull.title.clone()),
            description: Some(self.description(&posts)),
            ..Job::new(case, Some(name.to_string()), commits)
        };
        let planned = reviewer.plan_delivery(job, options.record_to.clone())?;
        let spent: f64 = posts.history.costs_usd.values().sum();
        if spent >= options.max_total_cost_usd && !planned.resumes {
            let reason =
                format!("its reviews have cost ${spent:.2}, which reaches --max-total-cost-usd");
            return Ok(self.deliver(self.without_review(&reason))?.0);
        }

        let finished = reviewer.review_one(&planned, &|event| on_event(Some(&planned), event))?;
        let FinishedReview { header, result, conclusion, .. } = &finished;
        let reason = conclusion.as_ref().err().map(ToString::to_string).unwrap_or_default();
        let review = ReviewToDeliver {
            started_at: header.started_at,
            cost_usd: result.usage.cost_usd.unwrap_or(result.reported_cost_usd),
            conclusion: conclusion.as_ref().map_err(|_| reason.as_str()),
            ..self.without_review("")
        };
        let (outcome, line) = self.deliver(review)?;
        if let Some(line) = line.filter(|_| !github.is_dry_run()) {
            RecordingWriter::resume(&planned.recording_path)?.0.append(&line)?;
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
        if !PullRequest::load(github, name)?.is_still(self.pull) {
            if let Some((checks, id)) = self.checks {
                let summary =
                    "The pull request changed during the review, so nothing was posted.".into();
                checks.finish(
                    *id,
                    CheckConclusion::Cancelled,
                    CheckText { title: "Superseded".into(), summary },
                )?;
            }
            return Ok((ReviewOutcome::Superseded, None));
        }

        let delivery = Delivery::new(review, &loaded.posts);
        let is_own_pull_request = self.own.is(self.pull.user.as_ref());
        Poster { github, name, delivery: &delivery, wording, is_own_pull_request }.post(&loaded)?;
        if let Some((checks, id)) = self.checks {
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
            checks.finish(*id, ran, wording.run(&delivery))?;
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
