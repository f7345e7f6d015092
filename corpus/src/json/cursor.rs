//! Steps over the punctuation of a JSON document and leaves each value to serde_json.

use std::fmt;

use serde::de::{DeserializeOwned, IgnoredAny};

use super::quick;
use crate::{InputError, files::Blocks};

/// A place where a document stops being JSON.
#[derive(Debug)]
pub(super) struct Syntax {
    pub(super) offset: usize,
    message: String,
}

impl Syntax {
    /// The same fault, in a document that has `length` more bytes in front.
    pub(super) fn moved_by(self, length: usize) -> Self {
        Self { offset: self.offset + length, ..self }
    }

    pub(super) fn in_file(&self, file: &str, bytes: &[u8]) -> InputError {
        let mut position = Position::default();
        position.pass(&bytes[..self.offset.min(bytes.len())]);
        InputError::new(file, &self.message).at(position)
    }

    /// Fails if the lines before the fault cannot be read again to be counted.
    pub(super) fn in_blocks(&self, blocks: &Blocks) -> Result<InputError, InputError> {
        let mut position = Position::default();
        blocks.scan(self.offset.min(blocks.len()), |block| position.pass(block))?;
        Ok(InputError::new(&blocks.name, &self.message).at(position))
    }
}

#[derive(Default)]
struct Position {
    lines_above: usize,
    column: usize,
}

impl Position {
    fn pass(&mut self, text: &[u8]) {
        self.lines_above += memchr::memchr_iter(b'\n', text).count();
        self.column = match memchr::memrchr(b'\n', text) {
            Some(line_end) => text.len() - (line_end + 1),
            None => self.column + text.len(),
        };
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}", self.lines_above + 1, self.column.max(1))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) at: usize,
}

const CUT_SHORT: &str = "the JSON ends early; the file may have been cut short";

impl<'a> Cursor<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    pub(super) fn rest(&self) -> &'a [u8] {
        &self.bytes[self.at..]
    }

    /// Moves past whitespace and looks at the next byte.
    pub(super) fn peek(&mut self) -> Option<u8> {
        self.at = self.bytes.len() - self.rest().trim_ascii_start().len();
        self.rest().first().copied()
    }

    pub(super) fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    pub(super) fn expect(&mut self, byte: u8) -> Result<(), Syntax> {
        self.eat(byte).then_some(()).ok_or_else(|| self.expected(&format!("`{}`", byte as char)))
    }

    /// After a member or element: whether another follows, or else `closer` does.
    pub(super) fn more(&mut self, closer: u8) -> Result<bool, Syntax> {
        let more = self.eat(b',');
        if !more && !self.eat(closer) {
            return Err(self.expected(&format!("`,` or `{}`", closer as char)));
        }
        self.peek();
        Ok(more)
    }

    pub(super) fn end(&mut self) -> Result<(), Syntax> {
        self.peek().map_or(Ok(()), |_| Err(self.expected("the end of the file")))
    }

    /// Reads a value, and does not move if that fails.
    pub(super) fn value<T: DeserializeOwned>(&mut self) -> serde_json::Result<T> {
        let mut values = serde_json::Deserializer::from_slice(self.rest()).into_iter();
        let value = values.next().unwrap_or_else(|| serde_json::from_slice(b""))?;
        self.at += values.byte_offset();
        Ok(value)
    }

    /// Like [`Self::value`], but quicker for an object that is well-formed.
    pub(super) fn object<T: DeserializeOwned>(&mut self) -> serde_json::Result<T> {
        let Some((object, length)) = quick::object(self.rest()) else { return self.value() };
        self.at += length;
        Ok(object)
    }

    /// Moves past a value and returns its text.
    pub(super) fn skip(&mut self) -> Result<&'a [u8], Syntax> {
        let start = self.at;
        self.value::<IgnoredAny>().map_err(|error| self.explain(&error))?;
        Ok(&self.bytes[start..self.at])
    }

    /// Reads a member's key and colon.
    pub(super) fn key(&mut self) -> Result<String, Syntax> {
        let key = self.value().map_err(|error| self.explain(&error))?;
        self.expect(b':').map(|()| key)
    }

    /// Places an error that serde_json counted from this cursor.
    pub(super) fn explain(&self, error: &serde_json::Error) -> Syntax {
        if error.is_eof() {
            return Syntax { offset: self.bytes.len(), message: CUT_SHORT.to_owned() };
        }
        let lines = self.rest().split_inclusive(|&byte| byte == b'\n');
        let line_start: usize = lines.take(error.line().saturating_sub(1)).map(<[u8]>::len).sum();
        let message = format!("not valid JSON: {}", super::without_position(error));
        Syntax { offset: self.at + line_start + error.column(), message }
    }

    fn expected(&self, what: &str) -> Syntax {
        let message = match self.rest() {
            [] => CUT_SHORT.to_owned(),
            _ => format!("not valid JSON: expected {what}"),
        };
        Syntax { offset: self.at + 1, message }
    }
}
