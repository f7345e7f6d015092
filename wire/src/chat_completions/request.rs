//! The body of a request.

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json, value::RawValue};

use super::{ChatMessage, openrouter};
use crate::{ModelRequest, Provider, ReplyFormat, ToolDefinition};

#[derive(Serialize)]
struct RequestBody {
    #[serde(flatten)]
    members: Value,
    /// A `Value` would sort the schema's members.
    #[serde(skip_serializing_if = "Option::is_none")]
    response_format: Option<Box<RawValue>>,
}

pub(crate) fn request_body(request: &ModelRequest, provider: &Provider) -> String {
    let messages = request.messages.iter().map(ChatMessage).collect_vec();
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
    serde_json::to_string(&RequestBody { members, response_format }).expect("a body is plain data")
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

fn json_format(name: &str, schema: &str, provider: &Provider) -> Box<RawValue> {
    let format = if provider.json_object {
        r#"{"type":"json_object"}"#.to_owned()
    } else {
        let members = format!(r#""name":{},"strict":true,"schema":{schema}"#, json!(name));
        format!(r#"{{"type":"json_schema","json_schema":{{{members}}}}}"#)
    };
    RawValue::from_string(format).expect("a schema is JSON")
}
