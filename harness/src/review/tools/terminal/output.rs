//! What one stage writes, held until the next reads it.

use std::mem::{replace, take};

pub(super) const MOST_BYTES: usize = 16_000_000;
pub(super) const MOST_LINES: usize = 1_000_000;

#[derive(Default)]
pub(super) struct Output {
    unread: Vec<u8>,
    /// How much of `unread` is whole lines.
    whole_lines_end: usize,
    bytes_written: usize,
    lines_written: usize,
}

impl Output {
    /// Adds `text`, unless the stage has already written all that it may.
    pub(super) fn write(&mut self, text: impl AsRef<[u8]>) {
        if self.is_full() {
            return;
        }
        let text = text.as_ref();
        if let Some(last) = text.iter().rposition(|&byte| byte == b'\n') {
            self.whole_lines_end = self.unread.len() + last + 1;
        }
        self.bytes_written += text.len();
        self.lines_written += count_newlines(text);
        self.unread.extend_from_slice(text);
    }

    pub(super) fn write_line(&mut self, line: impl AsRef<[u8]>) {
        self.write(line);
        self.write("\n");
    }

    pub(super) fn is_full(&self) -> bool {
        self.bytes_written > MOST_BYTES || self.lines_written > MOST_LINES
    }

    pub(super) fn bytes_written(&self) -> usize {
        self.bytes_written
    }

    pub(super) fn take_whole_lines(&mut self) -> Vec<u8> {
        if self.whole_lines_end == 0 {
            return Vec::new();
        }
        let unfinished = self.unread.split_off(take(&mut self.whole_lines_end));
        replace(&mut self.unread, unfinished)
    }

    pub(super) fn take_all(&mut self) -> Vec<u8> {
        self.whole_lines_end = 0;
        take(&mut self.unread)
    }
}

/// The lines of `text`, each with its newline if it has one.
pub(super) fn lines(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

pub(super) fn without_newline(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\n").unwrap_or(line)
}

pub(super) fn count_newlines(text: &[u8]) -> usize {
    text.iter().filter(|&&byte| byte == b'\n').count()
}
