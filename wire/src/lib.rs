//! What is sent to a model provider and what comes back, without any I/O.
//!
//! A [`ModelRequest`] and a [`Completion`] belong to no dialect. Each [`Dialect`] is a module that
//! writes the one and reads the other.

mod adaptation;
pub mod canonical;
mod chat_completions;
mod dialect;
mod error;
pub mod json;
mod messages;
mod provider;
mod reasoning;
mod replace;
mod reply;
mod request;
mod responses;
mod sse;
mod usage;

pub use self::{
    adaptation::Adaptation,
    dialect::{read_completion, read_completion_as_version_1},
    provider::{Dialect, Effort, Provider, Routing},
    reasoning::Reasoning,
    replace::replace_in_reply,
    reply::{Billed, Completion, ProviderError, RawCall, Response, UpstreamCost},
    request::{Message, ModelRequest, PastCall, ReplyFormat, Role, ToolDefinition},
    usage::{read_cached_tokens, read_usage},
};
