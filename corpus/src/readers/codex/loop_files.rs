//! The files that make one loop.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{doubt::Doubt, verdict::StatedVerdict};
use crate::{
    files::{File, absolute},
    model::LoopNote,
};

/// The files of one loop, in order.
#[derive(Default)]
pub(crate) struct LoopFiles {
    /// Empty until [`name_loops`](super::name_loops) has seen all of the inputs.
    pub(super) id: String,
    /// An absolute path.
    pub(super) folder: PathBuf,
    /// What tells it from the other loops of its folder, if there are any.
    pub(super) series: Option<String>,
    /// At least one.
    pub(super) rounds: Vec<RoundFiles>,
    /// The reviews beside it that have no round number, and are left out.
    pub(super) strays: Vec<File>,
    pub(super) notes: Vec<LoopNote>,
    pub(super) doubts: Vec<Doubt>,
}

pub(super) struct RoundFiles {
    pub(super) number: Option<u64>,
    /// At least one.
    pub(super) files: Vec<ReviewFile>,
}

/// A file of a round, with what a grouping table says about it.
pub(super) struct ReviewFile {
    pub(super) file: File,
    pub(super) is_listed: bool,
    pub(super) is_missing: bool,
    pub(super) verdict: Option<StatedVerdict>,
}

impl From<File> for ReviewFile {
    fn from(file: File) -> Self {
        Self { file, is_listed: false, is_missing: false, verdict: None }
    }
}

impl LoopFiles {
    pub(crate) fn files(&self) -> impl Iterator<Item = &File> {
        self.review_files().map(|form| &form.file)
    }

    pub(super) fn review_files(&self) -> impl Iterator<Item = &ReviewFile> {
        self.rounds.iter().flat_map(|round| &round.files)
    }

    /// Each round with its number, or its position if the names have no numbers.
    pub(super) fn numbered_rounds(&self) -> impl Iterator<Item = (u64, &RoundFiles)> {
        (1..).zip(&self.rounds).map(|(position, round)| (round.number.unwrap_or(position), round))
    }

    pub(super) fn all_doubts(&self) -> impl Iterator<Item = Doubt> {
        let of_stray = |file| Doubt::UnnumberedReview { name: self.short_name(file) };
        self.doubts.iter().cloned().chain(self.strays.iter().map(of_stray))
    }

    pub(super) fn short_name(&self, file: &File) -> String {
        slashed(absolute(&file.path).strip_prefix(&self.folder).unwrap_or(&file.path))
    }
}

pub(super) fn slashed(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).join("/")
}

pub(super) fn common_folder<'a>(a: &'a Path, b: &'a Path) -> &'a Path {
    a.ancestors().find(|folder| b.starts_with(folder)).unwrap_or(Path::new(""))
}
