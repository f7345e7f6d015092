//! Folds server-sent events into the one message that they spell out.

use std::collections::BTreeMap;

use serde_json::Value;

use super::completion;
use crate::{
    Completion, ProviderError,
    error::from_event,
    json::{JsonObject, append, parse_json, text_of},
};

#[derive(Default)]
pub(crate) struct JoinedEvents {
    has_begun: bool,
    error: Option<ProviderError>,
    message: JsonObject,
    usage: JsonObject,
    blocks: BTreeMap<u64, JsonObject>,
}

impl JoinedEvents {
    pub(crate) fn add(&mut self, event: &Value) {
        let index = event["index"].as_u64().unwrap_or(0);
        match text_of(&event["type"]) {
            "message_start" => {
                self.has_begun = true;
                update(&mut self.message, &event["message"]);
                update(&mut self.usage, &event["message"]["usage"]);
                // It is a placeholder until `message_delta` gives the count.
                self.usage.remove("output_tokens");
            }
            "content_block_start" => {
                update(self.blocks.entry(index).or_default(), &event["content_block"]);
            }
            "content_block_delta" => {
                let block = self.blocks.entry(index).or_default();
                for key in ["text", "thinking", "signature", "partial_json"] {
                    append(block, &event["delta"], key);
                }
            }
            "message_delta" => {
                update(&mut self.message, &event["delta"]);
                // These are totals so far, and not increments.
                update(&mut self.usage, &event["usage"]);
            }
            "error" => self.error = Some(from_event(&event.to_string())),
            _ => {}
        }
    }

    pub(crate) fn has_begun(&self) -> bool {
        self.has_begun
    }

    /// `None` if the stream broke off before its end.
    pub(crate) fn into_completion(self) -> Option<Completion> {
        let Self { error, mut message, usage, blocks, .. } = self;
        let has_ended = error.is_some() || message.contains_key("stop_reason");
        message.insert("usage".into(), usage.into());
        message.insert("content".into(), blocks.into_values().map(with_whole_input).collect());
        has_ended.then(|| Completion { generation_error: error, ..completion(message.into()) })
    }
}

fn update(whole: &mut JsonObject, part: &Value) {
    let members = part.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    whole.extend(members.map(|(key, value)| (key.clone(), value.clone())));
}

fn with_whole_input(mut block: JsonObject) -> Value {
    if let Some(Value::String(json)) = block.remove("partial_json") {
        // Arguments that the output limit cut short stay text.
        block.insert("input".into(), parse_json(&json).unwrap_or(json.into()));
    }
    block.into()
}
