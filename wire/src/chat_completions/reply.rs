//! The body of a response.

use serde_json::Value;

use crate::{
    Completion, RawCall, Reasoning,
    error::provider_error,
    json::{as_arguments, items, take, take_list, text_of, text_of_parts},
};

pub(crate) fn completion(body: Value) -> Completion {
    // Mistral may send a list of parts in place of the text.
    let parts = &body["choices"][0]["message"]["content"];
    let text = text_of_parts(parts, "text");
    let thinking = items(parts).iter().filter(|part| part["type"] == "thinking").cloned().collect();
    let mut completion = completion_without_parts(body);
    completion.text.push_str(&text);
    completion.reasoning.thinking_parts = thinking;
    completion
}

pub(crate) fn completion_without_parts(mut body: Value) -> Completion {
    let first_choice = body.get_mut("choices").and_then(|all| all.get_mut(0));
    let mut choice = first_choice.map(Value::take).unwrap_or_default();
    let mut message = take(&mut choice, "message");
    let calls = take_list(&mut message, "tool_calls");
    let finish_reasons = ["finish_reason", "native_finish_reason"].map(|key| text_of(&choice[key]));
    let finish_reasons = finish_reasons.into_iter().filter(|why| !why.is_empty());
    Completion {
        text: text_of(&message["content"]).into(),
        calls: calls.iter().map(tool_call).collect(),
        reasoning: reasoning(&mut message, &calls),
        finish_reasons: finish_reasons.map(String::from).collect(),
        error: provider_error(&body["error"]),
        generation_error: provider_error(&choice["error"]),
        ..Completion::with_model_and_usage(&body)
    }
}

fn tool_call(call: &Value) -> RawCall {
    RawCall {
        id: text_of(&call["id"]).into(),
        name: text_of(&call["function"]["name"]).into(),
        arguments: as_arguments(&call["function"]["arguments"]),
    }
}

fn reasoning(message: &mut Value, calls: &[Value]) -> Reasoning {
    let text_key =
        ["reasoning", "reasoning_content"].into_iter().find(|&key| message[key].is_string());
    let keys = text_key.into_iter().chain(["reasoning_details"]);
    let members = keys.map(|key| (key, take(message, key)));
    Reasoning {
        members: members.filter(|(_, value)| !value.is_null()).collect(),
        extra_content: take(message, "extra_content"),
        extra_content_of_calls: calls.iter().map(|call| call["extra_content"].clone()).collect(),
        ..Reasoning::default()
    }
}
