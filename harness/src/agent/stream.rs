//! Folds server-sent events into the one completion that they spell out.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use crate::model_text::parse_json;

/// The completion, or `None` if `body` is not a stream or breaks off before its end.
pub(super) fn fold(body: &str) -> Option<Value> {
    let mut folded = Folded::default();
    let mut is_done = false;
    for data in body.lines().filter_map(|line| line.strip_prefix("data:")).map(str::trim) {
        match data {
            "[DONE]" => is_done = true,
            "" => {}
            chunk => folded.add(&parse_json(chunk).ok()?),
        }
    }
    let Folded { mut body, mut choice, mut message, calls } = folded;
    let has_ended = is_done || body.contains_key("error") || !choice.is_empty();
    let calls = calls.into_values().map(|call| json!({"id": call.get("id"), "function": call}));
    message.insert("tool_calls".into(), calls.collect());
    choice.insert("message".into(), message.into());
    body.insert("choices".into(), json!([choice]));
    has_ended.then(|| body.into())
}

/// The first error that a stream reports outside the `error` member of a chunk: an event of that
/// name, a chunk that is no part of a completion, or a line that is no part of an event.
pub(super) fn error_in(body: &str) -> Option<String> {
    let mut lines = body.lines().map(str::trim).filter(|line| !line.is_empty()).peekable();
    while let Some(line) = lines.next() {
        let (field, value) = line.split_once(':').unwrap_or((line, ""));
        match field {
            "event" if names_an_error(value) => {
                let data = lines.peek().and_then(|next| next.strip_prefix("data:"));
                return Some(data.unwrap_or(value).trim().to_owned());
            }
            "data" if parse_json(value).is_ok_and(|chunk| is_error_chunk(&chunk)) => {
                return Some(value.trim().to_owned());
            }
            "" | "event" | "data" | "id" | "retry" => {}
            _ => return Some(line.to_owned()),
        }
    }
    None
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

type Object = Map<String, Value>;

#[derive(Default)]
struct Folded {
    body: Object,
    choice: Object,
    message: Object,
    calls: BTreeMap<u64, Object>,
}

impl Folded {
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
}

fn keep_last(whole: &mut Object, part: &Value, keys: &[&str]) {
    for &key in keys.iter().filter(|&&key| !part[key].is_null() && part[key] != "") {
        whole.insert(key.into(), part[key].clone());
    }
}

fn append(whole: &mut Object, part: &Value, key: &str) {
    match (whole.get_mut(key), &part[key]) {
        (Some(Value::String(text)), Value::String(more)) => text.push_str(more),
        (Some(Value::Array(items)), Value::Array(more)) => items.extend(more.iter().cloned()),
        (None, Value::Array(more)) if more.is_empty() => {}
        (None, _) => keep_last(whole, part, &[key]),
        (Some(_), _) => {}
    }
}
