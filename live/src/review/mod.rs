//! Reviews changes for real: a model over HTTP, tools over git objects, and a recording of both.
//!
//! [`review`] is the whole use case. A caller that makes its own jobs or policy can take its steps
//! one by one: [`plan`], [`load_policy`] and [`Reviewer::review_all`].

mod attempt;
mod batch;
mod batch_budget;
mod commit_range;
mod driver;
mod earlier_discovery;
mod endpoint;
mod error;
mod event;
mod job;
pub(crate) mod plan;
mod policy;
mod provider;
pub(crate) mod recording_path;
mod redaction;
mod repository;
pub(crate) mod retry;
mod reviewer;
mod setup;
mod stop;

use std::num::NonZeroUsize;

pub use self::{
    batch::{BatchResult, FinishedReview},
    batch_budget::{BatchBudget, Halt, UnknownCost},
    commit_range::CommitRange,
    endpoint::{Endpoint, EndpointError},
    error::ReviewError,
    event::ReviewEvent,
    job::Job,
    plan::{Changes, PlanOptions, PlannedJob, plan},
    policy::{PolicyOptions, PolicySource, load_policy},
    provider::ModelOptions,
    redaction::Redaction,
    reviewer::Reviewer,
    setup::ReviewerSetup,
    stop::StopSwitch,
};

/// Reviews and records each change. All options are checked before anything is paid for.
///
/// Up to `parallel` reviews run at once, and `on_event` is told which job an event is from, if any.
/// `on_finished` gets the reviews in the order of the plan. An error from it stops the batch.
pub fn review<E: From<ReviewError>>(
    setup: ReviewerSetup,
    plan_options: &PlanOptions,
    policy_options: &PolicyOptions,
    parallel: NonZeroUsize,
    on_event: &(dyn Fn(Option<&PlannedJob>, ReviewEvent) + Sync),
    on_finished: impl FnMut(&FinishedReview) -> Result<(), E>,
) -> Result<BatchResult, E> {
    let jobs = plan(plan_options)?;
    let (sole_change, batch) = match plan_options.changes {
        Changes::One { .. } => (Some(&jobs[0].job.commits), None),
        Changes::Corpus { max_total_cost_usd, .. } => {
            (None, Some(BatchBudget::new(max_total_cost_usd)))
        }
    };
    let policy = load_policy(policy_options, sole_change, &|event| on_event(None, event))?;
    let reviewer = Reviewer::new(setup, policy, parallel, batch);
    reviewer.review_all(&jobs, &|job, event| on_event(Some(job), event), on_finished)
}
