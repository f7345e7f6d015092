//! The body of a request.

use itertools::Itertools;
use serde_json::{Value, json};

use super::schema::without_enums_of_several_types;
use crate::{
    Effort, Message, ModelRequest, PastCall, Provider, Reasoning, ReplyFormat, Role,
    ToolDefinition,
    json::{parse_json, text_of, with_member},
};

pub(crate) fn request_body(request: &ModelRequest, provider: &Provider) -> String {
    let (system, conversation): (Vec<_>, Vec<_>) =
        request.messages.iter().partition(|message| matches!(message.role, Role::System));
    let mut body = json!({
        "model": provider.model,
        "max_tokens": request.output_limit,
        "messages": turns(&conversation),
    });
    if !system.is_empty() {
        body["system"] = system.iter().map(|message| &message.text).join("\n\n").into();
    }
    let mut output_config = json!({});
    match provider.effort {
        None => {}
        Some(Effort::None) => body["thinking"] = json!({"type": "disabled"}),
        Some(effort) => {
            // Anthropic has nothing below `low`.
            let effort = if effort == Effort::Minimal { Effort::Low } else { effort };
            body["thinking"] = json!({"type": "adaptive"});
            output_config["effort"] = effort.to_string().into();
        }
    }
    match &request.reply_format {
        ReplyFormat::Tools { tools, required } => {
            body["tools"] = tools.iter().copied().map(tool_entry).collect();
            // A model that thinks refuses to be forced, and some think unless they are told not to.
            if *required && provider.effort == Some(Effort::None) {
                body["tool_choice"] = json!({"type": "any"});
            }
        }
        ReplyFormat::Json { .. } if provider.json_object => {}
        ReplyFormat::Json { schema, .. } => {
            let schema = without_enums_of_several_types(schema);
            let format = with_member(&json!({"type": "json_schema"}), "schema", &schema);
            let output_config = with_member(&output_config, "format", &format);
            return with_member(&body, "output_config", &output_config);
        }
    }
    if output_config != json!({}) {
        body["output_config"] = output_config;
    }
    body.to_string()
}

fn tool_entry(ToolDefinition { name, description, parameters }: &ToolDefinition) -> Value {
    json!({"name": name, "description": description, "input_schema": parameters})
}

/// The results of one reply's calls must share a turn, so neighbours of one role are joined.
fn turns(messages: &[&Message]) -> Vec<Value> {
    let blocks = messages.iter().flat_map(|message| {
        let is_reply = matches!(message.role, Role::Assistant { .. });
        let role = if is_reply { "assistant" } else { "user" };
        content_blocks(message).into_iter().map(move |block| (role, block))
    });
    // The provider refuses a block of text that is blank.
    let is_blank = |block: &Value| block["text"].as_str().is_some_and(|t| t.trim().is_empty());
    let turns = blocks.filter(|(_, block)| !is_blank(block)).chunk_by(|(role, _)| *role);
    let turns = turns.into_iter().map(|(role, blocks)| {
        json!({"role": role, "content": blocks.map(|(_, block)| block).collect_vec()})
    });
    turns.collect()
}

fn content_blocks(Message { role, text }: &Message) -> Vec<Value> {
    match role {
        Role::System | Role::User => vec![text_block(text)],
        Role::Assistant { calls, reasoning } => earlier_content(text, calls, reasoning),
        Role::Tool { call_id } => {
            vec![json!({"type": "tool_result", "tool_use_id": call_id, "content": text})]
        }
    }
}

/// An earlier reply in its own order, with the calls as they were run.
fn earlier_content(text: &str, calls: &[PastCall], reasoning: &Reasoning) -> Vec<Value> {
    let mut calls = calls.iter().map(tool_use);
    let mut blocks = Vec::new();
    if reasoning.content_blocks.is_empty() {
        blocks.push(text_block(text));
    }
    for block in &reasoning.content_blocks {
        match text_of(&block["type"]) {
            "tool_use" => blocks.extend(calls.next()),
            _ => blocks.push(block.clone()),
        }
    }
    blocks.extend(calls);
    blocks
}

fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn tool_use(PastCall { id, name, arguments }: &PastCall) -> Value {
    let input = parse_json(arguments).ok().filter(Value::is_object).unwrap_or_else(|| json!({}));
    json!({"type": "tool_use", "id": id, "name": name, "input": input})
}
