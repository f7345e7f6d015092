//! Folds server-sent events into the one completion that they spell out.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::json::{JsonObject, append, items, keep_last, text_of, text_of_parts};

#[derive(Default)]
pub(crate) struct JoinedChunks {
    body: JsonObject,
    choice: JsonObject,
    message: JsonObject,
    calls: BTreeMap<u64, JsonObject>,
    /// What came in Mistral's `thinking` parts.
    thinking: String,
}

impl JoinedChunks {
    /// Adds a chunk whose content may be a list of parts. Mistral mixes those with plain text.
    pub(crate) fn add_with_parts(&mut self, chunk: &Value) {
        let parts = &chunk["choices"][0]["delta"]["content"];
        if !parts.is_array() {
            return self.add(chunk);
        }
        let thoughts = items(parts).iter().map(|part| text_of_parts(&part["thinking"], "text"));
        self.thinking.extend(thoughts);
        let mut chunk = chunk.clone();
        chunk["choices"][0]["delta"]["content"] = text_of_parts(parts, "text").into();
        self.add(&chunk);
    }

    pub(crate) fn add(&mut self, chunk: &Value) {
        let choice = &chunk["choices"][0];
        let delta = &choice["delta"];
        keep_last(&mut self.body, chunk, &["model", "usage", "provider", "error"]);
        keep_last(&mut self.message, delta, &["extra_content"]);
        keep_last(&mut self.choice, choice, &["finish_reason", "native_finish_reason", "error"]);
        for key in ["content", "reasoning", "reasoning_content", "reasoning_details"] {
            append(&mut self.message, delta, key);
        }
        for part in delta["tool_calls"].as_array().into_iter().flatten() {
            // Without an index, a name opens a call and anything else continues the last.
            let opens = u64::from(part["function"]["name"].is_string());
            let last = self.calls.keys().next_back().copied().unwrap_or(0);
            let index = part["index"].as_u64().unwrap_or(last.saturating_add(opens));
            let call = self.calls.entry(index).or_default();
            keep_last(call, part, &["id", "extra_content"]);
            keep_last(call, &part["function"], &["name"]);
            append(call, &part["function"], "arguments");
        }
    }

    /// What the server would have sent, had it not streamed. `None` if it broke off before its end.
    pub(crate) fn into_body(self, is_done: bool) -> Option<Value> {
        let Self { mut body, mut choice, mut message, calls, thinking } = self;
        let has_ended = is_done || body.contains_key("error") || !choice.is_empty();
        let calls = calls.into_values().map(|call| {
            json!({"id": call.get("id"), "extra_content": call.get("extra_content"), "function": call})
        });
        message.insert("tool_calls".into(), calls.collect());
        if !thinking.is_empty() {
            let parts = json!([
                {"type": "thinking", "thinking": [{"type": "text", "text": thinking}]},
                {"type": "text", "text": message.get("content").map_or("", text_of)},
            ]);
            message.insert("content".into(), parts);
        }
        choice.insert("message".into(), message.into());
        body.insert("choices".into(), json!([choice]));
        has_ended.then(|| body.into())
    }
}
