//! What is sent to a model provider and what comes back, without any I/O.
//!
//! A [`ModelRequest`] and a [`Completion`] belong to no dialect. Each [`Dialect`] is a module that
//! writes the one and reads the other.

pub mod canonical;
mod chat_completions;
mod dialect;
pub mod json;
mod provider;
mod reply;
mod request;
mod sse;

pub use self::{
    dialect::{Dialect, read_completion},
    provider::{Effort, Provider, Routing},
    reply::{Billed, Completion, ProviderError, RawCall, Reasoning, Response, UpstreamCost},
    request::{Message, ModelRequest, PastCall, ReplyFormat, Role, ToolDefinition},
};
