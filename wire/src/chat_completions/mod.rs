//! OpenAI's Chat Completions, with what OpenRouter and local servers add to it.

mod message;
mod openrouter;
mod reply;
mod request;
mod stream;

pub(crate) use self::{
    message::ChatMessage,
    reply::{completion, completion_without_parts},
    request::{request_body, tool_entry},
    stream::JoinedChunks,
};

pub(crate) const PATH: &str = "/chat/completions";
