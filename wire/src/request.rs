//! What a model is asked, in no dialect.

use std::borrow::Cow;

use serde_json::Value;

use crate::Reasoning;

#[derive(Clone, Debug)]
pub struct ModelRequest<'a> {
    pub messages: Vec<Message<'a>>,
    pub reply_format: ReplyFormat<'a>,
    /// The most tokens that the model may write.
    pub output_limit: u64,
    /// The same for all requests of one conversation, so that a gateway can keep them together.
    pub conversation_id: String,
    /// The slugs of providers behind a gateway that must not serve it.
    pub avoided_providers: &'a [String],
}

#[derive(Clone, Debug)]
pub struct Message<'a> {
    pub role: Role<'a>,
    pub text: Cow<'a, str>,
}

/// Who a message is from, with what it holds beside its text.
#[derive(Clone, Debug)]
pub enum Role<'a> {
    System,
    User,
    Assistant { calls: Vec<PastCall<'a>>, reasoning: &'a Reasoning },
    Tool { call_id: &'a str },
}

/// A tool call that the model made earlier in the conversation.
#[derive(Clone, Copy, Debug)]
pub struct PastCall<'a> {
    pub id: &'a str,
    pub name: &'a str,
    /// This must be JSON, or servers refuse the request.
    pub arguments: &'a str,
}

/// What the model may reply with.
#[derive(Clone, Debug)]
pub enum ReplyFormat<'a> {
    /// Calls of these tools or, unless a call is `required`, any text.
    Tools { tools: Vec<&'a ToolDefinition>, required: bool },
    /// One JSON object. The schema is text, because a model writes members in the schema's order.
    Json { name: &'a str, schema: &'a str },
}

#[derive(Clone, Debug)]
pub struct ToolDefinition {
    pub name: &'static str,
    pub description: &'static str,
    /// The JSON Schema of its arguments.
    pub parameters: Value,
}
