//! A [`Cursor`] over a document that is not in memory as a whole.

use super::cursor::{Cursor, Syntax};
use crate::{
    InputError,
    files::{Blocks, Window, limits},
};

/// Why a document cannot be read any further.
#[derive(Debug)]
pub(super) enum ReadFailure {
    Syntax(Syntax),
    Input(InputError),
}

impl From<InputError> for ReadFailure {
    fn from(error: InputError) -> Self {
        Self::Input(error)
    }
}

impl ReadFailure {
    pub(super) fn located_in(self, blocks: &Blocks) -> InputError {
        match self {
            Self::Syntax(syntax) => syntax.in_blocks(blocks).unwrap_or_else(|error| error),
            Self::Input(error) => error,
        }
    }
}

pub(super) struct WindowReader<'a> {
    blocks: &'a Blocks,
    window: Window<'a>,
    least_growth: usize,
    /// The position in the document, which is within the window.
    pub(super) at: usize,
}

impl<'a> WindowReader<'a> {
    /// Starts at `at`, with `length` bytes at hand.
    pub(super) fn new(blocks: &'a Blocks, at: usize, length: usize) -> Result<Self, InputError> {
        let window = blocks.window(at..at + length)?;
        Ok(Self { blocks, at: window.start(), window, least_growth: length.clamp(1, 32 << 10) })
    }

    /// The bytes at hand from this position on.
    pub(super) fn rest(&self) -> &[u8] {
        &self.window.bytes()[self.at - self.window.start()..]
    }

    /// Has the next `length` bytes at hand, and no longer those that it has passed.
    pub(super) fn look_ahead(&mut self, length: usize) -> Result<(), InputError> {
        if self.rest().len() < length && !self.window.is_last() {
            self.window.advance_to(self.at);
            self.window.extend_to(self.at + length)?;
        }
        Ok(())
    }

    /// Moves as far as `read` does. If `read` comes to the end of what is at hand, more could
    /// change its result, so it is run again on more.
    pub(super) fn step<T>(
        &mut self,
        read: impl Fn(&mut Cursor) -> Result<T, Syntax>,
    ) -> Result<T, ReadFailure> {
        loop {
            let mut cursor = Cursor::new(self.rest());
            let at_hand = cursor.bytes.len();
            let result = read(&mut cursor);
            let reached = result.as_ref().map_or_else(|syntax| syntax.offset, |_| cursor.at);
            if reached < at_hand || self.window.is_last() {
                let value =
                    result.map_err(|syntax| ReadFailure::Syntax(syntax.moved_by(self.at)))?;
                self.at += reached;
                return Ok(value);
            } else if limits::IN_MEMORY.is_passed_by(at_hand) {
                let message = format!("a value is larger than the limit of {}", limits::IN_MEMORY);
                let error = InputError::new(&self.blocks.name, message);
                return Err(error.at(format!("byte {}", self.at)).into());
            }
            let most = limits::IN_MEMORY.bytes().saturating_add(1);
            self.look_ahead((2 * at_hand + self.least_growth).min(most))?;
        }
    }
}
