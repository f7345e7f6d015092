//! Decides what a job is to do, from its pull request as that is now.

use retrial_live::github::{GitHubError, PullRequest, accept_command};

use super::connect;
use crate::{
    ServerError,
    job::{Job, Outcome, State, Target, Task},
    service::Service,
    webhook::Trigger,
};

enum Decision {
    Do(Task),
    Skip(Outcome),
    /// The dead letter with this id has begun the same review, which need not be paid for again.
    Revive(i64),
}

pub(super) fn run(service: &Service, job: &Job) -> Result<(), ServerError> {
    let (github, name) = connect(service, job)?;
    let pull = PullRequest::load(&github, &name)?;
    let repository_id = pull.repository_id().and_then(|id| id.try_into().ok());
    let repository_id = repository_id.ok_or_else(|| GitHubError::Unexpected(name.to_string()))?;
    let others = service.store.of_pull_request(repository_id, job.request.pull_number)?;
    end_superseded(service, &pull, &others)?;

    let is_trusted = match job.request.trigger {
        Trigger::Manual { comment_id, .. } if pull.is_open() => {
            accept_command(&github, &name, comment_id)?
        }
        _ => true,
    };
    let decision = match is_trusted {
        true => decide(job, &pull, &others, || pull.is_by_writer(&github, &name))?,
        false => Decision::Skip(Outcome::NotACommand),
    };
    let comparison = pull.comparison();
    let target = |task| Some(Target { task, repository_id, title: pull.title, comparison });
    match decision {
        Decision::Skip(Outcome::NotOpen) => service.advance(job.id, |job| {
            job.target = target(Task::Nothing);
            job.finish(Outcome::NotOpen);
        }),
        Decision::Skip(outcome) => service.advance(job.id, |job| job.finish(outcome)),
        Decision::Revive(id) => {
            service.advance(id, Job::revive)?;
            service.advance(job.id, |job| job.finish(Outcome::Duplicate))
        }
        Decision::Do(task) => service.advance(job.id, |job| {
            job.target = target(task);
            job.failures = 0;
            job.error = None;
            job.requeue(0);
        }),
    }
}

/// Stops the review of commits that have been replaced, and dismisses their dead letters.
fn end_superseded(service: &Service, pull: &PullRequest, jobs: &[Job]) -> Result<(), ServerError> {
    let is_superseded =
        |job: &&Job| job.target.as_ref().is_some_and(|target| !pull.is_still(&target.comparison));
    for job in jobs.iter().filter(is_superseded) {
        if let Some(stop_switch) = service.running().get(&job.id) {
            stop_switch.stop();
        }
        if job.state == State::Dead {
            service.advance(job.id, |job| job.finish(Outcome::Superseded))?;
        }
    }
    Ok(())
}

fn decide(
    job: &Job,
    pull: &PullRequest,
    others: &[Job],
    is_by_writer: impl Fn() -> Result<bool, GitHubError>,
) -> Result<Decision, GitHubError> {
    let comparison = pull.comparison();
    let reviews = || others.iter().filter(|other| other.is_for(Task::Review, &comparison));
    let is_under_way = reviews().any(|it| matches!(it.state, State::Queued | State::Running));
    let is_reviewed = reviews().any(|it| it.outcome.is_some_and(Outcome::is_delivered));
    let is_asked_for = job.request.requested_by().is_some();
    // After a time closed, or on other commits, the checks of these may be out of date.
    let latest = others.iter().max_by_key(|other| other.updated_at);
    let latest_for = |task| latest.filter(|it| it.is_for(task, &comparison) && !it.is_given_up());
    let is_up_to_date = match job.request.trigger {
        Trigger::Thread => {
            latest_for(Task::UpdateVerdict).is_some_and(|it| it.state == State::Queued)
        }
        _ => latest_for(Task::Review).or(latest_for(Task::UpdateVerdict)).is_some(),
    };

    Ok(if !pull.is_open() {
        Decision::Skip(Outcome::NotOpen)
    } else if (is_reviewed || is_under_way) && !is_asked_for && !is_up_to_date {
        Decision::Do(Task::UpdateVerdict)
    } else if is_under_way || is_reviewed && !is_asked_for {
        Decision::Skip(Outcome::Duplicate)
    } else if pull.draft && !is_asked_for {
        Decision::Skip(Outcome::NotOpen)
    } else if let Some(dead) = reviews().next_back().filter(|it| it.is_given_up()) {
        Decision::Revive(dead.id)
    } else if is_asked_for || is_by_writer()? {
        Decision::Do(Task::Review)
    } else if latest_for(Task::AwaitCommand).is_some() {
        Decision::Skip(Outcome::Duplicate)
    } else {
        Decision::Do(Task::AwaitCommand)
    })
}
