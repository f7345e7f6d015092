//! The messages of one conversation, and their size on the wire.

use std::{borrow::Cow, io, rc::Rc, sync::Arc};

use serde::{Serialize, Serializer, ser::SerializeMap};
use serde_json::Value;

use super::ToolCall;
use crate::evidence::ToolResult;

/// Past this many bytes, the copy that is sent has its older tool messages cut.
const LONGEST_HISTORY: usize = 120_000;
const SHORTEST_TOOL_MESSAGE: usize = 2000;
const CUT_MARK: &str = "\n[... cut for length ...]\n";

#[derive(Clone, Debug)]
pub(super) enum Message {
    System(Cow<'static, str>),
    User(Cow<'static, str>),
    Assistant { text: String, calls: Vec<Identified>, reasoning: Vec<(&'static str, Value)> },
    Tool { id: String, result: Arc<ToolResult> },
}

/// A tool call with the id that its result answers to.
#[derive(Clone, Debug)]
pub(super) struct Identified {
    pub(super) id: String,
    pub(super) call: Rc<ToolCall>,
}

/// Keeps a running size, so that no attempt has to serialise the history to learn it.
#[derive(Clone, Debug, Default)]
pub(super) struct History {
    pub(super) messages: Vec<Message>,
    /// Each message with the comma or bracket after it.
    bytes: usize,
}

impl History {
    pub(super) fn push(&mut self, message: Message) {
        self.bytes += message.size() + 1;
        self.messages.push(message);
    }

    /// The length of [`Self::sent`] as JSON.
    pub(super) fn size(&self) -> usize {
        if self.bytes < LONGEST_HISTORY { self.bytes + 1 } else { json_len(&self.sent()) }
    }

    /// The messages as they are sent.
    pub(super) fn sent(&self) -> Vec<Sent<'_>> {
        let mut excess = (self.bytes + 1).saturating_sub(LONGEST_HISTORY);
        let sent = self.messages.iter().map(|message| {
            let mut content = message.content();
            if excess > 0 && matches!(message, Message::Tool { .. }) {
                let surplus = excess + escaped_len(CUT_MARK, 1) - CUT_MARK.len();
                let limit = content.len().saturating_sub(surplus).max(SHORTEST_TOOL_MESSAGE);
                let cut = middle_cut(&content, limit).into_owned();
                excess = (excess + escaped_len(&cut, 1)).saturating_sub(escaped_len(&content, 1));
                content = cut.into();
            }
            Sent { message, content }
        });
        sent.collect()
    }
}

impl Message {
    pub(super) fn role(&self) -> &'static str {
        match self {
            Self::System(_) => "system",
            Self::User(_) => "user",
            Self::Assistant { .. } => "assistant",
            Self::Tool { .. } => "tool",
        }
    }

    pub(super) fn content(&self) -> Cow<'_, str> {
        match self {
            Self::System(text) | Self::User(text) => text.as_ref().into(),
            Self::Assistant { text, .. } => text.into(),
            Self::Tool { result, .. } => result.message(&result.content).into(),
        }
    }

    fn size(&self) -> usize {
        let with = |content: &str| json_len(&Sent { message: self, content: content.into() });
        match self {
            Self::System(text) | Self::User(text) => with("") + escaped_len(text, 1),
            Self::Assistant { text, .. } => with(text),
            // A result is a JSON string inside a JSON string.
            Self::Tool { result, .. } => {
                with("") + escaped_len(&result.message(""), 1) + escaped_len(&result.content, 2)
            }
        }
    }
}

/// A message in the chat-completions shape.
pub(super) struct Sent<'a> {
    message: &'a Message,
    content: Cow<'a, str>,
}

impl Serialize for Sent<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("role", self.message.role())?;
        map.serialize_entry("content", &self.content)?;
        match self.message {
            Message::Assistant { calls, reasoning, .. } => {
                if !calls.is_empty() {
                    map.serialize_entry("tool_calls", calls)?;
                }
                reasoning.iter().try_for_each(|(key, value)| map.serialize_entry(key, value))?;
            }
            Message::Tool { id, .. } => map.serialize_entry("tool_call_id", id)?,
            Message::System(_) | Message::User(_) => {}
        }
        map.end()
    }
}

impl Serialize for Identified {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Function<'a> {
            name: &'a str,
            arguments: &'a str,
        }
        let function = Function { name: &self.call.name, arguments: self.call.arguments_text() };
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("id", &self.id)?;
        map.serialize_entry("type", "function")?;
        map.serialize_entry("function", &function)?;
        map.end()
    }
}

/// `text` within `limit` bytes: 70% from its head and 30% from its tail, around a marker.
pub(crate) fn middle_cut(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    let Some(room) = limit.checked_sub(CUT_MARK.len()) else {
        return text[..text.floor_char_boundary(limit)].into();
    };
    let head = text.floor_char_boundary(room * 7 / 10);
    let tail = text.ceil_char_boundary(text.len() - (room - head));
    [&text[..head], CUT_MARK, &text[tail..]].concat().into()
}

fn json_len(value: &impl Serialize) -> usize {
    struct Counter(usize);
    impl io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut counter = Counter(0);
    serde_json::to_writer(&mut counter, value).expect("counting cannot fail");
    counter.0
}

/// The length of `text` after JSON string escaping, once or twice over.
fn escaped_len(text: &str, times: usize) -> usize {
    let (mut doubled, mut named, mut controls) = (0, 0, 0);
    // Byte-wide counters and no branches let the compiler vectorise this.
    for chunk in text.as_bytes().chunks(224) {
        let (mut d, mut n, mut c) = (0u8, 0u8, 0u8);
        for &byte in chunk {
            d += u8::from((byte == b'"') | (byte == b'\\'));
            n += u8::from((byte.wrapping_sub(8) < 6) & (byte != 11));
            c += u8::from(byte < 0x20);
        }
        doubled += usize::from(d);
        named += usize::from(n);
        controls += usize::from(c);
    }
    text.len() + doubled * ((1 << times) - 1) + controls * times + (controls - named) * 4
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn tool(content: String) -> Message {
        Message::Tool { id: "c\"1".into(), result: Arc::new(ToolResult::ok(content)) }
    }

    #[test]
    fn a_long_history_is_cut_oldest_first_and_only_in_the_copy() {
        let mut history = History::default();
        (0..11).for_each(|_| history.push(tool("x".repeat(12_000))));
        let lengths: Vec<_> = history.sent().iter().map(|sent| sent.content.len()).collect();
        assert!(history.size() <= LONGEST_HISTORY);
        assert_eq!(lengths[0], SHORTEST_TOOL_MESSAGE);
        assert!(lengths[1] < lengths[2] && lengths[2] == lengths[10]);
        assert!(history.messages[0].content().len() > 12_000);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_running_size_is_the_serialised_size(text in r#"[\x00-\x22\\aé😀\x7f]{0,600}"#) {
            let mut history = History::default();
            history.push(Message::User(text.clone().into()));
            history.push(tool(text));
            prop_assert_eq!(history.size(), serde_json::to_string(&history.sent()).unwrap().len());
        }

        #[test]
        fn a_middle_cut_fits_its_limit(text in "[aé😀]{0,60}", limit in 0..200usize) {
            let cut = middle_cut(&text, limit);
            prop_assert!(cut.len() <= limit);
            prop_assert_eq!(cut == text, text.len() <= limit);
        }
    }
}
