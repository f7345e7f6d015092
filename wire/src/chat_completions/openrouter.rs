//! What OpenRouter adds to a request and to a reply.

use serde_json::{Value, json};

use crate::{ModelRequest, Provider, Routing, UpstreamCost, error::from_event};

const TRANSIENT_ERRORS: [&str; 6] = [
    "rate_limit_exceeded",
    "timeout",
    "provider_overloaded",
    "provider_unavailable",
    "server",
    "server_error",
];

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

pub(crate) fn upstream_cost(usage: &Value) -> UpstreamCost {
    if usage["is_byok"] != true {
        return UpstreamCost::Included;
    }
    let cost = usage["cost_details"]["upstream_inference_cost"].as_f64();
    UpstreamCost::Separate(cost.filter(|&cost| cost >= 0.0))
}

/// What the provider behind the gateway said, where the gateway says only that it failed.
pub(crate) fn upstream_error(body: &Value) -> Option<String> {
    body["error"]["metadata"]["raw"].as_str().map(|raw| from_event(raw).message)
}

pub(crate) fn is_transient(error: &Value) -> bool {
    error["metadata"]["error_type"].as_str().is_some_and(|kind| TRANSIENT_ERRORS.contains(&kind))
}
