//! What becomes of a job whose attempt has failed.

use retrial_live::github::GitHubError;

use crate::{
    ServerError,
    job::{Job, State, now},
    service::Service,
};

const RETRY_PAUSES_MS: [i64; 3] = [5000, 15_000, 45_000];
/// Telling the pull request of a job that was given up on is tried every minute, for about a day.
const FAILING_PAUSE_MS: i64 = 60_000;
const MOST_FAILURES: u32 = 1440;

/// `job` is as it was before the attempt.
pub(super) fn count(service: &Service, job: &Job, error: &GitHubError) -> Result<(), ServerError> {
    service.log_job(job, error.without_quotations());
    if job.state == State::Failing {
        let goes_on = error.is_transient() && job.failures < MOST_FAILURES;
        return service.advance(job.id, |job| {
            job.state = if goes_on { State::Failing } else { State::Dead };
            job.due_at = now() + FAILING_PAUSE_MS;
            job.failures += 1;
        });
    }
    let pause = RETRY_PAUSES_MS.get(job.failures as usize).filter(|_| error.is_transient());
    match (error, pause) {
        // The next attempt finds out what has become of the pull request.
        (GitHubError::Stopped, _) => service.advance(job.id, |job| job.requeue(0)),
        (GitHubError::RateLimited(wait), _) => {
            service.advance(job.id, |job| job.requeue(now() + wait.as_millis() as i64))
        }
        (_, Some(pause)) => service.advance(job.id, |job| {
            job.requeue(now() + pause);
            job.failures += 1;
            job.error = Some(error.to_string());
        }),
        // Nothing is known of its pull request yet, so triage goes on trying.
        (_, None) if job.target.is_none() && error.is_transient() => {
            service.advance(job.id, |job| {
                job.state = State::Failing;
                job.due_at = now() + FAILING_PAUSE_MS;
                job.error = Some(error.to_string());
            })
        }
        (_, None) => give_up(service, job, &error.to_string()),
    }
}

/// Makes it a dead letter, once its checks say so.
pub(super) fn give_up(service: &Service, job: &Job, reason: &str) -> Result<(), ServerError> {
    service.running().remove(&job.id);
    // A pass that could not be brought up to date must not stand either.
    let has_open_checks = job.target.is_some() && job.state != State::Failing;
    service.advance(job.id, |job| {
        job.state = if has_open_checks { State::Failing } else { State::Dead };
        job.due_at = 0;
        job.error = Some(reason.into());
    })
}
