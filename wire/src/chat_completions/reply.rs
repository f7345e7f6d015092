//! The body of a response.

use serde_json::Value;

use super::{
    openrouter,
    stream::{self, FoldedStream},
};
use crate::{Billed, Completion, ProviderError, RawCall, Reasoning, json::parse_json};

pub(crate) fn read_completion(body: &str) -> Option<Completion> {
    if let Ok(whole) = parse_json(body) {
        return Some(completion(whole));
    }
    let FoldedStream { body, error } = stream::fold(body)?;
    Some(Completion { stream_error: error, ..completion(body) })
}

fn completion(mut body: Value) -> Completion {
    let first_choice = body.get_mut("choices").and_then(|all| all.get_mut(0));
    let mut choice = first_choice.map(Value::take).unwrap_or_default();
    let mut message = take(&mut choice, "message");
    let calls = match take(&mut message, "tool_calls") {
        Value::Array(calls) => calls.into_iter().map(tool_call).collect(),
        _ => Vec::new(),
    };
    let finish_reasons =
        ["finish_reason", "native_finish_reason"].map(|key| take_text(&mut choice, key));
    Completion {
        text: take_text(&mut message, "content"),
        calls,
        reasoning: reasoning(&mut message),
        finish_reasons: finish_reasons.into_iter().filter(|why| !why.is_empty()).collect(),
        billed: billed(&body["usage"]),
        upstream_cost: openrouter::upstream_cost(&body["usage"]),
        provider: take_text(&mut body, "provider"),
        error: provider_error(&body["error"]),
        generation_error: provider_error(&choice["error"]),
        stream_error: None,
    }
}

fn tool_call(mut call: Value) -> RawCall {
    let mut function = take(&mut call, "function");
    let arguments = match take(&mut function, "arguments") {
        Value::String(text) => text,
        Value::Null => String::new(),
        // Some local servers send the object itself.
        parsed => parsed.to_string(),
    };
    RawCall { id: take_text(&mut call, "id"), name: take_text(&mut function, "name"), arguments }
}

fn reasoning(message: &mut Value) -> Reasoning {
    let text_key =
        ["reasoning", "reasoning_content"].into_iter().find(|&key| message[key].is_string());
    let keys = text_key.into_iter().chain(["reasoning_details"]);
    let members = keys.map(|key| (key, take(message, key)));
    Reasoning(members.filter(|(_, value)| !value.is_null()).collect())
}

fn billed(usage: &Value) -> Billed {
    let amount = |key| usage[key].as_f64().filter(|&amount| amount >= 0.0);
    Billed {
        input_tokens: amount("prompt_tokens").map(|tokens| tokens as u64),
        output_tokens: amount("completion_tokens").map(|tokens| tokens as u64),
        cost_usd: amount("cost"),
    }
}

fn provider_error(error: &Value) -> Option<ProviderError> {
    let is_absent = error.is_null() || error == false || error == "";
    (!is_absent).then(|| ProviderError {
        code: error["code"].as_f64().map(|code| code as u16),
        is_transient: openrouter::is_transient(error),
        message: error["message"].as_str().or(error.as_str()).unwrap_or_default().to_owned(),
    })
}

fn take(object: &mut Value, key: &str) -> Value {
    object.get_mut(key).map(Value::take).unwrap_or_default()
}

fn take_text(object: &mut Value, key: &str) -> String {
    match take(object, key) {
        Value::String(text) => text,
        _ => String::new(),
    }
}
