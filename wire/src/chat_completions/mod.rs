//! OpenAI's Chat Completions, with what OpenRouter and local servers add to it.

mod message;
mod openrouter;
mod reply;
mod request;
mod stream;

pub(crate) use self::{
    message::ChatMessage,
    reply::read_completion,
    request::{request_body, tool_entry},
};

pub(crate) const PATH: &str = "/chat/completions";
