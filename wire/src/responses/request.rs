//! The body of a request. It asks the provider to store nothing, so it holds the whole conversation.

use serde_json::{Value, json};

use crate::{
    Effort, Message, ModelRequest, PastCall, Provider, Reasoning, ReplyFormat, Role,
    ToolDefinition,
    json::{text_of, text_of_parts, with_member},
};

pub(crate) fn request_body(request: &ModelRequest, provider: &Provider) -> String {
    let mut body = json!({
        "model": provider.model,
        "input": request.messages.iter().flat_map(input_items).collect::<Value>(),
        "max_output_tokens": request.output_limit,
        "store": false,
    });
    if let Some(effort) = provider.effort {
        body["reasoning"] = json!({"effort": effort.to_string()});
        // A model that does not reason refuses this, and only an effort shows that one does.
        if effort != Effort::None {
            body["include"] = json!(["reasoning.encrypted_content"]);
        }
    }
    match &request.reply_format {
        ReplyFormat::Tools { tools, required } => {
            body["tools"] = tools.iter().copied().map(tool_entry).collect();
            if *required {
                body["tool_choice"] = "required".into();
            }
        }
        ReplyFormat::Json { .. } if provider.json_object => {
            body["text"] = json!({"format": {"type": "json_object"}});
        }
        ReplyFormat::Json { name, schema } => {
            let format = json!({"type": "json_schema", "name": name, "strict": true});
            let text = with_member(&json!({}), "format", &with_member(&format, "schema", schema));
            return with_member(&body, "text", &text);
        }
    }
    body.to_string()
}

fn tool_entry(ToolDefinition { name, description, parameters }: &ToolDefinition) -> Value {
    // This dialect is strict by default, which would make every optional argument required.
    json!({
        "type": "function",
        "name": name,
        "description": description,
        "parameters": parameters,
        "strict": false,
    })
}

fn input_items(Message { role, text }: &Message) -> Vec<Value> {
    match role {
        Role::System => vec![json!({"role": "system", "content": text})],
        Role::User => vec![json!({"role": "user", "content": text})],
        Role::Assistant { calls, reasoning } => earlier_output(text, calls, reasoning),
        Role::Tool { call_id } => {
            vec![json!({"type": "function_call_output", "call_id": call_id, "output": text})]
        }
    }
}

/// An earlier reply in its own order, with the calls as they were run.
fn earlier_output(text: &str, calls: &[PastCall], reasoning: &Reasoning) -> Vec<Value> {
    let mut calls = calls.iter().map(function_call);
    let mut items = Vec::new();
    if reasoning.output_items.is_empty() && !text.is_empty() {
        items.push(json!({"role": "assistant", "content": text}));
    }
    for item in &reasoning.output_items {
        match text_of(&item["type"]) {
            // Without its content it would be looked up by id, among items that were not stored.
            "reasoning" if item["encrypted_content"].is_string() => items.push(item.clone()),
            "message" => items.push(earlier_message(item)),
            "function_call" => items.extend(calls.next()),
            _ => {}
        }
    }
    items.extend(calls);
    // Reasoning that leads to nothing is refused.
    while items.pop_if(|last| last["type"] == "reasoning").is_some() {}
    items
}

fn earlier_message(item: &Value) -> Value {
    let text = text_of_parts(&item["content"], "output_text");
    let mut message = json!({"role": "assistant", "content": text});
    if item["phase"].is_string() {
        message["phase"] = item["phase"].clone();
    }
    message
}

fn function_call(PastCall { id, name, arguments }: &PastCall) -> Value {
    json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments})
}
