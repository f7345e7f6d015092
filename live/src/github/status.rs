//! Applies the base's convergence policy to the bots' rounds on a live pull request.

use std::path::PathBuf;

use retrial_corpus::{
    Inputs, ReadOptions,
    stored::policy_file::{DEFAULT_NAME, PolicyFile},
};
use retrial_harness::policy::{Policy, Settings};
use retrial_replay::{
    cases::{Corpus, LoadOptions},
    delivery::CheckText,
    status::{LoopStatus, PullRequestStatus, StatusReason},
};

use super::{
    GitHub, GitHubError, PullRequestName,
    checks::{CheckConclusion, CheckKind, Checks},
    diagnosis, history,
    identity::Account,
    pull_request::PullRequest,
};

pub struct StatusOptions {
    /// In place of the base's.
    pub policy_file: Option<PathBuf>,
    pub overrides: Settings,
    /// The one bot that counts.
    pub reviewer: Option<String>,
}

pub fn status(
    github: &GitHub,
    name: &PullRequestName,
    options: &StatusOptions,
) -> Result<PullRequestStatus, GitHubError> {
    let pull = PullRequest::load(github, name)?;
    let file = match &options.policy_file {
        Some(path) => PolicyFile::read(path)?,
        None => policy_of_base(github, name, &pull)?,
    };
    let policy = Policy::default().with(&file.settings).with(&options.overrides);

    let history = history::load(github, &name.repository, &[name.number])?.remove(0);
    let inputs = Inputs::from_memory([(name.to_string(), history::export(&history).into_bytes())])?;
    let read = ReadOptions {
        reviewer: options.reviewer.clone(),
        is_for_a_check: true,
        ..ReadOptions::default()
    };
    let corpus = Corpus::load(&inputs, &LoadOptions { read, ..LoadOptions::default() }, &|_| {});
    // A reviewer that has written nothing yet is no error here.
    let mut errors = corpus.inventory.errors.into_iter();
    errors.find(|error| !error.message.starts_with("--reviewer")).map_or(Ok(()), Err)?;

    let found = corpus.cases.loops.first().map(|found| &found.case);
    let mut status =
        PullRequestStatus::new(name.to_string(), pull.head.sha.clone(), found, &policy);
    match status.status {
        LoopStatus::NotReviewed => {
            status.diagnosis = Some(diagnosis::diagnose(github, name, &pull, &history, &policy)?)
        }
        // The quickest of several bots must not open the merge.
        LoopStatus::Converged if options.reviewer.is_none() => {
            if let Some(running) =
                diagnosis::running(&diagnosis::runs(github, name, &pull)?, &policy)
            {
                status.status = LoopStatus::NotReviewed;
                status.reason = StatusReason::AnotherReviewIsRunning;
                status.diagnosis = Some(running);
            }
        }
        _ => {}
    }
    Ok(status)
}

fn policy_of_base(
    github: &GitHub,
    name: &PullRequestName,
    pull: &PullRequest,
) -> Result<PolicyFile, GitHubError> {
    let base = &pull.base.sha;
    match github.get_raw(&name.repository.path(format!("contents/{DEFAULT_NAME}?ref={base}"))) {
        Ok(content) => Ok(PolicyFile::from_bytes(&format!("{base}:{DEFAULT_NAME}"), &content)?),
        Err(GitHubError::NotFound(_)) => Ok(PolicyFile::default()),
        Err(error) => Err(error),
    }
}

/// Publishes `status` as a check that passes only on convergence, unless its head is no longer the head.
pub fn publish_status(
    github: &GitHub,
    name: &PullRequestName,
    status: &PullRequestStatus,
    text: CheckText,
) -> Result<(), GitHubError> {
    let pull = PullRequest::load(github, name)?;
    if pull.head.sha != status.head {
        return Ok(());
    }
    let conclusion = match status.status {
        LoopStatus::Converged => CheckConclusion::Success,
        LoopStatus::Continue => CheckConclusion::Failure,
        LoopStatus::Escalate | LoopStatus::NotReviewed => CheckConclusion::ActionRequired,
    };
    let checks = Checks {
        github,
        name,
        comparison: &pull.comparison(),
        details_url: pull.html_url.as_deref(),
        own: &Account::own(github)?,
    };
    checks.conclude(CheckKind::Status, conclusion, text)
}
