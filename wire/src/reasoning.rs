//! What a reply holds beside its text and calls, and must have again when it is sent back.

use itertools::Itertools;
use serde_json::Value;

use crate::json::items;

/// The model's reasoning as its dialect holds it, to be sent back unchanged with the reply.
///
/// Only `members` is part of the [canonical](crate::canonical) spelling. The rest follows from
/// replies that a recording holds in full, so a digest loses nothing without it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reasoning {
    /// Members of a Chat Completions message.
    pub(crate) members: Vec<(&'static str, Value)>,
    /// Gemini's `extra_content` on such a message, and on each of its calls.
    pub(crate) extra_content: Value,
    pub(crate) extra_content_of_calls: Vec<Value>,
    /// Mistral's `thinking` parts.
    pub(crate) thinking_parts: Vec<Value>,
    /// The whole output of a reply in the Responses dialect.
    pub(crate) output_items: Vec<Value>,
    /// The whole content of one in the Messages dialect.
    pub(crate) content_blocks: Vec<Value>,
}

impl Reasoning {
    /// The names under which a Chat Completions message held it.
    pub fn keys(&self) -> impl Iterator<Item = &'static str> {
        self.members.iter().map(|(key, _)| *key)
    }

    /// As much of it as a person can read.
    pub fn text(&self) -> String {
        let members = self.members.iter().map(|(_, value)| value);
        let thoughts = self.thinking_parts.iter().flat_map(|part| items(&part["thinking"]));
        let summaries = self.output_items.iter().flat_map(|item| items(&item["summary"]));
        let parts = thoughts.chain(summaries).map(|part| &part["text"]);
        let blocks = self.content_blocks.iter().map(|block| &block["thinking"]);
        members.chain(parts).chain(blocks).filter_map(Value::as_str).join("")
    }
}
