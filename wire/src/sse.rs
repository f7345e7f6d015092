//! Server-sent events, read a line at a time.
//!
//! The standard's way of joining lines into events would lose what providers really send: chunks
//! with no blank line between or after them, and error messages that are no part of any event.

use std::{borrow::Cow, iter};

use sseer::parser::{RawEventLine, parse_line};

/// The whole body of a response, which may or may not be a stream of events.
pub(crate) struct EventStream<'a>(Cow<'a, str>);

/// A line that is not blank. Its text has no space at either end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StreamLine<'a> {
    /// The name of the event that follows.
    Event(&'a str),
    Data(&'a str),
    /// The standard does not take this for data, but it may still tell of an error.
    IndentedData(&'a str),
    /// A comment, an id, a time to wait, or a field with no value.
    Ignored,
    /// Text that is no part of an event.
    Stray(&'a str),
}

impl<'a> EventStream<'a> {
    pub(crate) fn new(body: &'a str) -> Self {
        // The parser holds back a line until it has seen the line's end.
        Self(if body.ends_with('\n') { body.into() } else { format!("{body}\n").into() })
    }

    pub(crate) fn lines(&self) -> impl Iterator<Item = StreamLine<'_>> {
        let mut unread = self.0.as_ref();
        let lines = iter::from_fn(move || {
            let (parsed, rest) = parse_line(unread.as_bytes())?;
            let text;
            (text, unread) = unread.split_at(unread.len() - rest.len());
            Some((parsed, text.trim()))
        });
        lines.filter(|(_, text)| !text.is_empty()).map(|(parsed, text)| classify(parsed, text))
    }
}

fn classify<'a>(parsed: RawEventLine<'a>, text: &'a str) -> StreamLine<'a> {
    let RawEventLine::Field { field_name, field_value } = parsed else {
        return StreamLine::Ignored;
    };
    let as_text = |bytes| str::from_utf8(bytes).expect("text that is split at ASCII is text");
    let name = as_text(field_name);
    let Some(value) = field_value.map(|value| as_text(value).trim()) else {
        let is_field = matches!(text, "event" | "data" | "id" | "retry");
        return if is_field { StreamLine::Ignored } else { StreamLine::Stray(text) };
    };
    match name.trim_start() {
        "event" => StreamLine::Event(value),
        "data" if name == "data" => StreamLine::Data(value),
        "data" => StreamLine::IndentedData(value),
        "" | "id" | "retry" => StreamLine::Ignored,
        _ => StreamLine::Stray(text),
    }
}
