//! Codex reviews as people keep them: a file for each round, a folder for each loop.
//!
//! Whatever cannot be read for certain is an unreadable round, never a clean one.

mod arrange;
mod events;
mod lines;
mod log;
mod loop_ids;
mod names;
mod prose;
mod structured;
mod text;
pub(crate) mod wording;

use std::sync::Arc;

use itertools::Itertools;
use retrial_harness::convergence::Round;

pub(crate) use self::{
    arrange::{Candidate, Likeness, LoopFiles, arrange},
    loop_ids::name_loops,
    names::is_named_as_document,
};
use crate::{
    Body, Case, Format, Loop, Origin,
    grades::{Grade, round_of},
    inputs::{Batch, File, is_binary},
    json::Outline,
    review_rounds::missing_rounds,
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
    fn round(&self) -> Round {
        match self {
            Self::Findings(grades) => round_of(grades.iter().copied()),
            Self::Unsettled(grades, _) => round_of(grades.iter().copied()).unsettled(),
            Self::Rejected => Round::Rejected,
            Self::InferredClean => round_of([]),
            Self::Unreadable(_) => Round::Unreadable,
        }
    }

    fn remark(&self) -> Option<String> {
        match self {
            Self::Findings(_) => None,
            Self::Unsettled(_, reason) => Some(format!("may have more findings: {reason}")),
            Self::Rejected => Some("rejects the patch but lists no finding".into()),
            Self::InferredClean => Some("is inferred to be clean from its prose".into()),
            Self::Unreadable(reason) => Some(format!("is unreadable: {reason}")),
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

pub(crate) fn detect(outline: &Outline, content: &[u8]) -> Option<Format> {
    let is_review = if is_binary(content) {
        false
    } else if outline.is_json() {
        structured::detect(outline) || events::detect(outline, content)
    } else {
        structured::is_embedded(content) || log::is_log(content) || text::detect(content)
    };
    is_review.then_some(Format::CodexReviews)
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
            if !grades.is_empty() && !text::has_heading(message) =>
        {
            Reading::Findings(grades)
        }
        (_, Some(listed)) if listed.certainty() > 0 || text::has_heading(message) => listed,
        (Some(reading), _) | (None, Some(reading)) => reading,
        (None, None) => prose::read(message),
    }
}

pub(crate) fn read(name: &str, found: &LoopFiles) -> Batch {
    let mut the_loop = Loop { notes: found.notes.clone(), ..Loop::default() };
    let (mut errors, mut synthetic) = (Vec::new(), false);
    the_loop.notes.extend(missing_rounds(found.rounds.iter().filter_map(|round| round.number)));
    for round in &found.rounds {
        let read = round.files.iter().map(|file| match file.open(Format::CodexReviews) {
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
            the_loop.rounds.push(reading.round());
            the_loop.notes.extend(reading.remark().map(|remark| {
                format!("round {} ({}) {remark}", the_loop.rounds.len(), found.short_name(file))
            }));
        }
    }
    let origin = Arc::new(Origin { synthetic, ..Origin::new(name, Format::CodexReviews) });
    let case = Case { id: found.id.clone(), origin, body: Body::Loop(the_loop) };
    Batch { cases: vec![case], errors, ..Batch::default() }
}

/// The readings of a round that may be kept in several forms, such as a log and its last message.
fn best_of<'a>(read: impl Iterator<Item = (&'a File, Vec<Reading>)>) -> (&'a File, Vec<Reading>) {
    let mut best = read.max_set_by_key(|(_, all)| all.iter().map(Reading::certainty).max());
    if best.iter().map(|(_, all)| all.iter().map(Reading::round).collect_vec()).all_equal() {
        best.swap_remove(0)
    } else {
        (best[0].0, vec![Reading::Unreadable("another file with its number says otherwise")])
    }
}
