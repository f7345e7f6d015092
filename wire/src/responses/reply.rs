//! The body of a response.

use itertools::Itertools;
use serde_json::Value;

use crate::{
    Completion, ProviderError, RawCall, Reasoning,
    error::provider_error,
    json::{as_arguments, items, take_list, text_of, text_of_parts},
};

pub(crate) fn is_reply(body: &Value) -> bool {
    body["choices"].is_null() && (body["object"] == "response" || body["output"].is_array())
}

pub(crate) fn completion(mut body: Value) -> Completion {
    let output = take_list(&mut body, "output");
    let messages = output.iter().filter(|item| item["type"] == "message").collect_vec();
    let mut parts = messages.iter().flat_map(|message| items(&message["content"]));
    let refusal = parts.any(|part| part["type"] == "refusal").then_some("refusal");
    let reason = body["incomplete_details"]["reason"].as_str();
    let finish_reasons = reason.or(body["status"].as_str()).into_iter().chain(refusal);
    Completion {
        text: final_text(&messages),
        calls: output.iter().filter_map(client_call).collect(),
        finish_reasons: finish_reasons.map_into().collect(),
        generation_error: provider_error(&body["error"]).or_else(|| unfinished(&body)),
        reasoning: Reasoning { output_items: output, ..Reasoning::default() },
        ..Completion::with_model_and_usage(&body)
    }
}

/// A model may comment on its work before it answers, and then marks which message is which.
fn final_text(messages: &[&Value]) -> String {
    let is_answer = |message: &Value| message["phase"] == "final_answer";
    let has_answer = messages.iter().any(|message| is_answer(message));
    let shown = messages.iter().filter(|message| !has_answer || is_answer(message));
    shown.map(|message| text_of_parts(&message["content"], "output_text")).join("\n")
}

/// `None` for any other item, such as a search that the provider ran itself.
fn client_call(item: &Value) -> Option<RawCall> {
    let (name, arguments) = match item["type"].as_str()? {
        "function_call" => (text_of(&item["name"]), &item["arguments"]),
        "custom_tool_call" => (text_of(&item["name"]), &item["input"]),
        "local_shell_call" => ("local_shell", &item["action"]),
        "shell_call" if item["environment"]["type"] != "container_reference" => {
            ("shell", &item["action"])
        }
        "apply_patch_call" => ("apply_patch", &item["operation"]),
        "computer_call" => ("computer", &item["action"]),
        _ => return None,
    };
    let id = text_of(&item["call_id"]).into();
    Some(RawCall { id, name: name.into(), arguments: as_arguments(arguments) })
}

/// The error of a response that is not whole, and does not say why.
fn unfinished(body: &Value) -> Option<ProviderError> {
    let status = body["status"].as_str().filter(|&status| status != "completed")?;
    let message = format!("the response has the status {status}");
    let has_reason = body["incomplete_details"]["reason"].is_string();
    (!has_reason).then(|| ProviderError { message, ..ProviderError::default() })
}
