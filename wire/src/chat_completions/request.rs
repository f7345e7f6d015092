//! The body of a request.

use serde_json::{Value, json};

use super::{ChatMessage, openrouter};
use crate::{
    Message, ModelRequest, Provider, ReplyFormat, Role, ToolDefinition, json::with_member,
};

pub(crate) fn request_body(request: &ModelRequest, provider: &Provider) -> String {
    let messages: Value = request.messages.iter().map(with_provider_state).collect();
    let mut members = json!({"model": provider.model, "messages": messages});
    members[output_limit_key(provider)] = request.output_limit.into();
    let mut response_format = None;
    match &request.reply_format {
        ReplyFormat::Tools { tools, required } => {
            members["tools"] = tools.iter().copied().map(tool_entry).collect();
            if *required {
                members["tool_choice"] = "required".into();
            }
        }
        ReplyFormat::Json { name, schema } => {
            response_format = Some(json_format(name, schema, provider));
        }
    }
    match (&provider.routing, provider.effort) {
        (Some(routing), _) => openrouter::extend_request(&mut members, request, provider, routing),
        (None, Some(effort)) => members["reasoning_effort"] = effort.to_string().into(),
        (None, None) => {}
    }
    match response_format {
        Some(format) => with_member(&members, "response_format", &format),
        None => members.to_string(),
    }
}

/// A message with the signatures and thinking that Gemini and Mistral want back.
fn with_provider_state(message: &Message) -> Value {
    let mut entry = json!(ChatMessage(message));
    let Role::Assistant { reasoning, .. } = message.role else { return entry };
    let sign = |object: &mut Value, extra_content: &Value| {
        if !extra_content.is_null() {
            object["extra_content"] = extra_content.clone();
        }
    };
    sign(&mut entry, &reasoning.extra_content);
    let calls = entry.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten();
    calls.zip(&reasoning.extra_content_of_calls).for_each(|(call, extra)| sign(call, extra));
    if !reasoning.thinking_parts.is_empty() {
        let text = Some(&message.text).filter(|text| !text.is_empty());
        let text = text.map(|text| json!({"type": "text", "text": text}));
        entry["content"] = reasoning.thinking_parts.iter().cloned().chain(text).collect();
    }
    entry
}

/// One entry of a request's `tools`.
pub(crate) fn tool_entry(tool: &ToolDefinition) -> Value {
    let ToolDefinition { name, description, parameters } = tool;
    json!({
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    })
}

fn output_limit_key(provider: &Provider) -> &'static str {
    let is_azure = provider.routing.as_ref().is_some_and(|routing| routing.only == ["azure"]);
    if provider.completion_tokens || is_azure { "max_completion_tokens" } else { "max_tokens" }
}

fn json_format(name: &str, schema: &str, provider: &Provider) -> String {
    if provider.json_object {
        r#"{"type":"json_object"}"#.to_owned()
    } else {
        let members = format!(r#""name":{},"strict":true,"schema":{schema}"#, json!(name));
        format!(r#"{{"type":"json_schema","json_schema":{{{members}}}}}"#)
    }
}
