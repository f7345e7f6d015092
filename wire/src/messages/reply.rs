//! The body of a response.

use serde_json::Value;

use crate::{
    Completion, RawCall, Reasoning,
    json::{as_arguments, take_list, text_of, text_of_parts},
};

pub(crate) fn is_reply(body: &Value) -> bool {
    let has_blocks = body["role"] == "assistant" && body["content"].is_array();
    body["choices"].is_null() && (body["type"] == "message" || has_blocks)
}

pub(crate) fn completion(mut body: Value) -> Completion {
    let text = text_of_parts(&body["content"], "text");
    let blocks = take_list(&mut body, "content");
    // The provider has itself run any `server_tool_use` or `mcp_tool_use`.
    let calls = blocks.iter().filter(|block| block["type"] == "tool_use").map(tool_call);
    Completion {
        text,
        calls: calls.collect(),
        finish_reasons: Vec::from_iter(body["stop_reason"].as_str().map(String::from)),
        reasoning: Reasoning { content_blocks: blocks, ..Reasoning::default() },
        ..Completion::with_model_and_usage(&body)
    }
}

fn tool_call(block: &Value) -> RawCall {
    RawCall {
        id: text_of(&block["id"]).into(),
        name: text_of(&block["name"]).into(),
        arguments: as_arguments(&block["input"]),
    }
}
