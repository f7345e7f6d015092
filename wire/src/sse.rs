//! Server-sent events, read a line at a time.
//!
//! The standard's way of joining lines into events would lose what providers really send: chunks
//! with no blank line between or after them, and error messages that are no part of any event.

use std::{borrow::Cow, iter};

use serde_json::Value;
use sseer::parser::{RawEventLine, parse_line};

use crate::json::{parse_json, text_of};

/// How many `data` lines one chunk may take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Framing {
    OneLine,
    SeveralLines,
}

/// What a stream said apart from its chunks.
#[derive(Default)]
pub(crate) struct StreamEnd {
    /// Whether it said `[DONE]`.
    pub(crate) is_done: bool,
    /// Whether an event's name says that it is an error.
    pub(crate) has_error_event: bool,
    /// The first error outside the `error` member of a chunk: an event of that name, a chunk that
    /// is no part of a completion, or a line that is no part of an event.
    pub(crate) error: Option<String>,
}

/// Hands each chunk to `add`. `None` if one is not JSON.
pub(crate) fn read_chunks(
    body: &str,
    framing: Framing,
    mut add: impl FnMut(&Value),
) -> Option<StreamEnd> {
    let stream = EventStream::new(body);
    let mut lines = stream.lines().peekable();
    let mut end = StreamEnd::default();
    // The name of an error event, until its data comes.
    let mut error_event = None;
    while let Some(line) = lines.next() {
        let mut data = None;
        let mut is_error = false;
        match line {
            StreamLine::Blank => continue,
            StreamLine::Ignored => {}
            StreamLine::Data(text @ ("" | "[DONE]")) => {
                end.is_done |= !text.is_empty();
                data = Some(Cow::from(text));
            }
            StreamLine::Data(first) => {
                let mut text = Cow::from(first);
                let mut chunk = parse_json(first);
                if chunk.is_err() && framing == Framing::SeveralLines {
                    while let Some(StreamLine::Data(more)) = lines.next_if(continues_data) {
                        text.to_mut().extend(["\n", more]);
                    }
                    chunk = parse_json(&text);
                }
                match chunk {
                    Ok(chunk) => {
                        add(&chunk);
                        is_error = is_error_chunk(&chunk);
                    }
                    Err(_) if error_event.is_some() && framing == Framing::SeveralLines => {}
                    Err(_) => return None,
                }
                data = Some(text);
            }
            StreamLine::IndentedData(text) => {
                is_error = parse_json(text).is_ok_and(|chunk| is_error_chunk(&chunk));
                data = Some(text.into());
            }
            StreamLine::Event(_) | StreamLine::Stray(_) => {}
        }
        if let Some(name) = error_event.take() {
            end.note_error(data.as_deref().unwrap_or(name));
        }
        match (line, data) {
            (StreamLine::Event(name), _) if names_an_error(name) => {
                end.has_error_event = true;
                error_event = Some(name);
            }
            (StreamLine::Stray(text), _) => end.note_error(text),
            (_, Some(data)) if is_error => end.note_error(&data),
            _ => {}
        }
    }
    error_event.inspect(|name| end.note_error(name));
    Some(end)
}

impl StreamEnd {
    fn note_error(&mut self, words: &str) {
        self.error.get_or_insert_with(|| words.into());
    }
}

fn continues_data(line: &StreamLine) -> bool {
    matches!(line, StreamLine::Data(text) if *text != "[DONE]")
}

fn is_error_chunk(chunk: &Value) -> bool {
    let kinds = ["type", "object"].map(|key| text_of(&chunk[key]));
    let has_message = !chunk["message"].is_null() || !chunk["detail"].is_null();
    !chunk.is_object()
        || kinds.into_iter().any(names_an_error)
        || has_message && chunk["choices"].is_null() && chunk["type"] != "message_start"
}

fn names_an_error(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    // A tool that the provider runs itself may fail without harm to the response.
    (name.contains("error") || name.contains("fail")) && !name.ends_with("_call.failed")
}

/// The whole body of a response, which may or may not be a stream of events.
struct EventStream<'a>(Cow<'a, str>);

/// A line. Its text has no space at either end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum StreamLine<'a> {
    /// The end of an event.
    Blank,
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
    fn new(body: &'a str) -> Self {
        // The parser holds back a line until it has seen the line's end.
        Self(if body.ends_with('\n') { body.into() } else { format!("{body}\n").into() })
    }

    fn lines(&self) -> impl Iterator<Item = StreamLine<'_>> {
        let mut unread = self.0.as_ref();
        let lines = iter::from_fn(move || {
            let (parsed, rest) = parse_line(unread.as_bytes())?;
            let text;
            (text, unread) = unread.split_at(unread.len() - rest.len());
            Some((parsed, text.trim()))
        });
        lines.map(|(parsed, text)| classify(parsed, text))
    }
}

fn classify<'a>(parsed: RawEventLine<'a>, text: &'a str) -> StreamLine<'a> {
    if text.is_empty() {
        return StreamLine::Blank;
    }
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
