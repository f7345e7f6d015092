//! The list of dialects, and the way into each.

use crate::{Completion, ModelRequest, Provider, chat_completions};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// OpenAI's, which OpenRouter and most local servers also speak.
    ChatCompletions,
}

impl Dialect {
    /// Where requests are posted, below the endpoint's base URL.
    pub fn path(self) -> &'static str {
        match self {
            Self::ChatCompletions => chat_completions::PATH,
        }
    }

    pub fn request_body(self, request: &ModelRequest, provider: &Provider) -> String {
        match self {
            Self::ChatCompletions => chat_completions::request_body(request, provider),
        }
    }
}

/// Reads a JSON body or a whole event stream. Anything else is `None`.
///
/// It takes no dialect, because a recording stores a body without one.
pub fn read_completion(body: &str) -> Option<Completion> {
    chat_completions::read_completion(body)
}
