//! One agent phase: a conversation with a model that ends in a parsed answer.
//!
//! A [`Machine`] says what it needs next and is fed the answer. It cannot tell an endpoint from
//! a recording.

mod answer;
mod batch;
mod billing;
mod budget;
mod call;
mod completion;
mod event;
mod history;
mod machine;
mod phase;
mod request;
mod retry;
mod stream;

pub use answer::AnswerFormat;
pub use billing::Billing;
pub use budget::{Budget, Limit, Spent};
pub use call::{Signature, ToolCall};
pub use completion::{Billed, Completion, ProviderError, RawCall, Response, UpstreamCost};
pub use event::{Event, Failure, Fault, Handling, Rule, Stop};
pub(crate) use history::middle_cut;
pub(crate) use machine::Port;
pub use machine::{Machine, Need, PendingCall, PendingRequest, Step};
pub use phase::{Phase, PhaseName};
pub(crate) use phase::{Scrutiny, run};
pub use request::{Effort, Offer, Provider, Request, RequestKind, Routing};
