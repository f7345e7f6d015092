//! The threads that work through the queue.

mod failure;
mod triage;
mod worker;

use std::{
    sync::{Arc, mpsc::Sender},
    thread,
    time::Duration,
};

use retrial_live::github::{GitHub, GitHubError, PullRequestName};

use crate::{
    ServerError,
    job::{Job, now},
    secrets::DASHBOARD_TOKEN,
    service::Service,
    store::Store,
};

const DAY: Duration = Duration::from_secs(24 * 3600);
/// How long caches, and deliveries that began no review, are kept.
const KEPT_FOR: Duration = DAY.saturating_mul(30);

type Step = fn(&Service) -> Result<(), ServerError>;

/// A thread ends only if the queue or the data folder cannot be written, and tells `ending` why.
pub(crate) fn start(service: &Arc<Service>, ending: &Sender<Result<(), ServerError>>) {
    let repeat = |step: Step| {
        let service = Arc::clone(service);
        let ending = ending.clone();
        thread::spawn(move || {
            loop {
                if let Err(error) = step(&service) {
                    return ending.send(Err(error));
                }
            }
        });
    };
    // With one thread, what triage sees of a pull request never goes back in time.
    repeat(|service| take_up(service, service.wait_for(Store::next_for_triage)?, triage::run));
    for _ in 0..service.options.reviews_at_once {
        repeat(|service| take_up(service, service.wait_for(Store::claim)?, worker::run));
    }
    repeat(prune_daily);

    let service = Arc::clone(service);
    thread::spawn(move || log_problems(&service));
}

/// An error of GitHub's or the model's, or a panic, fails the one job.
fn take_up(
    service: &Service,
    job: Job,
    work: fn(&Service, &Job) -> Result<(), ServerError>,
) -> Result<(), ServerError> {
    // The memory that a thread has used is given back when it ends.
    match thread::scope(|scope| scope.spawn(|| work(service, &job)).join()) {
        Ok(Err(ServerError::GitHub(error))) => failure::count(service, &job, &error),
        Ok(result) => result,
        Err(_) => {
            failure::give_up(service, &job, "retrial crashed on this job; please report that")
        }
    }
}

fn connect(service: &Service, job: &Job) -> Result<(GitHub, PullRequestName), GitHubError> {
    let request = &job.request;
    let name = request.pull_request().ok_or_else(|| GitHubError::NotFound(request.to_string()))?;
    Ok((service.options.secrets.app.connect(request.installation_id, name.repository())?, name))
}

fn prune_daily(service: &Service) -> Result<(), ServerError> {
    service.store.prune(now() - KEPT_FOR.as_millis() as i64)?;
    if let Err(error) = service.folder.prune_caches(KEPT_FOR) {
        service.log(format_args!("cannot prune the caches: {error}"));
    }
    thread::sleep(DAY);
    Ok(())
}

fn log_problems(service: &Service) {
    let secrets = &service.options.secrets;
    if secrets.dashboard_token.is_none() {
        service.log(format_args!("{DASHBOARD_TOKEN} is not set, so there is no dashboard"));
    }
    match secrets.app.problems() {
        Ok(problems) => problems.iter().for_each(|problem| service.log(problem)),
        Err(error) => {
            service.log(format_args!("cannot check the App: {}", error.without_quotations()))
        }
    }
}
