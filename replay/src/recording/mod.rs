//! Runs a whole review on its recording, with no repository and no endpoint.

mod conclusion;
mod narrators;
mod result;

use std::sync::Arc;

use retrial_corpus::{
    Candidates, Usage,
    recording::{Recording, RecordingEnd, Tape},
};
use retrial_harness::{
    agent::{Event, MachineStep, Need, ParsedResponse, PendingRequest, PhaseName, Response, Spent},
    policy::Policy,
    review::{self, Protocol, ReviewEnding, Shortfall, Stopped},
};

use self::narrators::Narrators;
pub use self::{
    conclusion::Conclusion,
    result::{NoReview, PhaseResult, RecordingResult},
};
use crate::transcript::{Divergence, NarratedStep, Observer, StopCause, TranscriptResult};

/// What `policy` makes of a recorded review.
pub fn replay(recording: &Recording, policy: &Policy) -> RecordingResult {
    let mut result = run(recording, policy, None);
    let own = &recording.header.policy;
    // A divergence is the policy's doing only if the recording's own settings have none.
    if let Err(NoReview::Diverged { stale_prompts, .. }) = &mut result.review {
        *stale_prompts = policy == own
            || matches!(run(recording, own, None).review, Err(NoReview::Diverged { .. }));
        if *stale_prompts && let Some(recorded) = as_recorded(recording, policy) {
            return recorded;
        }
    }
    result
}

/// How the live run ended, if `policy` differs from its own in nothing that a model could notice.
fn as_recorded(recording: &Recording, policy: &Policy) -> Option<RecordingResult> {
    let header = &recording.header;
    let own = &recording.header.policy;
    let is_same = !policy.differs_in_conversation(own);
    let RecordingEnd {
        stop, outcome: recorded, discovery, review, shortfalls, usage, adapted, ..
    } = recording.end.clone().filter(|_| is_same)?;
    // The last line of a version 1 recording holds partial sums as if they were whole.
    let spent = recording.spent(own);
    let usage = Usage { tool_calls: usage.tool_calls, ..Usage::from(&spent) };
    let review = match stop {
        Some(stop) => Err(NoReview::stopped(recording.stopping_phase()?.clone(), stop)),
        None => Ok(Candidates { record: review?, recorded }),
    };
    Some(RecordingResult {
        review,
        discovery,
        ignored_files: header.assignment.select(own).ignored,
        phases: Vec::new(),
        usage,
        reported_cost_usd: spent.cost_usd(),
        shortfalls: [Shortfall::StalePrompts].into_iter().chain(shortfalls).collect(),
        adapted,
        unused_responses: 0,
        repeats_live_run: None,
    })
}

/// The same replay, step by step. Phases that ran side by side are told one after another.
pub fn steps(recording: &Recording, policy: &Policy) -> Vec<NarratedStep> {
    let mut narrators = Narrators::default();
    let divergence = match run(recording, policy, Some(&mut narrators)).review {
        Err(NoReview::Diverged { phase, divergence, .. }) => Some((phase, divergence)),
        _ => None,
    };
    narrators.finish(divergence)
}

fn run(
    recording: &Recording,
    policy: &Policy,
    mut narrators: Option<&mut Narrators>,
) -> RecordingResult {
    let assignment = &recording.header.assignment;
    let mut machine = review::start(assignment, policy);
    let tape = Tape::new(recording);
    let mut player = Player { policy, protocol: assignment.protocol, tape, phases: Vec::new() };
    let ending = loop {
        let answered = match machine.step() {
            MachineStep::Done(ending) => break Ok(ending),
            MachineStep::Need(Need::Event(event)) => {
                let phase = machine.phase().expect("only a phase has events");
                narrators.iter_mut().for_each(|all| all.of(&phase).event(&event));
                player.note(phase, event, &machine.budget().phase);
                Ok(())
            }
            MachineStep::Need(Need::Model(pending)) => {
                let phase = pending.request.phase.clone();
                narrators.iter_mut().for_each(|all| all.of(&phase).request(&pending.request));
                player.respond(pending).map_err(|divergence| (phase, divergence))
            }
            MachineStep::Need(Need::Tool(pending)) => {
                match player.tape.tool(&pending.phase, &pending.call.signature) {
                    Some(run) => {
                        pending.answer(Arc::clone(&run.result), run.elapsed_ms);
                        Ok(())
                    }
                    None => {
                        let call = pending.call.signature.to_string();
                        Err((pending.phase, Divergence::UnrecordedCall { call }))
                    }
                }
            }
        };
        if let Err((phase, divergence)) = answered {
            let cause = Some(divergence.clone().into());
            player.close(&phase, Vec::new(), cause, &machine.budget().phase);
            break Err((phase, divergence));
        }
    };
    player.conclude(recording, ending, &machine.budget().total)
}

struct Player<'a> {
    policy: &'a Policy,
    protocol: Protocol,
    tape: Tape<'a>,
    /// In order of their start.
    phases: Vec<PlayedPhase>,
}

struct PlayedPhase {
    name: PhaseName,
    requests: usize,
    /// Whether an attempt timed out that was answered when it was recorded.
    has_left_the_tape: bool,
    result: Option<TranscriptResult>,
}

impl Player<'_> {
    fn note(&mut self, name: PhaseName, event: Event, spent: &Spent) {
        match event {
            Event::Started(_) => {
                let phase =
                    PlayedPhase { name, requests: 0, has_left_the_tape: false, result: None };
                self.phases.push(phase);
            }
            Event::Ended(Ok(findings)) => self.close(&name, findings, None, spent),
            Event::Ended(Err(stop)) => self.close(&name, Vec::new(), Some(stop.into()), spent),
            _ => {}
        }
    }

    fn close(
        &mut self,
        name: &PhaseName,
        findings: Vec<String>,
        cause: Option<StopCause>,
        spent: &Spent,
    ) {
        if let Some(phase) = self.phases.iter_mut().find(|phase| phase.name == *name) {
            let mut result = TranscriptResult::new(findings, cause, spent, self.policy);
            (result.unused_responses, result.unused_tool_results) =
                self.tape.unused(|phase| phase == name);
            phase.result = Some(result);
        }
    }

    fn respond(&mut self, pending: PendingRequest) -> Result<(), Divergence> {
        let open = self.phases.iter_mut().find(|phase| phase.name == pending.request.phase);
        let open = open.expect("a phase starts before it asks");
        open.requests += 1;
        let asked = &pending.request;
        let request = open.requests;
        let kind = pending.request.kind;
        if open.has_left_the_tape {
            return Err(Divergence::OtherTimeout { request: request - 1, kind });
        }
        let attempt = self.tape.attempt(&open.name);
        let attempt = attempt.ok_or(Divergence::NoResponse { request, kind })?;
        if attempt.digest != asked.digest() {
            let recorded = attempt.news.clone();
            let replayed = asked.news();
            return Err(Divergence::OtherRequest { request, kind, recorded, replayed });
        }
        let response = self.protocol.read(&attempt.response);
        if !holds_under_limit(&response, attempt.output_limit, asked.output_limit) {
            let recorded = attempt.output_limit;
            let replayed = asked.output_limit;
            return Err(Divergence::OtherOutputLimit { request, kind, recorded, replayed });
        }
        let allowed = asked.allowance_ms(attempt.waited_ms);
        let had_timed_out = attempt.response == Response::TimedOut;
        if had_timed_out && attempt.elapsed_ms < allowed {
            return Err(Divergence::OtherTimeout { request, kind });
        }
        let is_late = attempt.elapsed_ms > allowed;
        open.has_left_the_tape = is_late && !had_timed_out;
        let response = if is_late { ParsedResponse::from(&Response::TimedOut) } else { response };
        pending.answer(response, attempt.waited_ms.saturating_add(attempt.elapsed_ms.min(allowed)));
        Ok(())
    }

    fn conclude(
        self,
        recording: &Recording,
        ending: Result<ReviewEnding, (PhaseName, Divergence)>,
        spent: &Spent,
    ) -> RecordingResult {
        let mut usage = Usage::from(spent);
        if ending.is_err() {
            usage = Usage { input_tokens: None, output_tokens: None, cost_usd: None, ..usage };
        }
        let end = recording.end.as_ref();
        let repeats_live_run = end.filter(|_| *self.policy == recording.header.policy);
        let repeats_live_run = repeats_live_run.map(|end| {
            ending.as_ref().is_ok_and(|now| RecordingEnd::new(now, spent).agrees_with(end))
        });
        let (unused_responses, _) = self.tape.unused(|_| true);
        let discovery = ending.as_ref().ok().and_then(|ending| ending.discovery.clone());
        let ignored_files = ending.as_ref().map(|e| e.ignored.clone()).unwrap_or_default();
        let adapted = ending.as_ref().map(|ending| ending.adapted).unwrap_or_default();
        let (review, shortfalls) = match ending {
            Ok(ReviewEnding { review: Ok(reviewed), shortfalls, .. }) => {
                let recorded = end.map(|end| end.outcome.clone()).unwrap_or_default();

                (Ok(Candidates { record: reviewed.record, recorded }), shortfalls)
            }
            Ok(ReviewEnding { review: Err(Stopped { phase, stop }), shortfalls, .. }) => {
                (Err(NoReview::stopped(phase, stop)), shortfalls)
            }
            Err((phase, Divergence::NoResponse { .. } | Divergence::UnrecordedCall { .. }))
                if end.is_none() =>
            {
                (Err(NoReview::Interrupted { phase }), Vec::new())
            }
            Err((phase, divergence)) => {
                (Err(NoReview::Diverged { phase, divergence, stale_prompts: false }), Vec::new())
            }
        };
        let phases = self.phases.into_iter().filter_map(|PlayedPhase { name, result, .. }| {
            Some(PhaseResult { phase: name, result: result? })
        });
        RecordingResult {
            discovery,
            adapted,
            ignored_files,
            phases: phases.collect(),
            usage,
            reported_cost_usd: spent.cost_usd(),
            shortfalls,
            unused_responses,
            repeats_live_run,
            review,
        }
    }
}

/// Whether the response stands under the request's output limit: the same one, or a lower one
/// that it is known to have stayed below or that had no part in it.
fn holds_under_limit(response: &ParsedResponse, recorded_limit: u64, limit: u64) -> bool {
    if limit >= recorded_limit {
        return limit == recorded_limit;
    }
    let was_rate_limited = response.status() == Some(429);
    was_rate_limited
        || response.completion().is_some_and(|completion| {
            completion.billed.output_tokens.is_some() && !completion.is_cut(limit)
        })
}
