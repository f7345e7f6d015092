//! Codex reviews as people keep them: a file for each round, a folder for each loop.
//!
//! Whatever cannot be read for certain is an unreadable round, never a clean one.

mod arrange;
mod content;
mod doubt;
mod events;
pub(crate) mod grouping;
mod lines;
mod log;
mod loop_files;
mod loop_ids;
mod loop_reading;
mod names;
mod parts;
mod prose;
mod reading;
pub(crate) mod sessions;
mod structured;
mod text;
mod verdict;
pub(crate) mod wording;

use std::sync::Arc;

pub use self::verdict::StatedVerdict;
pub(crate) use self::{
    arrange::{Likeness, LooseFile, arrange},
    content::may_follow,
    loop_files::LoopFiles,
    loop_ids::name_loops,
    names::is_named_as_document,
};
use self::{
    content::{detect, read_message, readings},
    loop_reading::ReadLoop,
    reading::{FAILED, PARTIAL, Reading},
};
use crate::{
    files::Storage,
    model::{Body, Case, Origin, Review},
    reading::{Batch, Detector, Holds, Reader},
};

/// Its files are sorted into loops first, and then [`read`] a loop at a time.
pub(crate) const READER: Reader = Reader {
    holds: Holds::Loops,
    storage: Storage::FreeText,
    ..Reader::new("codex_reviews", "Codex reviews", Detector::Wording(detect))
};

/// The review in `message`, if it lists all its findings or says in a fixed form that there are none.
pub(crate) fn stated_review(message: &str) -> Option<Review> {
    let reading = read_message(message);
    matches!(reading, Reading::Findings(_)).then(|| reading.review())
}

pub(crate) fn read(name: &str, found: &LoopFiles) -> Batch {
    let ReadLoop { rounds, errors, is_synthetic } = ReadLoop::of(found);
    let origin = Arc::new(Origin { synthetic: is_synthetic, ..READER.origin(name) });
    let case = Case { id: found.id.clone(), origin, body: Body::Loop(rounds) };
    Batch { cases: vec![case], errors, ..Batch::default() }
}
