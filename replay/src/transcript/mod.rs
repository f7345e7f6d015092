//! Runs an agent phase on recorded responses and tool results.

pub mod evaluation;
mod result;
mod steps;

use std::sync::Arc;

use retrial_corpus::transcript::Transcript;
use retrial_harness::{
    agent::{Event, MachineStep, Need, Phase, Request, RequestKind, Toolbox},
    policy::Policy,
};

pub(crate) use self::steps::Narrator;
pub use self::{
    result::{Divergence, PhaseOutcome, StopCause, TranscriptResult},
    steps::NarratedStep,
};

/// What `policy` makes of a transcript that was recorded under `recorded`.
pub fn replay(transcript: &Transcript, recorded: &Policy, policy: &Policy) -> TranscriptResult {
    run(transcript, recorded_kinds(transcript, recorded, policy).as_deref(), policy, &mut ())
}

/// The same replay, step by step.
pub fn steps(transcript: &Transcript, recorded: &Policy, policy: &Policy) -> Vec<NarratedStep> {
    let mut narrator = Narrator::default();
    let recorded_kinds = recorded_kinds(transcript, recorded, policy);
    let result = run(transcript, recorded_kinds.as_deref(), policy, &mut narrator);
    narrator.finish(result.cause.as_ref().filter(|_| result.outcome == PhaseOutcome::Diverged))
}

/// Follows a replay without changing it.
pub(crate) trait Observer {
    fn request(&mut self, _: &Request) {}
    fn event(&mut self, _: &Event) {}
}

impl Observer for () {}

impl Observer for Vec<RequestKind> {
    fn request(&mut self, request: &Request) {
        self.push(request.kind);
    }
}

/// The kind of request that each response answered, unless `policy` must ask for the same kinds.
fn recorded_kinds(
    transcript: &Transcript,
    recorded: &Policy,
    policy: &Policy,
) -> Option<Vec<RequestKind>> {
    recorded.differs_in_conversation(policy).then(|| {
        let mut kinds = Vec::new();
        run(transcript, None, recorded, &mut kinds);
        kinds
    })
}

fn run(
    transcript: &Transcript,
    recorded_kinds: Option<&[RequestKind]>,
    policy: &Policy,
    observer: &mut impl Observer,
) -> TranscriptResult {
    let mut machine = Phase::alone(policy, Toolbox::default());
    let mut responses = 0;
    let mut tools = 0;
    let mut findings = Vec::new();
    let cause = loop {
        match machine.step() {
            MachineStep::Done((answer, _)) => break answer.err().map(StopCause::from),
            MachineStep::Need(Need::Event(Event::Ended(Ok(keys)))) => {
                findings.clone_from(&keys);
                observer.event(&Event::Ended(Ok(keys)));
            }
            MachineStep::Need(Need::Event(event)) => observer.event(&event),
            MachineStep::Need(Need::Model(pending)) => {
                let request = responses + 1;
                let kind = pending.request.kind;
                observer.request(&pending.request);
                let Some(response) = transcript.responses.get(responses) else {
                    break Some(Divergence::NoResponse { request, kind }.into());
                };
                let recorded =
                    recorded_kinds.map_or(Some(kind), |kinds| kinds.get(responses).copied());
                if recorded != Some(kind) {
                    break Some(Divergence::OtherKind { request, kind, recorded }.into());
                }
                responses += 1;
                pending.answer(response, 0);
            }
            MachineStep::Need(Need::Tool(pending)) => match transcript.tools.get(tools) {
                Some(next) if next.name == pending.call.name => {
                    tools += 1;
                    pending.answer(Arc::clone(&next.result), 0);
                }
                next => {
                    let tool = pending.call.name.clone();
                    let recorded = next.map(|n| n.name.clone());
                    break Some(
                        Divergence::NoToolResult { call: tools + 1, tool, recorded }.into(),
                    );
                }
            },
        }
    };
    TranscriptResult {
        unused_responses: transcript.responses.len() - responses,
        unused_tool_results: transcript.tools.len() - tools,
        ..TranscriptResult::new(findings, cause, &machine.budget().total, policy)
    }
}
