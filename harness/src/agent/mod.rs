//! One agent phase: a conversation with a model that ends in a parsed answer.
//!
//! A [`Machine`] says what it needs next and is fed the answer. It cannot tell an endpoint from
//! a recording.

mod adapted;
mod answer;
mod billing;
mod budget;
mod call;
mod cut_prompt;
mod event;
mod history;
mod machine;
mod phase;
mod request;
mod response;
mod retry;
mod side_by_side;
mod tool_turn;
mod toolbox;

pub use adapted::Adapted;
pub use answer::AnswerFormat;
pub use billing::Billing;
pub use budget::{Budget, Limit, Spent};
pub use call::{Signature, ToolCall};
pub use event::{Event, Failure, Fault, Handling, Stop, TurnRule};
pub(crate) use history::middle_cut;
pub(crate) use machine::Port;
pub use machine::{Machine, MachineStep, Need, PendingCall, PendingRequest};
pub(crate) use phase::{Answered, Scrutiny, run};
pub use phase::{Phase, PhaseName};
pub use request::{Offer, Request, RequestKind};
pub use response::ParsedResponse;
pub use retrial_wire::{Billed, Dialect, Effort, Provider, Response, Routing};
pub(crate) use side_by_side::{PhaseEnding, REQUESTS_FOR_TOOLS, SideBySide};
pub use toolbox::Toolbox;
