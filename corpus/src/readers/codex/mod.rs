//! Codex reviews as people keep them: a file for each round, a folder for each loop.
//!
//! Whatever cannot be read for certain is an unreadable round, never a clean one.

mod arrange;
mod content;
mod events;
mod lines;
mod log;
mod loop_files;
mod loop_ids;
mod names;
mod prose;
mod reading;
pub(crate) mod sessions;
mod structured;
mod text;
pub(crate) mod wording;

use std::sync::Arc;

use itertools::Itertools;

pub(crate) use self::{
    arrange::{Likeness, LooseFile, arrange},
    content::may_follow,
    loop_files::LoopFiles,
    loop_ids::name_loops,
    names::is_named_as_document,
};
use self::{
    content::{detect, read_message, readings},
    reading::{FAILED, PARTIAL, Reading},
};
use crate::{
    files::{File, Source, Storage, limits},
    model::{Body, Case, Loop, LoopNote, Origin},
    reading::{Batch, Detector, Holds, Reader},
};

/// Its files are sorted into loops first, and then [`read`] a loop at a time.
pub(crate) const READER: Reader = Reader {
    holds: Holds::Loops,
    storage: Storage::FreeText,
    ..Reader::new("codex_reviews", "Codex reviews", Detector::Wording(detect))
};

pub(crate) fn read(name: &str, found: &LoopFiles) -> Batch {
    let mut the_loop = Loop { notes: found.notes.clone(), ..Loop::default() };
    let mut errors = Vec::new();
    let mut synthetic = false;
    the_loop.notes.extend(LoopNote::on_gaps(found.rounds.iter().filter_map(|round| round.number)));
    for round in &found.rounds {
        let load = |file: &File| Source::load_within(&file.blocks()?, limits::TEXT);
        let read = round.files.iter().map(|file| match load(file) {
            Ok(source) => {
                synthetic |= source.bytes().starts_with(b"Synthetic review.");
                (file, readings(source.bytes()))
            }
            Err(error) => {
                errors.push(error);
                (file, vec![Reading::Unreadable("the file cannot be read")])
            }
        });
        let (file, readings) = best_of(read);
        for reading in readings {
            the_loop.reviews.push(reading.review());
            the_loop.notes.extend(reading.note().map(|note| LoopNote::Round {
                number: the_loop.reviews.len() as u64,
                file: Some(found.short_name(file)),
                note,
            }));
        }
    }
    let origin = Arc::new(Origin { synthetic, ..READER.origin(name) });
    let case = Case { id: found.id.clone(), origin, body: Body::Loop(the_loop) };
    Batch { cases: vec![case], errors, ..Batch::default() }
}

/// The readings of a round that may be kept in several forms, such as a log and its last message.
fn best_of<'a>(read: impl Iterator<Item = (&'a File, Vec<Reading>)>) -> (&'a File, Vec<Reading>) {
    let mut best = read.max_set_by_key(|(_, all)| all.iter().map(Reading::certainty).max());
    if best
        .iter()
        .map(|(_, all)| all.iter().map(|it| it.review().round()).collect_vec())
        .all_equal()
    {
        best.swap_remove(0)
    } else {
        (best[0].0, vec![Reading::Unreadable("another file with its number says otherwise")])
    }
}
