//! Anthropic's Messages.

mod reply;
mod request;
mod schema;
mod stream;

pub(crate) use self::{
    reply::{completion, is_reply},
    request::request_body,
    stream::JoinedEvents,
};

pub(crate) const PATH: &str = "/messages";

pub(crate) fn headers(key: Option<&str>) -> Vec<(&'static str, String)> {
    let key = key.map(|key| ("x-api-key", key.to_owned()));
    [("anthropic-version", "2023-06-01".to_owned())].into_iter().chain(key).collect()
}
