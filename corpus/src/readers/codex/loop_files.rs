//! The files that make one loop.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::{
    files::{File, absolute},
    model::LoopNote,
};

/// The files of one loop, in order.
pub(crate) struct LoopFiles {
    /// Empty until [`name_loops`](super::name_loops) has seen all of the inputs.
    pub(super) id: String,
    /// An absolute path.
    pub(super) folder: PathBuf,
    /// What tells it from the other loops of its folder, if there are any.
    pub(super) series: Option<String>,
    pub(super) rounds: Vec<RoundFiles>,
    pub(super) notes: Vec<LoopNote>,
}

pub(super) struct RoundFiles {
    pub(super) number: Option<u64>,
    /// At least one.
    pub(super) files: Vec<File>,
}

impl LoopFiles {
    pub(crate) fn files(&self) -> impl Iterator<Item = &File> {
        self.rounds.iter().flat_map(|round| &round.files)
    }

    pub(super) fn short_name(&self, file: &File) -> String {
        slashed(absolute(&file.path).strip_prefix(&self.folder).unwrap_or(&file.path))
    }
}

pub(super) fn slashed(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).join("/")
}
