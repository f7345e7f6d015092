//! OpenAI's Responses.

mod reply;
mod request;
mod stream;

pub(crate) use self::{
    reply::{completion, is_reply},
    request::request_body,
    stream::JoinedEvents,
};

pub(crate) const PATH: &str = "/responses";
