//! Reads the elements of a long array on all cores, a batch at a time.
//!
//! JSON cannot be split without reading it, so each worker guesses where an element starts in
//! its chunk. A guess is kept only if the chunk before it ends exactly there. Otherwise that
//! chunk is read again from the right place, so a wrong guess costs time and never a result.

use memchr::memmem;
use rayon::prelude::*;
use serde::de::DeserializeOwned;

use super::{
    Malformed,
    cursor::{Cursor, Syntax},
    reader::{Reader, Stop},
};
use crate::inputs::Blocks;

/// Small enough to stay in a core's cache from being read to being parsed.
pub(super) const CHUNK: usize = 256 << 10;
/// Few, so that one batch reuses the memory of the last.
const CHUNKS_PER_THREAD: usize = 8;

/// An element of the wrong shape.
pub(super) struct Misfit {
    pub(super) malformed: Malformed,
    pub(super) name: Option<String>,
}

pub(super) type Parsed<T> = Result<T, Box<Misfit>>;

pub(super) struct Array<'a> {
    pub(super) blocks: &'a Blocks,
    /// The key that names an element.
    pub(super) name_key: &'a str,
    pub(super) chunk: usize,
}

/// Consecutive elements, and where reading them stopped.
struct Run<T> {
    start: usize,
    end: usize,
    elements: Vec<Parsed<T>>,
    /// Whether the array goes on.
    more: Result<bool, Stop>,
}

impl Array<'_> {
    /// Passes on the elements of the array at `start` and the bytes they took. Returns its end.
    pub(super) fn read<T: DeserializeOwned + Send>(
        &self,
        start: usize,
        mut emit: impl FnMut(Vec<Parsed<T>>, usize),
    ) -> Result<usize, Stop> {
        let mut reader = Reader::new(self.blocks, start, self.chunk.min(4 << 10))?;
        let mut more = reader.step(|cursor| cursor.expect(b'[').map(|()| !cursor.eat(b']')));
        // Elements written by one program open alike, up to the end of their first key.
        let second_quote = memchr::memchr_iter(b'"', reader.rest()).nth(1);
        let opening = &reader.rest()[..second_quote.map_or(0, |quote| quote + 1)];
        let opening = memmem::Finder::new(opening);
        let mut at = reader.at;
        while matches!(more, Ok(true)) {
            let batch_start = at;
            let starts = (at..=self.blocks.len()).step_by(self.chunk);
            let starts: Vec<_> =
                starts.take(CHUNKS_PER_THREAD * rayon::current_num_threads()).collect();
            let guesses: Vec<_> = (starts.into_par_iter().with_max_len(1))
                .map(|start| (start + self.chunk, self.guess(start, &opening)))
                .collect();
            let mut batch = Vec::new();
            for (end, guess) in guesses {
                if at < end && matches!(more, Ok(true)) {
                    let run = match guess.filter(|run| run.start == at) {
                        Some(run) => run,
                        None => self.read_run(Reader::new(self.blocks, at, end - at)?, end, None),
                    };
                    batch.extend(run.elements);
                    at = run.end;
                    more = run.more;
                }
            }
            emit(batch, at - batch_start);
        }
        more.map(|_| at)
    }

    /// The run from the first place in the chunk at `start` that opens and reads like an element.
    fn guess<T: DeserializeOwned>(&self, start: usize, opening: &memmem::Finder) -> Option<Run<T>> {
        const TRIES: usize = 64;
        let end = start + self.chunk;
        let length = self.chunk + opening.needle().len();
        let mut reader = Reader::new(self.blocks, start, length).ok()?;
        let mut from = start;
        for _ in 0..TRIES {
            reader.at = from;
            let place = from + opening.find(reader.rest())?;
            if place >= end.min(self.blocks.len()) {
                return None;
            }
            reader.at = place;
            let first = reader.step(|cursor| match cursor.value() {
                Err(error) if error.is_eof() => Err(cursor.explain(&error)),
                read => Ok(read.ok()),
            });
            if let Some(first) = first.ok()? {
                return Some(self.read_run(reader, end, Some((place, first))));
            }
            from = place + 1;
        }
        None
    }

    /// The elements that start before `end`. `first` is one that was just read, and its start.
    fn read_run<T: DeserializeOwned>(
        &self,
        mut reader: Reader,
        end: usize,
        first: Option<(usize, T)>,
    ) -> Run<T> {
        let start = first.as_ref().map_or(reader.at, |(start, _)| *start);
        let mut elements = Vec::from_iter(first.map(|(_, element)| Ok(element)));
        let mut longest = reader.at - start;
        let mut read_on = || {
            let mut more = elements.is_empty() || reader.step(|cursor| cursor.more(b']'))?;
            while more && reader.at < end {
                // The last element reaches into the next chunk, about as far as the others would.
                if reader.rest().len() < longest + longest / 4 {
                    reader.look_ahead(longest + longest / 2)?;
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
        match cursor.value() {
            Ok(element) => Ok(Ok(element)),
            Err(error) if error.is_eof() => Err(cursor.explain(&error)),
            Err(_) => {
                let text = cursor.skip()?;
                let name = || super::name_in(text, self.name_key);
                Ok(super::value(text)
                    .map_err(|malformed| Box::new(Misfit { malformed, name: name() })))
            }
        }
    }
}
