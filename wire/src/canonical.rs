//! The one spelling of a request that is measured and hashed, whichever dialect sends it.
//!
//! Recordings hold these hashes, and budgets are spent by these sizes, so no byte may change.

use itertools::Itertools;
use serde_json::Value;

use crate::{
    Message, ReplyFormat, ToolDefinition,
    chat_completions::{ChatMessage, tool_entry},
    json::serialized_len,
};

/// All that the model sees: the messages, and the tools or the answer's schema.
pub fn model_input(messages: &[Message], reply_format: &ReplyFormat) -> Vec<u8> {
    let reply_format = match reply_format {
        ReplyFormat::Tools { tools, required } => {
            let tools = tools.iter().copied().map(tool_entry).collect();
            Value::Array(vec![Value::Array(tools), Value::Bool(*required)])
        }
        ReplyFormat::Json { schema, .. } => Value::from(*schema),
    };
    let messages = messages.iter().map(ChatMessage).collect_vec();
    serde_json::to_vec(&(messages, reply_format)).expect("a request is plain data")
}

/// The bytes that `message` adds to a list, with the comma or bracket after it.
pub fn message_len(message: &Message) -> usize {
    serialized_len(&ChatMessage(message)) + 1
}

pub fn tool_text(tool: &ToolDefinition) -> String {
    tool_entry(tool).to_string()
}
