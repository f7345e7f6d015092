//! Reviews a pull request, records that, and delivers it.

use std::{num::NonZeroUsize, path::PathBuf};

use retrial_harness::policy::{Policy, Settings};
use retrial_replay::delivery::{DeliveredVerdict, Wording};

use super::{
    GitHub, GitHubError, PullRequestName, accept_command,
    checks::Checks,
    identity::Account,
    pull_request::PullRequest,
    run::{OnProviderFault, Run},
};
use crate::{
    git::Git,
    review::{
        CommitRange, PlannedJob, PolicyOptions, PolicySource, ReviewEvent, Reviewer, ReviewerSetup,
        load_policy,
    },
};

/// How reviews are made and posted, whichever pull request they are of.
pub struct DeliveryOptions {
    /// In place of the base's.
    pub policy_file: Option<PathBuf>,
    pub overrides: Settings,
    pub parallel: NonZeroUsize,
    /// Whether doubt is `neutral`, on which a required check passes.
    pub doubt_passes: bool,
    pub author_may_resolve: bool,
    /// For all reviews of the pull request together.
    pub max_total_cost_usd: f64,
}

/// What a review that runs once, from a clone, is told besides.
pub struct SingleRunOptions {
    /// Any folder in a clone. Commits that it lacks are fetched from its `origin`.
    pub clone: PathBuf,
    pub record_to: Option<PathBuf>,
    /// Review only if the comment with this id asks for it.
    pub command_comment: Option<u64>,
    pub publishes_checks: bool,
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

impl PullRequestReview<'_> {
    /// After a failure, the same call goes on from the recording and posts only what is missing.
    pub fn run(
        &self,
        setup: ReviewerSetup,
        single: SingleRunOptions,
    ) -> Result<ReviewOutcome, GitHubError> {
        let &Self { github, name, .. } = self;
        if let Some(id) = single.command_comment
            && !accept_command(github, name, id)?
        {
            return Ok(ReviewOutcome::NotAsked);
        }
        let pull = PullRequest::load(github, name)?;
        if !pull.is_open() {
            return Err(GitHubError::Closed(name.to_string()));
        }
        let git = Git::open(&single.clone).map_err(GitHubError::Fetch)?;
        let own = &Account::own(github)?;
        let comparison = &pull.comparison();
        let details_url = pull.html_url.as_deref();
        let checks = single.publishes_checks.then_some(Checks {
            github,
            name,
            comparison,
            details_url,
            own,
        });
        let run_check = checks.as_ref().map(Checks::start).transpose()?;

        let review = || {
            git.fetch_missing(&[&pull.base.sha, &pull.head.sha]).map_err(GitHubError::Fetch)?;
            let (commits, policy) = self.change(git, &pull)?;
            let reviewer = self.reviewer(setup, &policy);
            let run = Run { of: self, pull: &pull, own, policy, checks, run_check };
            run.review(commits, reviewer, single.record_to, OnProviderFault::Deliver)
        };
        let outcome = review();
        if let (Err(error), Some(checks)) = (&outcome, checks) {
            _ = checks.give_up(run_check, &self.wording.quoted(&error.to_string()));
        }
        outcome
    }

    /// The change, and the policy of its base. Nothing of the head is checked out.
    pub(super) fn change(
        &self,
        git: Git,
        pull: &PullRequest,
    ) -> Result<(CommitRange, Policy), GitHubError> {
        let options = self.options;
        let source = options
            .policy_file
            .clone()
            .map_or(PolicySource::Folder(git.root().into()), PolicySource::File);
        let commits = CommitRange::within(git, &pull.base.sha, &pull.head.sha)?;
        let policy_options = PolicyOptions { source, overrides: options.overrides.clone() };
        let policy =
            load_policy(&policy_options, Some(&commits), &|event| (self.on_event)(None, event))?;
        Ok((commits, policy))
    }

    pub(super) fn reviewer(&self, setup: ReviewerSetup, policy: &Policy) -> Reviewer {
        Reviewer::new(setup, policy.clone(), self.options.parallel, None)
    }
}
