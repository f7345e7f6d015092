//! A replay in words.

use retrial_harness::agent::{Event, Handling, Request, Stop};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Observer, PhaseOutcome, StopCause};

/// One thing that happened in a phase.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct NarratedStep {
    /// What happened.
    pub what: String,
    /// The rule that fired.
    pub rule: String,
}

#[derive(Default)]
pub(crate) struct Narrator {
    steps: Vec<NarratedStep>,
    requests: usize,
    names_phases: bool,
    /// The latest request, until something is said about it.
    open: Option<String>,
}

impl Narrator {
    pub(crate) fn of_phases() -> Self {
        Self { names_phases: true, ..Self::default() }
    }

    pub(crate) fn finish(mut self, divergence: Option<&StopCause>) -> Vec<NarratedStep> {
        if let Some(cause) = divergence {
            self.say(PhaseOutcome::Diverged, cause);
        }
        self.steps
    }

    fn say(&mut self, what: impl ToString, rule: impl ToString) {
        let what = self.open.take().unwrap_or_default() + &what.to_string();
        self.steps.push(NarratedStep { what, rule: rule.to_string() });
    }
}

impl Observer for Narrator {
    fn request(&mut self, request: &Request) {
        self.requests += 1;
        self.open = Some(format!("request {} ({}): ", self.requests, request.kind));
    }

    fn event(&mut self, event: &Event) {
        match event {
            Event::Started(phase) if self.names_phases => {
                self.requests = 0;
                self.say(format!("{phase} begins"), "each phase is a fresh conversation");
            }
            Event::Started(_) | Event::Ready(_) => {}
            Event::Adapting(fault) => self.say(fault, "a refused output limit is adapted once"),
            Event::Replied(0) => self.say("text", "a reply without tool calls offers an answer"),
            Event::Replied(1) => self.say("1 tool call", "calls run if the request offered tools"),
            Event::Replied(calls) => {
                self.say(format!("{calls} tool calls"), "calls run if the request offered tools");
            }
            Event::Retrying(fault) => self.say(fault, "a passing fault gets three attempts"),
            Event::Called(call, handling) => {
                let rule = match handling {
                    Handling::NotOffered => "refused: this turn did not offer it".to_owned(),
                    Handling::Cached => "cached: the same call ran before".to_owned(),
                    Handling::Capped => "refused: over the turn's or the phase's cap".to_owned(),
                    Handling::Executed(status) => format!("executed: {status}"),
                };
                self.say(&call.signature, rule);
            }
            Event::Decided(rule) => self.say(format!("next: {}", rule.next()), rule),
            Event::Unusable(fault) => self.say("the answer cannot be used", fault),
            Event::Ended(Ok(_)) => self.say(PhaseOutcome::Completed, "the answer parses"),
            Event::Ended(Err(stop @ Stop::Failed(_))) => self.say(PhaseOutcome::Failed, stop),
            Event::Ended(Err(stop)) => self.say(PhaseOutcome::BudgetExhausted, stop),
        }
    }
}
