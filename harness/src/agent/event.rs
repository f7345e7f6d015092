//! What a phase reports as it goes, and why it may end without an answer.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

use super::{Limit, PhaseName, Request, RequestKind, ToolCall};
use crate::evidence::ToolStatus;

/// Something that happened. No event needs an answer.
#[derive(Clone, Debug)]
pub enum Event {
    Started(PhaseName),
    /// This attempt can go out now. Its response is asked for once other phases have had a turn.
    Ready(Rc<Request>),
    /// The provider refused the output limit or its name, and the request goes again as it asked.
    Adapting(Fault),
    /// An attempt gave a reply with this many tool calls.
    Replied(usize),
    /// An attempt gave no reply, and another follows.
    Retrying(Fault),
    Called(Rc<ToolCall>, Handling),
    Decided(TurnRule),
    /// The answer could not be used, for this reason.
    Unusable(String),
    /// The phase is over, with the keys of any findings in its answer.
    Ended(Result<Vec<String>, Stop>),
}

/// What became of a tool call, in the order the rules are tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handling {
    NotOffered,
    /// The phase has run the same call before.
    Cached,
    /// The turn or the phase has no call left.
    Capped,
    /// It ran, with this result.
    Executed(ToolStatus),
}

/// The rule that chooses the next request. It displays as its reason.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq)]
pub enum TurnRule {
    #[strum(to_string = "agent.require_initial_tool_call is set and no call has succeeded")]
    NeedsEvidence,
    #[strum(to_string = "the diff was cut and too few patches have been read")]
    NeedsPatches,
    #[strum(to_string = "the file list names patches that have not been read")]
    Inventory,
    #[strum(to_string = "a result was cut or a call was invalid, which earns one recovery turn")]
    Trouble,
    #[strum(to_string = "a patch was cut and its next part can be read")]
    Continuation,
    #[strum(to_string = "agent.max_exploration_turns allows another turn and a result was new")]
    NewEvidence,
    #[strum(to_string = "agent.max_exploration_turns allows another turn and evidence is missing")]
    SpareTurn,
    #[strum(to_string = "a call was over the cap, which forfeits any further turn")]
    Capped,
    #[strum(to_string = "too little of the budget is left for another turn")]
    WrapUp,
    #[strum(to_string = "nothing earns another turn")]
    Explored,
    #[strum(to_string = "an answer that cannot be used is sent back for repair")]
    Repair,
}

impl TurnRule {
    pub fn next(self) -> RequestKind {
        match self {
            Self::NeedsEvidence => RequestKind::Nudge,
            Self::NeedsPatches | Self::Trouble => RequestKind::Recovery,
            Self::Inventory => RequestKind::Inventory,
            Self::Continuation => RequestKind::Continuation,
            Self::NewEvidence => RequestKind::Targeted,
            Self::SpareTurn => RequestKind::Free,
            Self::Capped | Self::WrapUp | Self::Explored => RequestKind::Finalize,
            Self::Repair => RequestKind::Repair,
        }
    }
}

/// Why a phase ended without an answer.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Stop {
    /// The provider or the model let it down.
    #[error(transparent)]
    Failed(#[from] Failure),
    /// A limit was reached.
    #[error("{0} leaves no room to go on")]
    Exhausted(Limit),
}

impl From<Limit> for Stop {
    fn from(limit: Limit) -> Self {
        Self::Exhausted(limit)
    }
}

/// How the provider or the model let a phase down.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Failure {
    #[error("{0}, which is not retried")]
    Refused(Fault),
    #[error("three attempts failed, and on the last {0}")]
    OutOfAttempts(Fault),
    #[error("agent.require_initial_tool_call is set and no tool call succeeded")]
    NoEvidence,
    #[error("the model was asked for its answer and gave only tool calls")]
    NoText,
    #[error("the model gave the same unusable answer three times: {0}")]
    Repeated(String),
    #[error("agent.max_repairs is used up and {0}")]
    OutOfRepairs(String),
}

/// Why one attempt gave no reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    #[error("the connection failed ({0})")]
    Broken(String),
    #[error("the request timed out")]
    TimedOut,
    #[error("the provider answered {status} with a body that is not JSON")]
    NotJson { status: u16 },
    #[error("the provider answered {status}{}", in_brackets(message))]
    Provider { status: u16, message: String },
    #[error("the completion was empty")]
    Empty,
    #[error("the completion reached its output limit before any text")]
    Cut,
}

impl Fault {
    /// Whether the key or its account was refused, so that no request will fare better.
    pub fn refuses_the_key(&self) -> bool {
        matches!(
            self,
            Self::NotJson { status: 401 | 402 } | Self::Provider { status: 401 | 402, .. }
        )
    }
}

fn in_brackets(message: &str) -> String {
    if message.is_empty() { String::new() } else { format!(" ({message})") }
}
