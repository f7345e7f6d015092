//! The keys at the start of a document, which tell the formats apart.

use serde::de::IgnoredAny;

use super::cursor::Cursor;
use crate::files::limits;

/// The shape of the first JSON value in a file, as far as its start shows it.
#[derive(Default)]
pub(crate) struct Outline<'a> {
    /// From the value's first byte to the end of the prefix.
    start: &'a [u8],
    members: Vec<(String, &'a [u8])>,
}

impl<'a> Outline<'a> {
    pub(crate) fn of(content: &'a [u8]) -> Self {
        let start = content[..content.len().min(limits::KEYS.bytes())].trim_ascii_start();
        let mut cursor = Cursor::new(start);
        let mut members = Vec::new();
        let mut more = cursor.eat(b'{');
        while more && let Ok(key) = cursor.key() {
            members.push((key, cursor.rest()));
            more = cursor.value::<IgnoredAny>().is_ok() && cursor.eat(b',');
        }
        Self { start, members }
    }

    /// Whether the value is an object with this key.
    pub(crate) fn has(&self, key: &str) -> bool {
        self.members.iter().any(|(name, _)| name == key)
    }

    /// Whether the value is an object that has this key more than once.
    pub(crate) fn repeats(&self, key: &str) -> bool {
        self.members.iter().filter(|(own, _)| own == key).count() > 1
    }

    /// Whether the value is an object with only this key, whose value is a string.
    pub(crate) fn is_only_text(&self, key: &str) -> bool {
        self.members.len() == 1 && self.member(key).start.starts_with(b"\"")
    }

    /// The outline of a member, which is empty if there is none.
    pub(crate) fn member(&self, key: &str) -> Self {
        let member = self.members.iter().find(|(name, _)| name == key);
        member.map(|(_, value)| Self::of(value)).unwrap_or_default()
    }

    /// The outline of an object's first member, whatever its key.
    pub(crate) fn first_member(&self) -> Self {
        self.members.first().map(|(_, value)| Self::of(value)).unwrap_or_default()
    }

    pub(crate) fn is_array(&self) -> bool {
        self.start.starts_with(b"[")
    }

    /// Whether the text opens like JSON data. A log line or a Markdown link may open with `[` too.
    pub(crate) fn is_json(&self) -> bool {
        match self.start {
            [b'[', rest @ ..] => {
                matches!(rest.trim_ascii_start(), [] | [b'{' | b'[' | b']' | b'"', ..])
            }
            start => start.starts_with(b"{"),
        }
    }

    /// The outline of the first object, within any arrays and after any empty ones.
    pub(crate) fn first_object(&self) -> Self {
        let start = self.start.iter().position(|byte| !b"[], \t\r\n".contains(byte));
        start.map(|start| Self::of(&self.start[start..])).unwrap_or_default()
    }

    /// The outline of an array's first element, which is empty if there is none.
    pub(crate) fn first(&self) -> Self {
        self.start.strip_prefix(b"[").map(Self::of).unwrap_or_default()
    }
}
