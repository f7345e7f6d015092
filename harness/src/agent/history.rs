//! The messages of one conversation, and their size on the wire.

use std::{borrow::Cow, rc::Rc, sync::Arc};

use retrial_wire::{PastCall, Reasoning, Role, canonical::message_len, json::escaped_len};

use super::ToolCall;
use crate::evidence::ToolResult;

/// Past this many bytes, the copy that is sent has its older tool messages cut.
const LONGEST_HISTORY: usize = 120_000;
const SHORTEST_TOOL_MESSAGE: usize = 2000;
const CUT_MARK: &str = "\n[... cut for length ...]\n";

#[derive(Clone, Debug)]
pub(super) enum HistoryMessage {
    System(Cow<'static, str>),
    User(Cow<'static, str>),
    Assistant { text: String, calls: Vec<CallWithId>, reasoning: Reasoning },
    Tool { id: String, result: Arc<ToolResult> },
}

/// A tool call with the id that its result answers to.
#[derive(Clone, Debug)]
pub(super) struct CallWithId {
    pub(super) id: String,
    pub(super) call: Rc<ToolCall>,
}

/// Keeps a running size, so that no attempt has to serialise the history to learn it.
#[derive(Clone, Debug, Default)]
pub(super) struct MessageHistory {
    pub(super) messages: Vec<HistoryMessage>,
    /// Each message with the comma or bracket after it.
    bytes: usize,
}

impl MessageHistory {
    pub(super) fn push(&mut self, message: HistoryMessage) {
        self.bytes += message.size();
        self.messages.push(message);
    }

    /// The length of [`Self::sent`] as JSON.
    pub(super) fn size(&self) -> usize {
        if self.bytes < LONGEST_HISTORY { self.bytes + 1 } else { list_len(&self.sent()) }
    }

    /// The messages as they are sent.
    pub(super) fn sent(&self) -> Vec<retrial_wire::Message<'_>> {
        let mut excess = (self.bytes + 1).saturating_sub(LONGEST_HISTORY);
        let sent = self.messages.iter().map(|message| {
            let mut content = message.content();
            if excess > 0 && matches!(message, HistoryMessage::Tool { .. }) {
                let surplus = excess + escaped_len(CUT_MARK, 1) - CUT_MARK.len();
                let limit = content.len().saturating_sub(surplus).max(SHORTEST_TOOL_MESSAGE);
                let cut = middle_cut(&content, limit).into_owned();
                excess = (excess + escaped_len(&cut, 1)).saturating_sub(escaped_len(&content, 1));
                content = cut.into();
            }
            message.with_text(content)
        });
        sent.collect()
    }
}

impl HistoryMessage {
    /// Its heading in `Request::news`.
    pub(super) fn label(&self) -> &'static str {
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

    fn with_text<'a>(&'a self, text: Cow<'a, str>) -> retrial_wire::Message<'a> {
        let role = match self {
            Self::System(_) => Role::System,
            Self::User(_) => Role::User,
            Self::Assistant { calls, reasoning, .. } => {
                Role::Assistant { calls: calls.iter().map(CallWithId::sent).collect(), reasoning }
            }
            Self::Tool { id, .. } => Role::Tool { call_id: id },
        };
        retrial_wire::Message { role, text }
    }

    fn size(&self) -> usize {
        let text_len = match self {
            Self::System(text) | Self::User(text) => escaped_len(text, 1),
            Self::Assistant { text, .. } => escaped_len(text, 1),
            // A result is a JSON string inside a JSON string.
            Self::Tool { result, .. } => {
                escaped_len(&result.message(""), 1) + escaped_len(&result.content, 2)
            }
        };
        message_len(&self.with_text("".into())) + text_len
    }
}

impl CallWithId {
    fn sent(&self) -> PastCall<'_> {
        PastCall { id: &self.id, name: &self.call.name, arguments: self.call.arguments_text() }
    }
}

/// With the opening bracket.
fn list_len(messages: &[retrial_wire::Message]) -> usize {
    1 + messages.iter().map(message_len).sum::<usize>()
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use retrial_wire::{ReplyFormat, canonical};

    use super::*;

    fn tool(content: String) -> HistoryMessage {
        HistoryMessage::Tool { id: "c\"1".into(), result: Arc::new(ToolResult::ok(content)) }
    }

    #[test]
    fn a_long_history_is_cut_oldest_first_and_only_in_the_copy() {
        let mut history = MessageHistory::default();
        (0..11).for_each(|_| history.push(tool("x".repeat(12_000))));
        let lengths: Vec<_> = history.sent().iter().map(|sent| sent.text.len()).collect();
        assert!(history.size() <= LONGEST_HISTORY);
        assert_eq!(lengths[0], SHORTEST_TOOL_MESSAGE);
        assert!(lengths[1] < lengths[2] && lengths[2] == lengths[10]);
        assert!(history.messages[0].content().len() > 12_000);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_running_size_is_the_serialised_size(text in r#"[\x00-\x22\\aé😀\x7f]{0,600}"#) {
            let mut history = MessageHistory::default();
            history.push(HistoryMessage::User(text.clone().into()));
            history.push(tool(text));
            let format = ReplyFormat::Json { name: "", schema: "" };
            let input = canonical::model_input(&history.sent(), &format);
            prop_assert_eq!(history.size(), input.len() - r#"[,""]"#.len());
        }

        #[test]
        fn a_middle_cut_fits_its_limit(text in "[aé😀]{0,60}", limit in 0..200usize) {
            let cut = middle_cut(&text, limit);
            prop_assert!(cut.len() <= limit);
            prop_assert_eq!(cut == text, text.len() <= limit);
        }
    }
}
