//! Codex reviews as people keep them: a file for each round, a folder for each loop.
//!
//! Whatever cannot be read for certain is an unreadable round, never a clean one.

mod arrange;
mod events;
mod lines;
mod log;
mod loop_files;
mod loop_ids;
mod names;
mod prose;
mod structured;
mod text;
pub(crate) mod wording;

use std::sync::Arc;

use itertools::Itertools;
use retrial_harness::finding::Grade;

pub(crate) use self::{
    arrange::{Likeness, LooseFile, arrange},
    loop_files::LoopFiles,
    loop_ids::name_loops,
    names::is_named_as_document,
};
use crate::{
    files::{File, Source, Storage, is_binary, limits},
    json::Outline,
    model::{Body, Case, Findings, Loop, LoopNote, Origin, Review, RoundNote},
    reading::{Batch, Detector, Holds, Reader},
};

/// Its files are sorted into loops first, and then [`read`] a loop at a time.
pub(crate) const READER: Reader = Reader {
    holds: Holds::Loops,
    storage: Storage::FreeText,
    ..Reader::new("codex_reviews", "Codex reviews", Detector::Wording(detect))
};

const FAILED: &str = "it says that the review failed, is unfinished or had nothing to read";
const PARTIAL: &str = "it says that the review failed or is unfinished";

/// What one review says.
#[derive(Clone, Debug, PartialEq)]
enum Reading {
    /// Its findings. If there are none, it says so in a fixed form.
    Findings(Vec<Grade>),
    /// The findings that could be counted, and why there may be more.
    Unsettled(Vec<Grade>, &'static str),
    /// A verdict against the patch, without findings.
    Rejected,
    /// Prose that approves, or says that nothing was found.
    InferredClean,
    /// Why nothing is known.
    Unreadable(&'static str),
}

impl Reading {
    fn review(&self) -> Review {
        let counted = |grades: &[Grade]| Findings::Counted(grades.iter().copied().collect());
        match self {
            Self::Findings(grades) => Review::complete(counted(grades)),
            Self::Unsettled(grades, _) => Review::partial(counted(grades)),
            Self::Rejected => Review::complete(Findings::Rejected),
            Self::InferredClean => Review::complete(counted(&[])),
            Self::Unreadable(_) => Review::unreadable(),
        }
    }

    fn note(&self) -> Option<RoundNote> {
        match *self {
            Self::Findings(_) => None,
            Self::Unsettled(_, reason) => Some(RoundNote::MayHaveMoreFindings { reason }),
            Self::Rejected => Some(RoundNote::RejectedWithoutFindings),
            Self::InferredClean => Some(RoundNote::InferredToBeClean),
            Self::Unreadable(reason) => Some(RoundNote::Unreadable { reason }),
        }
    }

    fn certainty(&self) -> u8 {
        match self {
            Self::Findings(_) => 3,
            Self::Unsettled(..) | Self::Rejected => 2,
            Self::InferredClean => 1,
            Self::Unreadable(_) => 0,
        }
    }
}

fn detect(outline: &Outline, content: &[u8]) -> bool {
    if is_binary(content) {
        false
    } else if outline.is_json() {
        structured::detect(outline) || events::detect(outline, content)
    } else {
        structured::is_embedded(content) || log::is_log(content) || text::detect(content)
    }
}

/// Whether a file that shows no review at its `start` may hold one further on.
pub(crate) fn may_follow(start: &[u8]) -> bool {
    let outline = Outline::of(start);
    !is_binary(start) && (!outline.is_json() || events::is_stream(&outline))
}

/// The reviews in one file. Only a rollout can hold several.
fn readings(content: &[u8]) -> Vec<Reading> {
    if is_binary(content) {
        return vec![Reading::Unreadable("it is not text")];
    }
    if events::is_stream(&Outline::of(content)) {
        return events::read(content);
    }
    let text = log::plain(content);
    vec![log::final_message(&text).map_or_else(Reading::Unreadable, read_message)]
}

/// Reads what a reviewer said last, which is JSON, a list of findings or prose.
fn read_message(message: &str) -> Reading {
    // A finding may quote JSON that looks like a clean review.
    match (structured::find(message), text::findings(message)) {
        (Some(Reading::Findings(grades)), _)
            if !grades.is_empty() && !lines::has_findings_heading(message) =>
        {
            Reading::Findings(grades)
        }
        (_, Some(listed)) if listed.certainty() > 0 || lines::has_findings_heading(message) => {
            listed
        }
        (Some(reading), _) | (None, Some(reading)) => reading,
        (None, None) => prose::read(message),
    }
}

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
