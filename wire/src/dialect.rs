//! The way into each dialect.

use serde_json::Value;

use crate::{
    Completion, Dialect, ModelRequest, Provider, chat_completions, error,
    json::parse_json,
    messages, responses,
    sse::{self, Framing},
};

impl Dialect {
    /// Where requests are posted, below the endpoint's base URL.
    pub fn path(self) -> &'static str {
        match self {
            Self::ChatCompletions => chat_completions::PATH,
            Self::Responses => responses::PATH,
            Self::Messages => messages::PATH,
        }
    }

    /// The headers that every request needs, with the one that carries the key.
    pub fn headers(self, key: Option<&str>) -> Vec<(&'static str, String)> {
        match self {
            Self::ChatCompletions | Self::Responses => {
                Vec::from_iter(key.map(|key| ("authorization", format!("Bearer {key}"))))
            }
            Self::Messages => messages::headers(key),
        }
    }

    pub fn request_body(self, request: &ModelRequest, provider: &Provider) -> String {
        match self {
            Self::ChatCompletions => chat_completions::request_body(request, provider),
            Self::Responses => responses::request_body(request, provider),
            Self::Messages => messages::request_body(request, provider),
        }
    }
}

/// Reads a JSON body or a whole event stream, in any dialect. Anything else is `None`.
///
/// It tells the dialects apart by content, because a recording stores a body without one.
pub fn read_completion(body: &str) -> Option<Completion> {
    match parse_json(body) {
        Ok(whole) => Some(read_whole(whole)),
        Err(_) => read_stream(body),
    }
}

/// Reads a body as the release that made version 1 recordings did, so that they replay unchanged.
///
/// That release knew only Chat Completions, with text in one string and each chunk on one line.
pub fn read_completion_as_version_1(body: &str) -> Option<Completion> {
    if let Ok(whole) = parse_json(body) {
        return Some(chat_completions::completion_without_parts(whole));
    }
    let mut chunks = chat_completions::JoinedChunks::default();
    let end = sse::read_chunks(body, Framing::OneLine, |chunk| chunks.add(chunk))?;
    let completion = chat_completions::completion_without_parts(chunks.into_body(end.is_done)?);
    Some(Completion { stream_error: end.error, ..completion })
}

fn read_whole(body: Value) -> Completion {
    if responses::is_reply(&body) {
        responses::completion(body)
    } else if messages::is_reply(&body) {
        messages::completion(body)
    } else if let Some(error) = error::in_other_shape(&body) {
        Completion { error: Some(error), ..chat_completions::completion(body) }
    } else {
        chat_completions::completion(body)
    }
}

fn read_stream(body: &str) -> Option<Completion> {
    let mut chat = chat_completions::JoinedChunks::default();
    let mut response = responses::JoinedEvents::default();
    let mut message = messages::JoinedEvents::default();
    let end = sse::read_chunks(body, Framing::SeveralLines, |chunk| {
        chat.add_with_parts(chunk);
        response.add(chunk);
        message.add(chunk);
    })?;
    let completion = if response.has_begun() {
        response.into_completion()?
    } else if message.has_begun() {
        message.into_completion()?
    } else {
        let Some(body) = chat.into_body(end.is_done) else {
            // The error is why it broke off, and says more than that it did.
            let error = error::from_event(end.error.as_deref().filter(|_| end.has_error_event)?);
            return Some(Completion { generation_error: Some(error), ..Completion::default() });
        };
        chat_completions::completion(body)
    };
    Some(Completion { stream_error: end.error, ..completion })
}
