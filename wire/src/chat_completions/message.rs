//! One entry of a request's `messages`. Digests depend on the order of its members.

use itertools::Itertools;
use serde::{Serialize, Serializer, ser::SerializeMap};

use crate::{Message, PastCall, Role};

pub(crate) struct ChatMessage<'a>(pub(crate) &'a Message<'a>);

#[derive(Serialize)]
struct ChatToolCall<'a> {
    id: &'a str,
    r#type: &'static str,
    function: Function<'a>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    arguments: &'a str,
}

impl Serialize for ChatMessage<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Message { role, text } = self.0;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("role", role_name(role))?;
        map.serialize_entry("content", text)?;
        match role {
            Role::Assistant { calls, reasoning } => {
                if !calls.is_empty() {
                    map.serialize_entry("tool_calls", &calls.iter().map(tool_call).collect_vec())?;
                }
                for (key, value) in &reasoning.members {
                    map.serialize_entry(key, value)?;
                }
            }
            Role::Tool { call_id } => map.serialize_entry("tool_call_id", call_id)?,
            Role::System | Role::User => {}
        }
        map.end()
    }
}

fn role_name(role: &Role) -> &'static str {
    match role {
        Role::System => "system",
        Role::User => "user",
        Role::Assistant { .. } => "assistant",
        Role::Tool { .. } => "tool",
    }
}

fn tool_call<'a>(&PastCall { id, name, arguments }: &PastCall<'a>) -> ChatToolCall<'a> {
    ChatToolCall { id, r#type: "function", function: Function { name, arguments } }
}
