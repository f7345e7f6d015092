//! What OpenRouter adds to a request.

use serde_json::{Value, json};

use crate::{ModelRequest, Provider, Routing};

pub(super) fn extend_request(
    body: &mut Value,
    request: &ModelRequest,
    provider: &Provider,
    routing: &Routing,
) {
    body["session_id"] = request.conversation_id.as_str().into();
    body["provider"] = preferences(routing, request.avoided_providers);
    if let Some(effort) = provider.effort {
        body["reasoning"] = json!({"effort": effort.to_string()});
    }
    if provider.model.to_lowercase().contains("deepseek") {
        add_empty_reasoning(&mut body["messages"]);
    }
}

fn preferences(routing: &Routing, avoided_providers: &[String]) -> Value {
    let may_collect = routing.allow_data_collection && !routing.zero_data_retention;
    let mut preferences = json!({
        "allow_fallbacks": true,
        "require_parameters": true,
        "data_collection": if may_collect { "allow" } else { "deny" },
    });
    if routing.zero_data_retention {
        preferences["zdr"] = true.into();
    }
    if !routing.only.is_empty() {
        preferences["only"] = json!(routing.only);
    }
    if !avoided_providers.is_empty() && routing.only.len() != 1 {
        preferences["ignore"] = json!(avoided_providers);
    }
    preferences
}

/// DeepSeek refuses a tool-calling message that comes back without its reasoning.
fn add_empty_reasoning(messages: &mut Value) {
    let messages = messages.as_array_mut().into_iter().flatten();
    for message in messages.filter_map(Value::as_object_mut) {
        if message.contains_key("tool_calls") && !message.contains_key("reasoning_content") {
            message.entry("reasoning").or_insert("".into());
        }
    }
}
