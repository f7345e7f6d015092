//! Drives the review machine: from the recording while that lasts, and then for real.

use std::{
    collections::HashMap,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use retrial_corpus::{
    recording::{Attempt, Recording, RecordingEnd, RecordingLine, Tape, ToolRun},
    stored::recording::RecordingWriter,
};
use retrial_harness::{
    agent::{MachineStep, Need, ParsedResponse, Request, Response},
    evidence::Tool,
    review::{self, tools},
    sha256_hex,
};

use super::{
    BatchBudget, Job, ReviewError, ReviewEvent, Reviewer, UnknownCost, endpoint::Received,
    repository::GitRepository,
};

const LONGEST_WAIT: Duration = Duration::from_secs(30);

impl Reviewer {
    pub(super) fn run(
        &mut self,
        job: &Job,
        mut recording: Recording,
        mut writer: RecordingWriter,
        on_event: &dyn Fn(ReviewEvent),
    ) -> Result<Recording, ReviewError> {
        let mut lines = Vec::new();
        let mut keep = |line| Ok(writer.append(lines.push_mut(line))?);
        self.drive(job, &recording, &mut keep, on_event)?;
        lines.into_iter().for_each(|line| recording.push(line));
        Ok(recording)
    }

    fn drive(
        &mut self,
        job: &Job,
        recorded: &Recording,
        keep: &mut dyn FnMut(RecordingLine) -> Result<(), ReviewError>,
        on_event: &dyn Fn(ReviewEvent),
    ) -> Result<(), ReviewError> {
        let header = &recorded.header;
        let session = &sha256_hex(format!("{}{}", header.head, header.started_at))[..16];
        let mut machine = review::start(&header.assignment, &header.policy, Tool::GIT);
        let mut repository = GitRepository::new(&job.commits, &self.endpoint)?;
        let mut tape = Tape::new(recorded);
        let mut retry_after = None;
        let has_ended = recorded.end.is_some();
        let mut answered_by_phase = HashMap::new();
        let was_halted = self.halt().is_some();
        let change = header.assignment.select(&header.policy).change;
        loop {
            let step = machine.step();
            let spent = machine.budget().total;
            match step {
                MachineStep::Done(_) if has_ended => break,
                MachineStep::Done(ending) => {
                    break keep(RecordingLine::End(Box::new(RecordingEnd::new(&ending, &spent))))?;
                }
                MachineStep::Need(Need::Event(event)) => on_event(ReviewEvent::Phase(&event)),
                MachineStep::Need(Need::Model(pending)) => {
                    let phase = &pending.request.phase;
                    let answered = answered_by_phase.entry(phase.clone()).or_insert(0);
                    let attempt = tape.attempt(phase);
                    if let Some(attempt) = attempt.filter(|a| a.digest == pending.request.digest())
                    {
                        *answered += 1;
                        pending.answer(
                            header.assignment.protocol.read(&attempt.response),
                            attempt.took_ms(),
                        );
                        continue;
                    }
                    // A retried phase can change what a later one asks. Nothing else may.
                    let is_retried = !recorded.abandoned.is_empty();
                    if has_ended || attempt.is_some() && !is_retried {
                        return Err(ReviewError::Stale);
                    }
                    if attempt.is_some() {
                        keep(RecordingLine::Retry {
                            phase: phase.clone(),
                            kept_attempts: *answered,
                        })?;
                        tape.drop_attempts(phase);
                    }
                    if was_halted || self.batch.as_ref().is_some_and(BatchBudget::is_at_limit) {
                        break;
                    }
                    on_event(ReviewEvent::Asking(&pending.request, &spent));
                    let (attempt, parsed) =
                        self.attempt(&pending.request, session, &mut retry_after, on_event);
                    if let Some(batch) = &mut self.batch {
                        batch.count(&parsed, &self.policy);
                    }
                    pending.answer(parsed, attempt.took_ms());
                    keep(RecordingLine::Attempt(attempt))?;
                }
                MachineStep::Need(Need::Tool(pending)) => {
                    match tape.tool(&pending.phase, &pending.call.signature) {
                        Some(run) => pending.answer(Arc::clone(&run.result), run.elapsed_ms),
                        None if has_ended => return Err(ReviewError::Stale),
                        None => {
                            let started = Instant::now();
                            let result =
                                Arc::new(tools::run(&pending.call, &change, &mut repository)?);
                            let elapsed_ms = milliseconds(started.elapsed());
                            for redaction in repository.take_redactions_shown_in(&result.content) {
                                on_event(ReviewEvent::Redacted(&redaction));
                            }
                            keep(RecordingLine::Tool(ToolRun {
                                phase: pending.phase.clone(),
                                signature: pending.call.signature.clone(),
                                elapsed_ms,
                                result: Arc::clone(&result),
                            }))?;
                            pending.answer(result, elapsed_ms);
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// Sends one attempt. `retry_after` carries the provider's wish from each to the next.
    fn attempt(
        &self,
        request: &Request,
        session: &str,
        retry_after: &mut Option<Duration>,
        on_event: &dyn Fn(ReviewEvent),
    ) -> (Attempt, ParsedResponse) {
        let wait = wait_before(request.attempt, retry_after.take());
        let waited_ms = milliseconds(wait).min(request.time_left_ms);
        thread::sleep(Duration::from_millis(waited_ms));

        let body = self.endpoint.dialect.request_body(&request.for_model(session), &self.provider);
        let started = Instant::now();
        let allowed_ms = request.allowance_ms(waited_ms);
        let mut redactions = Vec::new();
        let Received { response, parsed, retry_after: wish } =
            self.endpoint.post(&body, Duration::from_millis(allowed_ms), &mut redactions);
        *retry_after = wish;
        // Replay tells a late answer from one in time by this figure, so it must not straddle.
        let elapsed_ms = match response {
            Response::TimedOut => allowed_ms,
            _ => milliseconds(started.elapsed()).min(allowed_ms),
        };
        redactions.iter().for_each(|redaction| on_event(ReviewEvent::Redacted(redaction)));
        if let Some(cause) = UnknownCost::of(&parsed, &self.policy) {
            on_event(ReviewEvent::UnknownCost(cause));
        }
        let attempt = Attempt {
            phase: request.phase.clone(),
            kind: request.kind,
            digest: request.digest(),
            request_bytes: body.len(),
            output_limit: request.output_limit,
            waited_ms,
            elapsed_ms,
            response,
            news: request.news(),
        };
        (attempt, parsed)
    }
}

/// What the provider asked for, or else a random 50 to 100% of 1 s and then of 2 s.
fn wait_before(attempt: u32, retry_after: Option<Duration>) -> Duration {
    let jitter = 0.5 + f64::from(jiff::Timestamp::now().subsec_microsecond()) / 2e6;
    match (attempt, retry_after) {
        (1, _) => Duration::ZERO,
        (_, Some(wish)) => wish.min(LONGEST_WAIT),
        (_, None) => Duration::from_secs(1 << (attempt - 2)).mul_f64(jitter),
    }
}

fn milliseconds(duration: Duration) -> u64 {
    duration.as_millis() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_retries_wait_and_never_past_half_a_minute() {
        let hour = Some(Duration::from_secs(3600));
        assert_eq!((wait_before(1, hour), wait_before(2, hour)), (Duration::ZERO, LONGEST_WAIT));
        assert!((1000..=2000).contains(&wait_before(3, None).as_millis()));
    }
}
