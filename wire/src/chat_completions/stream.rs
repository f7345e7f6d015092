//! Folds server-sent events into the one completion that they spell out.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use crate::{
    json::parse_json,
    sse::{EventStream, StreamLine},
};

pub(super) struct FoldedStream {
    /// What the server would have sent, had it not streamed.
    pub(super) body: Value,
    /// The first error outside the `error` member of a chunk: an event of that name, a chunk that
    /// is no part of a completion, or a line that is no part of an event.
    pub(super) error: Option<String>,
}

/// `None` if `body` is not a stream, or breaks off before its end.
pub(super) fn fold(body: &str) -> Option<FoldedStream> {
    let stream = EventStream::new(body);
    let mut lines = stream.lines().peekable();
    let mut chunks = JoinedChunks::default();
    let mut is_done = false;
    let mut first_error = None;
    while let Some(line) = lines.next() {
        let error = match line {
            StreamLine::Data("[DONE]") => {
                is_done = true;
                None
            }
            StreamLine::Data("") | StreamLine::Ignored => None,
            StreamLine::Data(data) => {
                let chunk = parse_json(data).ok()?;
                chunks.add(&chunk);
                is_error_chunk(&chunk).then_some(data)
            }
            StreamLine::IndentedData(data) => {
                parse_json(data).is_ok_and(|chunk| is_error_chunk(&chunk)).then_some(data)
            }
            StreamLine::Event(name) => names_an_error(name).then(|| match lines.peek() {
                Some(&(StreamLine::Data(data) | StreamLine::IndentedData(data))) => data,
                _ => name,
            }),
            StreamLine::Stray(text) => Some(text),
        };
        first_error = first_error.or(error);
    }
    let has_ended = is_done || chunks.has_ending();
    has_ended.then(|| FoldedStream { body: chunks.into_body(), error: first_error.map(Into::into) })
}

fn is_error_chunk(chunk: &Value) -> bool {
    let kinds = ["type", "object"].map(|key| chunk[key].as_str().unwrap_or_default());
    let has_message = !chunk["message"].is_null() || !chunk["detail"].is_null();
    !chunk.is_object()
        || kinds.into_iter().any(names_an_error)
        || has_message && chunk["choices"].is_null()
}

fn names_an_error(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.contains("error") || name.contains("fail")
}

type JsonObject = Map<String, Value>;

#[derive(Default)]
struct JoinedChunks {
    body: JsonObject,
    choice: JsonObject,
    message: JsonObject,
    calls: BTreeMap<u64, JsonObject>,
}

impl JoinedChunks {
    fn add(&mut self, chunk: &Value) {
        let choice = &chunk["choices"][0];
        let delta = &choice["delta"];
        keep_last(&mut self.body, chunk, &["usage", "provider", "error"]);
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
            keep_last(call, part, &["id"]);
            keep_last(call, &part["function"], &["name"]);
            append(call, &part["function"], "arguments");
        }
    }

    /// Whether a chunk gave an error or a finish reason.
    fn has_ending(&self) -> bool {
        self.body.contains_key("error") || !self.choice.is_empty()
    }

    fn into_body(self) -> Value {
        let Self { mut body, mut choice, mut message, calls } = self;
        let calls = calls.into_values().map(|call| json!({"id": call.get("id"), "function": call}));
        message.insert("tool_calls".into(), calls.collect());
        choice.insert("message".into(), message.into());
        body.insert("choices".into(), json!([choice]));
        body.into()
    }
}

fn keep_last(whole: &mut JsonObject, part: &Value, keys: &[&str]) {
    for &key in keys.iter().filter(|&&key| !part[key].is_null() && part[key] != "") {
        whole.insert(key.into(), part[key].clone());
    }
}

fn append(whole: &mut JsonObject, part: &Value, key: &str) {
    match (whole.get_mut(key), &part[key]) {
        (Some(Value::String(text)), Value::String(more)) => text.push_str(more),
        (Some(Value::Array(items)), Value::Array(more)) => items.extend(more.iter().cloned()),
        (None, Value::Array(more)) if more.is_empty() => {}
        (None, _) => keep_last(whole, part, &[key]),
        (Some(_), _) => {}
    }
}
