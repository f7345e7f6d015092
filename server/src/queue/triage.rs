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
    stop_superseded(service, &pull, &others);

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
    match decision {
        Decision::Skip(outcome) => service.advance(job.id, |job| job.finish(outcome)),
        Decision::Revive(id) => {
            service.advance(id, Job::revive)?;
            service.advance(job.id, |job| job.finish(Outcome::Duplicate))
        }
        Decision::Do(task) => service.advance(job.id, |job| {
            let comparison = pull.comparison();
            job.target = Some(Target { task, repository_id, title: pull.title, comparison });
            job.failures = 0;
            job.error = None;
            job.requeue(0);
        }),
    }
}

fn stop_superseded(service: &Service, pull: &PullRequest, jobs: &[Job]) {
    let running = service.running();
    let is_superseded =
        |job: &&Job| job.target.as_ref().is_some_and(|target| !pull.is_still(&target.comparison));
    for stop_switch in jobs.iter().filter(is_superseded).filter_map(|job| running.get(&job.id)) {
        stop_switch.stop();
    }
}

fn decide(
    job: &Job,
    pull: &PullRequest,
    others: &[Job],
    is_by_writer: impl Fn() -> Result<bool, GitHubError>,
) -> Result<Decision, GitHubError> {
    let comparison = pull.comparison();
    let jobs_for = |task| {
        let comparison = &comparison;
        others.iter().filter(move |other| other.is_for(task, comparison))
    };
    let reviews = || jobs_for(Task::Review);
    let is_under_way = reviews().any(|it| matches!(it.state, State::Queued | State::Running));
    let is_reviewed = reviews().any(|it| it.outcome.is_some_and(Outcome::is_delivered));
    let is_asked_for = job.request.requested_by().is_some();

    Ok(match job.request.trigger {
        _ if !pull.is_open() => Decision::Skip(Outcome::NotOpen),
        Trigger::Thread => {
            let is_queued = jobs_for(Task::UpdateVerdict).any(|it| it.state == State::Queued);
            match (is_reviewed || is_under_way) && !is_queued {
                true => Decision::Do(Task::UpdateVerdict),
                false => Decision::Skip(Outcome::UpToDate),
            }
        }
        _ if pull.draft && !is_asked_for => Decision::Skip(Outcome::NotOpen),
        _ if is_under_way || is_reviewed && !is_asked_for => Decision::Skip(Outcome::Duplicate),
        _ if let Some(dead) = reviews().next_back().filter(|it| it.is_given_up()) => {
            Decision::Revive(dead.id)
        }
        _ if is_asked_for || is_by_writer()? => Decision::Do(Task::Review),
        _ if jobs_for(Task::AwaitCommand).any(|it| !it.is_given_up()) => {
            Decision::Skip(Outcome::Duplicate)
        }
        _ => Decision::Do(Task::AwaitCommand),
    })
}
