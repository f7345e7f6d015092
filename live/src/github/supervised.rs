//! A review in attempts, for a caller that keeps a queue and decides when to give up.

use std::path::Path;

use retrial_corpus::stored::recording::RecordingWriter;
use retrial_replay::{delivery::CheckText, recording::replay};

use super::{
    Comparison, GitHubError, PullRequest, PullRequestReview, ReviewOutcome,
    checks::{CheckConclusion, CheckKind, Checks},
    identity::Account,
    run::{OnProviderFault, Run},
};
use crate::{git::Git, review::ReviewerSetup};

/// Each method can be repeated after a failure or a kill, and posts nothing twice.
pub struct SupervisedReview<'a> {
    pub review: PullRequestReview<'a>,
    /// If the pull request has moved on from this, nothing is reviewed or posted.
    pub comparison: &'a Comparison,
    /// The page that its checks link to.
    pub details_url: Option<&'a str>,
}

impl SupervisedReview<'_> {
    /// Begins the review, or goes on with `recording`. `cache` is the folder of a bare repository.
    ///
    /// An error leaves the run check in progress, for another attempt or for [`Self::give_up`].
    pub fn attempt(
        &self,
        setup: ReviewerSetup,
        cache: &Path,
        recording: &Path,
    ) -> Result<ReviewOutcome, GitHubError> {
        if RecordingWriter::resume(recording).is_ok_and(|(_, it)| it.delivery.is_some()) {
            return self.deliver_again(recording);
        }
        let own = &Account::own(self.review.github)?;
        let checks = self.checks(own);
        let Some(pull) = self.unchanged_pull_request(checks)? else {
            return Ok(ReviewOutcome::Superseded);
        };
        let run_check = Some(checks.start()?);
        let (commits, policy) = self.review.change(self.fetch(&pull, cache)?, &pull)?;
        let reviewer = self.review.reviewer(setup, &policy);
        let run =
            Run { of: &self.review, pull: &pull, own, policy, checks: Some(checks), run_check };
        run.review(commits, reviewer, Some(recording.into()), OnProviderFault::Fail)
    }

    /// Brings the verdict of a finished review up to date with the threads. No model is asked.
    pub fn deliver_again(&self, recording: &Path) -> Result<ReviewOutcome, GitHubError> {
        let own = &Account::own(self.review.github)?;
        let checks = self.checks(own);
        let Some(pull) = self.unchanged_pull_request(checks)? else {
            return Ok(ReviewOutcome::Superseded);
        };
        let (_, recorded) = RecordingWriter::resume(recording)?;
        let policy = recorded.header.policy.clone();
        let result = replay(&recorded, &policy);
        let run = Run {
            of: &self.review,
            pull: &pull,
            own,
            policy,
            checks: Some(checks),
            run_check: None,
        };
        run.deliver_recorded(&recorded.header, &result, recording)
    }

    /// Says why no review starts. A verdict that these commits have already stands.
    pub fn withhold(&self, title: &str, reason: &str) -> Result<(), GitHubError> {
        let own = &Account::own(self.review.github)?;
        let checks = self.checks(own);
        let text = || CheckText { title: title.into(), summary: reason.into() };
        if !checks.has_verdict()? {
            checks.conclude(CheckKind::Verdict, CheckConclusion::ActionRequired, text())?;
        }
        match checks.unfinished_run()? {
            Some(id) => checks.finish(Some(id), CheckConclusion::ActionRequired, text()),
            None => checks.conclude(CheckKind::Review, CheckConclusion::ActionRequired, text()),
        }
    }

    /// Ends the checks after the last attempt has failed.
    pub fn give_up(&self, reason: &str) -> Result<(), GitHubError> {
        let own = &Account::own(self.review.github)?;
        let checks = self.checks(own);
        checks.give_up(checks.unfinished_run()?, &self.review.wording.quoted(reason))
    }

    fn checks<'a>(&'a self, own: &'a Account) -> Checks<'a> {
        let PullRequestReview { github, name, .. } = self.review;
        Checks { github, name, comparison: self.comparison, details_url: self.details_url, own }
    }

    /// `None` if it has moved on, and then a check that an earlier attempt began is cancelled.
    fn unchanged_pull_request(&self, checks: Checks) -> Result<Option<PullRequest>, GitHubError> {
        let pull = PullRequest::load(self.review.github, self.review.name)?;
        if pull.is_still(self.comparison) {
            return Ok(Some(pull));
        }
        if let Some(id) = checks.unfinished_run()? {
            checks.cancel(id)?;
        }
        Ok(None)
    }

    /// The base's repository also holds the commits of a fork's pull request.
    fn fetch(&self, pull: &PullRequest, cache: &Path) -> Result<Git, GitHubError> {
        let url = pull.base.repo.as_ref().and_then(|repository| repository.clone_url.as_deref());
        let remote = url.and_then(|url| self.review.github.remote(url));
        let remote = remote.ok_or(GitHubError::ForeignCloneUrl)?;
        Git::cache(cache, remote, &[&pull.base.sha, &pull.head.sha])
            .map_err(GitHubError::FetchIntoCache)
    }
}
