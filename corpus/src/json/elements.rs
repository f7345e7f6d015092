//! Reads the elements of a long array on all cores, a batch at a time.
//!
//! JSON cannot be split without reading it, so each worker guesses where an element starts in
//! its chunk. A guess is kept only if the chunk before it ends exactly there. Otherwise that
//! chunk is read again from the right place, so a wrong guess costs time and never a result.

use std::ops::Range;

use memchr::memmem;
use rayon::prelude::*;
use serde::de::DeserializeOwned;

use super::{
    Malformed,
    cursor::{Cursor, Syntax},
    reader::{ReadFailure, WindowReader},
};
use crate::files::Blocks;

/// What is read at once. It stays in a core's cache from being read to being parsed.
pub(super) const BLOCK: usize = 128 << 10;
/// The element that spans two chunks is read by both workers, so a chunk should hold many.
const ELEMENTS_PER_CHUNK: usize = 24;
const MOST_BLOCKS_PER_CHUNK: usize = 8;
/// Few, so that one batch reuses the memory of the last.
const BLOCKS_PER_THREAD: usize = 12;
/// Enough to keep every thread busy to the end of a batch.
const LEAST_CHUNKS_PER_THREAD: usize = 4;

/// An element of the wrong shape.
pub(super) struct WrongShape {
    pub(super) malformed: Malformed,
    pub(super) name: Option<String>,
}

pub(super) type Parsed<T> = Result<T, Box<WrongShape>>;

pub(super) struct Array<'a> {
    pub(super) blocks: &'a Blocks,
    /// The key that names an element.
    pub(super) name_key: &'a str,
    pub(super) block: usize,
}

/// Consecutive elements, and where reading them stopped.
struct Run<T> {
    start: usize,
    end: usize,
    elements: Vec<Parsed<T>>,
    /// Whether the array goes on.
    more: Result<bool, ReadFailure>,
}

impl Array<'_> {
    /// Passes on the elements of the array at `start` and the bytes they took. Returns its end.
    pub(super) fn read<T: DeserializeOwned + Send>(
        &self,
        start: usize,
        mut emit: impl FnMut(Vec<Parsed<T>>, usize),
    ) -> Result<usize, ReadFailure> {
        let mut reader = WindowReader::new(self.blocks, start, self.block.min(4 << 10))?;
        let mut more = reader.step(|cursor| cursor.expect(b'[').map(|()| !cursor.eat(b']')));
        // Elements written by one program open alike, up to the end of their first key.
        let second_quote = memchr::memchr_iter(b'"', reader.rest()).nth(1);
        let opening = &reader.rest()[..second_quote.map_or(0, |quote| quote + 1)];
        let opening = memmem::Finder::new(opening);
        let mut at = reader.at;
        let mut chunk = self.block;
        while matches!(more, Ok(true)) {
            let batch_start = at;
            let starts = (at..=self.blocks.len()).step_by(chunk);
            let per_thread = (BLOCKS_PER_THREAD * self.block / chunk).max(LEAST_CHUNKS_PER_THREAD);
            let starts: Vec<_> = starts.take(per_thread * rayon::current_num_threads()).collect();
            let guesses: Vec<_> = (starts.into_par_iter().with_max_len(1))
                .map(|start| (start + chunk, self.guess(start..start + chunk, &opening)))
                .collect();
            let mut batch = Vec::new();
            for (end, guess) in guesses {
                if at < end && matches!(more, Ok(true)) {
                    let run = match guess.filter(|run| run.start == at) {
                        Some(run) => run,
                        None => self.read_run(
                            WindowReader::new(self.blocks, at, self.block)?,
                            end,
                            None,
                        ),
                    };
                    batch.extend(run.elements);
                    at = run.end;
                    more = run.more;
                }
            }
            let element_size = (at - batch_start) / batch.len().max(1);
            chunk = (ELEMENTS_PER_CHUNK * element_size)
                .clamp(self.block, MOST_BLOCKS_PER_CHUNK * self.block);
            emit(batch, at - batch_start);
        }
        more.map(|_| at)
    }

    /// The run from the first place in `chunk` that opens and reads like an element.
    fn guess<T: DeserializeOwned>(
        &self,
        chunk: Range<usize>,
        opening: &memmem::Finder,
    ) -> Option<Run<T>> {
        const TRIES: usize = 64;
        let end = chunk.end;
        let mut reader = WindowReader::new(self.blocks, chunk.start, self.block).ok()?;
        for _ in 0..TRIES {
            let offset = opening.find(reader.rest()).or_else(|| {
                reader.look_ahead(end.saturating_sub(reader.at) + opening.needle().len()).ok()?;
                opening.find(reader.rest())
            });
            let place = reader.at + offset?;
            if place >= end.min(self.blocks.len()) {
                return None;
            }
            reader.at = place;
            reader.look_ahead(self.block / 2).ok()?;
            let first = reader.step(|cursor| match cursor.object() {
                Err(error) if error.is_eof() => Err(cursor.explain(&error)),
                read => Ok(read.ok()),
            });
            if let Some(first) = first.ok()? {
                return Some(self.read_run(reader, end, Some((place, first))));
            }
            reader.at = place + 1;
        }
        None
    }

    /// The elements that start before `end`. `first` is one that was just read, and its start.
    fn read_run<T: DeserializeOwned>(
        &self,
        mut reader: WindowReader,
        end: usize,
        first: Option<(usize, T)>,
    ) -> Run<T> {
        let start = first.as_ref().map_or(reader.at, |(start, _)| *start);
        let mut elements = Vec::from_iter(first.map(|(_, element)| Ok(element)));
        let mut longest = reader.at - start;
        let mut read_on = || {
            let mut more = elements.is_empty() || reader.step(|cursor| cursor.more(b']'))?;
            while more && reader.at < end {
                // An element that is not at hand as a whole has to be parsed again.
                let expected = longest + longest / 2;
                if reader.rest().len() < expected {
                    reader.look_ahead(expected + self.block.min(end - reader.at))?;
                }
                let element_start = reader.at;
                elements.push(reader.step(|cursor| self.read_one(cursor))?);
                longest = longest.max(reader.at - element_start);
                more = reader.step(|cursor| cursor.more(b']'))?;
            }
            Ok(more)
        };
        let more = read_on();
        Run { start, end: reader.at, elements, more }
    }

    fn read_one<T: DeserializeOwned>(&self, cursor: &mut Cursor) -> Result<Parsed<T>, Syntax> {
        match cursor.object() {
            Ok(element) => Ok(Ok(element)),
            Err(error) if error.is_eof() => Err(cursor.explain(&error)),
            Err(_) => {
                let text = cursor.skip()?;
                let name = || super::name_in(text, self.name_key);
                Ok(super::value(text)
                    .map_err(|malformed| Box::new(WrongShape { malformed, name: name() })))
            }
        }
    }
}
