//! Reviews a change for real: a model over HTTP, tools over git objects, and a recording of both.

mod address;
mod batch;
mod comparison;
mod endpoint;
mod redaction;
mod repository;
mod retry;
mod run;

use std::path::Path;

use itertools::Itertools;
use retrial_corpus::{
    InputError,
    recording::{Header, Line, Recording, Writer},
};
use retrial_harness::{
    agent::{Effort, Event, Provider, Request, Spent},
    policy::{Key, Policy, Settings},
    review::{self, Assignment, Discovery, Protocol},
};

pub use self::{
    batch::{Batch, Halt, UnknownCost},
    comparison::Comparison,
    endpoint::{Endpoint, EndpointError, Gateway},
    redaction::Redaction,
};
use crate::git::GitError;

/// Why a review could not be run. What a provider does wrong is an outcome, not an error.
#[derive(Debug, thiserror::Error)]
pub enum ReviewError {
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Recording(#[from] InputError),
    #[error("`{head}` changes nothing since `{base}`; commit the change, or name another --base")]
    NoChange { base: String, head: String },
    #[error("cannot resume {file}: it was recorded with {what}; repeat the first run's options")]
    OtherRun { file: String, what: String },
    #[error(
        "cannot resume: this version of retrial words its requests differently (stale prompts)"
    )]
    Stale,
}

/// One change to review.
pub struct Job {
    /// The name that reports and labels will use.
    pub case: String,
    /// The pull request that it is a head of.
    pub pull_request: Option<String>,
    /// Its commits.
    pub comparison: Comparison,
    /// Its title, in place of the first commit's subject.
    pub title: Option<String>,
    /// Candidates to verify, in place of discovery.
    pub discovery: Option<Discovery>,
}

/// What a person watching would like to know.
pub enum Progress<'a> {
    /// A request is going out, after this much was spent.
    Asking(&'a Request, &'a Spent),
    /// Something happened.
    Event(&'a Event),
    /// Credentials were taken out of what the model and the recording get.
    Redacted(&'a Redaction),
    /// A reply came whose cost is not known.
    UnknownCost(UnknownCost),
}

/// A model and a policy, which review one change after another.
pub struct Reviewer {
    /// Where the model is.
    pub endpoint: Endpoint,
    /// Which it is.
    pub provider: Provider,
    /// The settings of each review.
    pub policy: Policy,
    /// The batch that they are part of. Where it halts, a review is interrupted and can be resumed.
    pub batch: Option<Batch>,
}

/// The built-in settings of a live run, which explores for one turn more than a transcript.
pub fn default_policy() -> Policy {
    let mut policy = Policy::default();
    policy.agent.max_exploration_turns = 2;
    policy
}

impl Reviewer {
    /// Reviews `job` into a new recording at `path`.
    pub fn review(
        &mut self,
        job: &Job,
        path: &Path,
        progress: &dyn Fn(Progress),
    ) -> Result<Recording, ReviewError> {
        let mut redactions = Vec::new();
        let mut change = job.comparison.change(&self.endpoint, &mut redactions)?;
        if let Some(title) = &job.title {
            change.title = self.endpoint.scrub_from("the title", title.as_bytes(), &mut redactions);
        }
        redactions.iter().for_each(|redaction| progress(Progress::Redacted(redaction)));
        let starts_at_ceiling = self.provider.effort == Some(Effort::Max);
        let header = Header {
            case: job.case.clone(),
            pull_request: job.pull_request.clone(),
            base: job.comparison.base().to_string(),
            head: job.comparison.head().to_string(),
            started_at: jiff::Timestamp::now().as_millisecond().unsigned_abs(),
            host: self.endpoint.host().to_owned(),
            provider: self.provider.clone(),
            prompts: review::fingerprint(),
            synthetic: false,
            policy: self.policy.clone(),
            assignment: Assignment {
                change,
                discovery: job.discovery.clone(),
                starts_at_ceiling,
                protocol: Protocol::CURRENT,
            },
        };
        let writer = Writer::create(path, &header)?;
        self.run(job, Recording { header, ..Recording::default() }, writer, progress)
    }

    /// Counts what the recording at `path` has cost against the batch, before any is resumed.
    pub fn count_recorded(&mut self, job: &Job, path: &Path) -> Result<(), ReviewError> {
        let (_, recording) = self.reopen(job, path)?;
        if let Some(batch) = &mut self.batch {
            batch.count_recorded(&recording, &self.policy);
        }
        Ok(())
    }

    /// Goes on with the recording at `path`. What failed is tried again, and nothing else that it
    /// holds is asked for twice.
    pub fn resume(
        &mut self,
        job: &Job,
        path: &Path,
        progress: &dyn Fn(Progress),
    ) -> Result<Recording, ReviewError> {
        let (mut writer, mut recording) = self.reopen(job, path)?;
        let mut lines = if self.halt().is_none() { retry::retries(&recording) } else { Vec::new() };
        let goes_on = recording.end.is_none() || !lines.is_empty();
        // Only prices can differ.
        let new_prices = Settings::between(&recording.header.policy, &self.policy);
        if goes_on && !new_prices.0.is_empty() {
            lines.push(Line::Settings(new_prices));
        }
        for line in lines {
            writer.append(&line)?;
            recording.push(line);
        }
        self.run(job, recording, writer, progress)
    }

    /// Why no further review may start, if none may.
    pub fn halt(&self) -> Option<Halt> {
        self.batch.as_ref()?.halt()
    }

    fn reopen(&self, job: &Job, path: &Path) -> Result<(Writer, Recording), ReviewError> {
        let (writer, recording) = Writer::resume(path)?;
        match self.difference(job, &recording.header) {
            Some(what) => Err(ReviewError::OtherRun { file: path.display().to_string(), what }),
            None => Ok((writer, recording)),
        }
    }

    /// What the recorded run had that this one has not.
    fn difference(&self, job: &Job, recorded: &Header) -> Option<String> {
        let Header { base, head, provider, .. } = recorded;
        if base != job.comparison.base().as_str() || head != job.comparison.head().as_str() {
            Some(format!("--base {base} --head {head}"))
        } else if provider.model != self.provider.model {
            Some(format!("--model {}", provider.model))
        } else if *provider != self.provider {
            Some("other provider options".into())
        } else if recorded.assignment.discovery != job.discovery {
            Some("another --discovery-from".into())
        } else {
            let Settings(changed) = Settings::between(&self.policy, &recorded.policy);
            // A batch that stopped for want of prices is resumed with them.
            let is_price = |key| matches!(key, Key::InputPrice | Key::OutputPrice);
            let changed = changed.iter().filter(|setting| !is_price(setting.key()));
            let flags = changed.map(|setting| format!("--set {setting}")).join(" ");
            (!flags.is_empty()).then_some(flags)
        }
    }
}
