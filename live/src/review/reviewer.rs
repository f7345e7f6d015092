//! Begins one review, or goes on with its recording.

use std::{
    num::NonZeroUsize,
    path::Path,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};

use itertools::Itertools;
use retrial_corpus::{
    recording::{Recording, RecordingHeader, RecordingLine},
    stored::recording::RecordingWriter,
};
use retrial_harness::{
    agent::ParsedResponse,
    policy::{Key, Policy, Settings},
    review::{self, Assignment, Protocol},
};
use retrial_wire::{Effort, Provider};

use super::{
    BatchBudget, Endpoint, Halt, Job, ReviewError, ReviewEvent, ReviewerSetup, retry::Retry,
};
use crate::dependencies::Dependencies;

/// A model and a policy, which review changes.
pub struct Reviewer {
    pub(super) endpoint: Endpoint,
    pub(super) provider: Provider,
    pub(super) dependencies: Option<Arc<Dependencies>>,
    pub(super) policy: Policy,
    /// How many reviews may run at once. With 1, their phases do not overlap either.
    pub(super) parallel: NonZeroUsize,
    /// The batch that they are part of. Where it halts, a review is interrupted and can be resumed.
    batch: Option<Mutex<BatchBudget>>,
    /// Whether an error has ended the batch, which interrupts the reviews that are under way.
    is_given_up: AtomicBool,
}

impl Reviewer {
    pub fn new(
        setup: ReviewerSetup,
        policy: Policy,
        parallel: NonZeroUsize,
        batch: Option<BatchBudget>,
    ) -> Self {
        let ReviewerSetup { endpoint, provider, dependencies } = setup;
        let batch = batch.map(Mutex::new);
        Self {
            endpoint,
            provider,
            dependencies,
            policy,
            parallel,
            batch,
            is_given_up: AtomicBool::new(false),
        }
    }

    /// Reviews `job` into a new recording at `path`.
    pub(super) fn record(
        &self,
        job: &Job,
        path: &Path,
        on_event: &dyn Fn(ReviewEvent),
    ) -> Result<Recording, ReviewError> {
        let mut redactions = Vec::new();
        let mut change = job.commits.change(&self.endpoint, &mut redactions)?;
        if let Some(title) = &job.title {
            change.title = self.endpoint.scrub_from("the title", title.as_bytes(), &mut redactions);
        }
        if let Some(text) = &job.description {
            change.description =
                self.endpoint.scrub_from("the description", text.as_bytes(), &mut redactions);
        }
        redactions.iter().for_each(|redaction| on_event(ReviewEvent::Redacted(redaction)));
        let starts_at_ceiling = self.provider.effort == Some(Effort::Max);
        let header = RecordingHeader {
            case: job.case.clone(),
            pull_request: job.pull_request.clone(),
            base: job.commits.base().to_string(),
            head: job.commits.head().to_string(),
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
                one_at_a_time: self.parallel.get() == 1,
                reads_dependencies: self.dependencies.is_some(),
                has_terminal: true,
            },
        };
        let writer = RecordingWriter::create(path, &header)?;
        self.run(job, Recording { header, ..Recording::default() }, writer, on_event)
    }

    /// Goes on with a recording that was reopened. Nothing that it holds is asked for twice, except
    /// what `retry` takes back.
    pub(super) fn resume(
        &self,
        job: &Job,
        mut writer: RecordingWriter,
        mut recording: Recording,
        retry: Retry,
        on_event: &dyn Fn(ReviewEvent),
    ) -> Result<Recording, ReviewError> {
        let mut lines = if self.halt().is_none() { retry.lines(&recording) } else { Vec::new() };
        let goes_on = recording.end.is_none() || !lines.is_empty();
        // Only prices can differ.
        let new_prices = Settings::between(&recording.header.policy, &self.policy);
        if goes_on && !new_prices.0.is_empty() {
            lines.push(RecordingLine::Settings(new_prices));
        }
        for line in lines {
            writer.append(&line)?;
            recording.push(line);
        }
        self.run(job, recording, writer, on_event)
    }

    /// Why no further review may start, if none may.
    pub(super) fn halt(&self) -> Option<Halt> {
        self.batch()?.halt()
    }

    pub(super) fn batch(&self) -> Option<MutexGuard<'_, BatchBudget>> {
        Some(self.batch.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Whether even a review that is under way must make no further request.
    pub(super) fn must_send_nothing(&self) -> bool {
        self.is_given_up.load(Ordering::Relaxed)
            || self.is_stopped()
            || self.batch().is_some_and(|batch| batch.is_at_limit())
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.endpoint.stop_switch.is_stopped()
    }

    pub(super) fn give_up(&self) {
        self.is_given_up.store(true, Ordering::Relaxed);
    }

    /// Counts a response that has just come.
    pub(super) fn count(&self, response: &ParsedResponse) {
        if let Some(mut batch) = self.batch() {
            batch.count(response, &self.policy);
        }
    }

    /// Opens the recording at `path`, if it is of the same job and settings.
    pub(super) fn reopen(
        &self,
        job: &Job,
        path: &Path,
    ) -> Result<(RecordingWriter, Recording), ReviewError> {
        let (writer, recording) = RecordingWriter::resume(path)?;
        match self.difference(job, &recording.header) {
            Some(what) => Err(ReviewError::OtherRun { file: path.display().to_string(), what }),
            None => Ok((writer, recording)),
        }
    }

    /// What the recorded run had that this one has not.
    fn difference(&self, job: &Job, recorded: &RecordingHeader) -> Option<String> {
        let RecordingHeader { base, head, provider, .. } = recorded;
        if !job.commits.are_those_of(recorded) {
            Some(format!("--base {base} --head {head}"))
        } else if provider.model != self.provider.model {
            Some(format!("--model {}", provider.model))
        } else if provider.dialect != self.provider.dialect {
            Some(format!("--dialect {}", provider.dialect))
        } else if *provider != self.provider {
            Some("other provider options".into())
        } else if recorded.assignment.reads_dependencies && self.dependencies.is_none() {
            Some("--registry".into())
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
