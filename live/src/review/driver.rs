//! Drives the review machine: from the recording while that lasts, and then for real.
//!
//! Requests go out as soon as they are ready, and responses are recorded as soon as they come. The
//! machine takes them in its own order, so the order of their coming changes nothing.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        mpsc::{self, Receiver, Sender},
    },
    thread::{self, Scope},
    time::{Duration, Instant},
};

use retrial_corpus::{
    recording::{Recording, RecordingEnd, RecordingLine, Tape, ToolRun},
    stored::recording::RecordingWriter,
};
use retrial_harness::{
    agent::{
        Billing, Event, Fault, MachineStep, Need, ParsedResponse, PendingCall, PhaseName, Request,
        Spent,
    },
    review::{self, ChangeUnderReview, tools},
    sha256_hex,
};

use super::{
    Job, ReviewError, ReviewEvent, Reviewer, UnknownCost,
    attempt::{EndedAttempt, OutgoingAttempt, milliseconds},
    repository::GitRepository,
};

impl Reviewer {
    pub(super) fn run(
        &self,
        job: &Job,
        mut recording: Recording,
        writer: RecordingWriter,
        on_event: &dyn Fn(ReviewEvent),
    ) -> Result<Recording, ReviewError> {
        let (sender, arrivals) = mpsc::channel();
        let mut driver = Driver {
            reviewer: self,
            recorded: &recording,
            tape: Tape::new(&recording),
            repository: GitRepository::new(
                &job.commits,
                &self.endpoint,
                self.dependencies.as_deref(),
            )?,
            writer,
            new_lines: Vec::new(),
            phases: HashMap::new(),
            sender,
            arrivals,
            was_halted: self.halt().is_some(),
            on_event,
        };
        thread::scope(|scope| {
            let driven = driver.drive(scope);
            // What is on its way has been paid for, however the review has ended.
            let kept = driver.receive_the_rest();
            driven.and(kept)
        })?;
        let Driver { new_lines, .. } = driver;
        new_lines.into_iter().for_each(|line| recording.push(line));
        Ok(recording)
    }
}

struct Driver<'a> {
    reviewer: &'a Reviewer,
    recorded: &'a Recording,
    tape: Tape<'a>,
    repository: GitRepository<'a>,
    writer: RecordingWriter,
    new_lines: Vec<RecordingLine>,
    phases: HashMap<PhaseName, PhaseProgress>,
    sender: Sender<thread::Result<EndedAttempt>>,
    arrivals: Receiver<thread::Result<EndedAttempt>>,
    was_halted: bool,
    on_event: &'a dyn Fn(ReviewEvent),
}

#[derive(Default)]
struct PhaseProgress {
    request: RequestState,
    /// How many of its attempts the recording has answered.
    replayed: usize,
    retry_after: Option<Duration>,
}

/// Where the latest request of a phase has got to.
#[derive(Default)]
enum RequestState {
    #[default]
    NotBegun,
    InFlight,
    Answered {
        response: ParsedResponse,
        took_ms: u64,
    },
    /// The batch has halted, so it was not sent.
    HeldBack,
}

impl<'a> Driver<'a> {
    fn drive<'scope>(&mut self, scope: &'scope Scope<'scope, 'a>) -> Result<(), ReviewError> {
        let header = &self.recorded.header;
        let mut machine = review::start(&header.assignment, &header.policy);
        let change = header.assignment.select(&header.policy).change;
        loop {
            let step = machine.step();
            let spent = machine.budget().total;
            match step {
                MachineStep::Done(_) if self.recorded.end.is_some() => return Ok(()),
                MachineStep::Done(ending) => {
                    let end = RecordingEnd::new(&ending, &spent);
                    return self.keep(RecordingLine::End(Box::new(end)));
                }
                MachineStep::Need(Need::Event(Event::Ready(request))) => {
                    self.begin(&request, &spent, scope)?;
                }
                MachineStep::Need(Need::Event(event)) => {
                    (self.on_event)(ReviewEvent::Phase(&event));
                }
                MachineStep::Need(Need::Model(pending)) => {
                    let phase = &pending.request.phase;
                    if matches!(self.progress(phase).request, RequestState::NotBegun) {
                        self.begin(&pending.request, &spent, scope)?;
                    }
                    while matches!(self.progress(phase).request, RequestState::InFlight) {
                        self.receive_next()?;
                    }
                    let state = std::mem::take(&mut self.progress(phase).request);
                    let RequestState::Answered { response, took_ms } = state else { return Ok(()) };
                    pending.answer(response, took_ms);
                }
                MachineStep::Need(Need::Tool(pending)) => self.run_tool(pending, &change)?,
            }
        }
    }

    fn progress(&mut self, phase: &PhaseName) -> &mut PhaseProgress {
        self.phases.entry(phase.clone()).or_default()
    }

    /// Answers `request` from the recording, or else sends it.
    fn begin<'scope>(
        &mut self,
        request: &Request,
        spent: &Spent,
        scope: &'scope Scope<'scope, 'a>,
    ) -> Result<(), ReviewError> {
        if self.answer_from_the_recording(request)? {
            return Ok(());
        }
        // The batch's limit must count all that has come.
        while let Ok(ended) = self.arrivals.try_recv() {
            self.receive(ended)?;
        }
        if self.was_halted || self.reviewer.must_send_nothing() {
            self.progress(&request.phase).request = RequestState::HeldBack;
            return Ok(());
        }
        (self.on_event)(ReviewEvent::Asking(request, spent));
        let header = &self.recorded.header;
        let session = &sha256_hex(format!("{}{}", header.head, header.started_at))[..16];
        let Reviewer { endpoint, provider, .. } = self.reviewer;
        let progress = self.progress(&request.phase);
        let outgoing =
            OutgoingAttempt::new(request, provider, session, progress.retry_after.take());
        progress.request = RequestState::InFlight;
        let sender = self.sender.clone();
        // A panic is passed on, or the review would wait for this attempt for ever.
        let send = std::panic::AssertUnwindSafe(move || outgoing.send(endpoint));
        scope.spawn(move || drop(sender.send(std::panic::catch_unwind(send))));
        Ok(())
    }

    /// Returns whether the recording holds this attempt. One that it holds in its place is taken back.
    fn answer_from_the_recording(&mut self, request: &Request) -> Result<bool, ReviewError> {
        let phase = &request.phase;
        let has_ended = self.recorded.end.is_some();
        let Some(attempt) = self.tape.attempt(phase) else {
            return if has_ended { Err(ReviewError::Stale) } else { Ok(false) };
        };
        if attempt.digest == request.digest() && attempt.output_limit == request.output_limit {
            let response = self.recorded.header.assignment.protocol.read(&attempt.response);
            let progress = self.progress(phase);
            progress.replayed += 1;
            progress.request = RequestState::Answered { response, took_ms: attempt.took_ms() };
            return Ok(true);
        }
        // A retried phase can change what another asks. Nothing else may.
        if has_ended || self.recorded.abandoned.is_empty() {
            return Err(ReviewError::Stale);
        }
        let kept_attempts = self.progress(phase).replayed;
        self.keep(RecordingLine::Retry { phase: phase.clone(), kept_attempts })?;
        self.tape.drop_attempts(phase);
        Ok(false)
    }

    fn receive_the_rest(&mut self) -> Result<(), ReviewError> {
        while self.phases.values().any(|phase| matches!(phase.request, RequestState::InFlight)) {
            self.receive_next()?;
        }
        Ok(())
    }

    fn receive_next(&mut self) -> Result<(), ReviewError> {
        self.receive(self.arrivals.recv().expect("the driver holds a sender"))
    }

    fn receive(&mut self, ended: thread::Result<EndedAttempt>) -> Result<(), ReviewError> {
        let EndedAttempt { attempt, parsed, retry_after, redactions } =
            ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        self.reviewer.count(&parsed);
        self.tell_cost(&parsed);
        redactions.iter().for_each(|redaction| (self.on_event)(ReviewEvent::Redacted(redaction)));
        if let Some(cause) = UnknownCost::of(&parsed, &self.reviewer.policy) {
            (self.on_event)(ReviewEvent::UnknownCost(cause));
        }
        let progress = self.progress(&attempt.phase);
        progress.retry_after = retry_after;
        progress.request = RequestState::Answered { response: parsed, took_ms: attempt.took_ms() };
        self.keep(RecordingLine::Attempt(attempt))
    }

    fn tell_cost(&self, response: &ParsedResponse) {
        let billed = Billing::new(&self.reviewer.policy).bill_parsed(response);
        let was_turned_away = match response.fault() {
            Some(Fault::Broken(_)) => !self.reviewer.is_stopped(),
            _ => response.status().is_some_and(|status| status >= 300),
        };
        if !was_turned_away || billed.cost_usd.is_some() {
            (self.on_event)(ReviewEvent::Billed(billed));
        }
    }

    fn run_tool(
        &mut self,
        pending: PendingCall,
        change: &ChangeUnderReview,
    ) -> Result<(), ReviewError> {
        if let Some(run) = self.tape.tool(&pending.phase, &pending.call.signature) {
            pending.answer(Arc::clone(&run.result), run.elapsed_ms);
            return Ok(());
        }
        if self.recorded.end.is_some() {
            return Err(ReviewError::Stale);
        }
        let started = Instant::now();
        let result = Arc::new(tools::run(&pending.call, change, &mut self.repository)?);
        let elapsed_ms = milliseconds(started.elapsed());
        for redaction in self.repository.take_redactions_shown_in(&result.content) {
            (self.on_event)(ReviewEvent::Redacted(&redaction));
        }
        self.keep(RecordingLine::Tool(ToolRun {
            phase: pending.phase.clone(),
            signature: pending.call.signature.clone(),
            elapsed_ms,
            result: Arc::clone(&result),
        }))?;
        pending.answer(result, elapsed_ms);
        Ok(())
    }

    fn keep(&mut self, line: RecordingLine) -> Result<(), ReviewError> {
        Ok(self.writer.append(self.new_lines.push_mut(line))?)
    }
}
