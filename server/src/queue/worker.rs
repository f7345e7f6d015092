//! Does what triage has found for a job.

use retrial_live::{
    github::{GitHubError, PullRequestReview, ReviewOutcome, SupervisedReview},
    review::{ReviewError, ReviewEvent},
};
use retrial_replay::delivery::DeliveredVerdict;
use retrial_reports::render::comments::CommentWording;

use super::{connect, failure};
use crate::{
    ServerError,
    job::{Job, Outcome, State, Target, Task},
    service::{Service, page_of},
    webhook::{Request, Trigger},
};

/// A job that kills the service each time must not keep it down.
const MOST_STARTS: u32 = 30;

struct Work<'a> {
    service: &'a Service,
    job: &'a Job,
    target: &'a Target,
    review: SupervisedReview<'a>,
}

pub(super) fn run(service: &Service, job: &Job) -> Result<(), ServerError> {
    let Some(target) = &job.target else { return service.advance(job.id, |job| job.requeue(0)) };
    if job.starts >= MOST_STARTS && job.state != State::Failing {
        return failure::give_up(service, job, "it was begun too often without an end");
    }
    let options = &service.options;
    let (github, name) = connect(service, job)?;
    let public_url = options.public_url.as_ref();
    let public_url = public_url.filter(|_| options.secrets.dashboard_token.is_some());
    let details_url = public_url.map(|url| format!("{url}{}", page_of(job)));
    let review = SupervisedReview {
        review: PullRequestReview {
            github: &github,
            name: &name,
            options: &options.delivery,
            wording: &CommentWording,
            on_event: &|_, event| note_progress(service, job, event),
        },
        comparison: &target.comparison,
        details_url: details_url.as_deref(),
    };
    let work = Work { service, job, target, review };
    match target.task {
        _ if job.state == State::Failing => work.end_checks(),
        Task::Review => work.review(),
        Task::AwaitCommand => work.withhold(
            Outcome::AwaitsCommand,
            "Its author cannot write to this repository. Someone who can may comment \
             `@retrial review` to have this commit reviewed.",
        ),
        Task::Nothing => work.finish(Outcome::NotOpen),
        Task::UpdateVerdict => work.update_verdict(),
    }
}

impl Work<'_> {
    fn review(&self) -> Result<(), ServerError> {
        let Self { service, job, target, .. } = *self;
        let options = &service.options;
        let recording = service.folder.recording_of(job, target);
        // What an attempt has begun to pay for is finished.
        let is_going_on = job.starts > 0 && recording.exists();
        if let Some((outcome, remedy)) = self.limit_reached()?.filter(|_| !is_going_on) {
            return self.withhold(outcome, remedy);
        }

        let (setup, stop_switch) = options.reviewer.stoppable();
        service.running().insert(job.id, stop_switch);
        service.log_job(job, format_args!("Reviewing {}", &target.comparison.head[..12]));
        let clone = service.folder.clone_for(target);
        let attempted = self.review.attempt(setup, &clone, &recording);
        service.running().remove(&job.id);
        match attempted {
            Ok(ReviewOutcome::Delivered { verdict, open, .. }) => {
                service.folder.file_as_delivered(job, target)?;
                service.advance(job.id, |job| set_verdict(job, &verdict, open))
            }
            Ok(_) => self.hand_over(),
            Err(GitHubError::Review(error)) => match *error {
                // It is damaged, or the service now has another model, policy or version.
                ReviewError::RecordingTaken(_) | ReviewError::Stale => {
                    service.folder.set_aside(job, target)?;
                    service.advance(job.id, |job| job.requeue(0))
                }
                ReviewError::NoChange { .. } => {
                    self.withhold(Outcome::NoChange, "Its head has the same files as its base.")
                }
                error => Err(GitHubError::from(error).into()),
            },
            Err(error) => Err(error.into()),
        }
    }

    /// With its remedy.
    fn limit_reached(&self) -> Result<Option<(Outcome, &'static str)>, ServerError> {
        let Service { store, options, .. } = self.service;
        let jobs =
            store.of_pull_request(self.target.repository_id, self.job.request.pull_number)?;
        let spent_usd: f64 = jobs.iter().map(|job| job.spent_usd).sum();
        Ok(if spent_usd >= options.delivery.max_total_cost_usd {
            Some((
                Outcome::OverPullRequestLimit,
                "Whoever runs the service can raise `--max-total-cost-usd`.",
            ))
        } else if store.spent_today()?.usd >= options.max_daily_cost_usd {
            Some((Outcome::OverDailyLimit, "After midnight UTC, comment `@retrial review`."))
        } else {
            None
        })
    }

    /// Ends the job, and has triage look at its pull request again. The delivery for what has
    /// taken its place may have been lost, or never sent.
    fn hand_over(&self) -> Result<(), ServerError> {
        let trigger = Trigger::Changed;
        let delivery_id = format!("after job {}", self.job.id);
        let successor = Request { delivery_id, trigger, ..self.job.request.clone() };
        self.service.store.supersede(self.job.id, &successor)?;
        self.service.log_job(self.job, "Superseded");
        self.service.wake();
        Ok(())
    }

    fn withhold(&self, outcome: Outcome, explanation: &str) -> Result<(), ServerError> {
        self.review.withhold(outcome.in_words(), explanation)?;
        self.finish(outcome)
    }

    fn update_verdict(&self) -> Result<(), ServerError> {
        let Self { service, job, target, .. } = *self;
        let jobs = service.store.of_pull_request(target.repository_id, job.request.pull_number)?;
        let latest = jobs.iter().rfind(|other| {
            other.is_for(Task::Review, &target.comparison)
                && other.outcome.is_some_and(Outcome::is_delivered)
                && service.folder.recording_of(other, target).exists()
        });
        if let Some(latest) = latest
            && let ReviewOutcome::Delivered { verdict, open, .. } =
                self.review.deliver_again(&service.folder.recording_of(latest, target))?
        {
            service.advance(latest.id, |latest| set_verdict(latest, &verdict, open))?;
        }
        self.finish(Outcome::UpToDate)
    }

    fn end_checks(&self) -> Result<(), ServerError> {
        self.review.give_up(self.job.error.as_deref().unwrap_or_default())?;
        self.service.advance(self.job.id, |job| job.state = State::Dead)
    }

    fn finish(&self, outcome: Outcome) -> Result<(), ServerError> {
        self.service.advance(self.job.id, |job| job.finish(outcome))
    }
}

fn set_verdict(job: &mut Job, verdict: &DeliveredVerdict, open: usize) {
    job.finish(match verdict {
        DeliveredVerdict::Pass => Outcome::Passed,
        DeliveredVerdict::Fail => Outcome::FindingsOpen,
        DeliveredVerdict::Doubt(_) => Outcome::InDoubt,
        DeliveredVerdict::NoReview(_) => Outcome::NoReview,
    });
    job.open_findings = open as u32;
    if let DeliveredVerdict::NoReview(reason) = verdict {
        job.error = Some(reason.clone());
    }
}

fn note_progress(service: &Service, job: &Job, event: ReviewEvent) {
    let enter = |phase: String| service.store.update(job.id, |job| job.phase = Some(phase));
    let noted = match event {
        ReviewEvent::Billed(billed) => service.store.add_spending(job.id, billed),
        ReviewEvent::Asking(request, _) => enter(request.phase.to_string()),
        ReviewEvent::JobEnded => enter("publishing".into()),
        _ => Ok(()),
    };
    if let Err(error) = noted {
        service.log_job(job, error);
    }
}
