//! Sorts files into loops and rounds, by their names and by how much they look like reviews.
//!
//! `round_folders` says which folder a file belongs to. Each folder then goes through three steps.
//! `neighbours` reads each name again beside the others, `rounds` picks the files that are rounds,
//! and `loops` divides those into loops, with the `doubts` that their names leave.

mod dates;
mod doubts;
mod loops;
mod neighbours;
mod round_folders;
mod round_words;
mod rounds;

use std::{collections::HashSet, path::PathBuf};

use rayon::prelude::*;

use super::{
    LoopFiles,
    doubt::Doubt,
    names::{FileName, FileRole},
    prose,
};
use crate::{
    files::{File, is_binary},
    groups::grouped,
};

/// How much a file's content looks like a review.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Likeness {
    Review,
    /// A few sentences that give a verdict, for the change or against it.
    Verdict,
    /// Anything else. Among reviews, it is a review that failed.
    Text,
    /// One of retrial's own results, which is never a review.
    Result,
}

impl Likeness {
    pub(crate) fn of_unknown(content: &[u8]) -> Self {
        let is_prose = content.len() < 4096 && !is_binary(content);
        if is_prose && prose::gives_a_verdict(content) { Self::Verdict } else { Self::Text }
    }
}

/// A file that is a review, or of no known kind.
pub(crate) struct LooseFile {
    pub(crate) file: File,
    pub(crate) likeness: Likeness,
    /// What its name is read from, so that it does not matter how the user wrote the path.
    pub(crate) absolute_path: PathBuf,
    /// Whether the user picked it out, and did not just name its folder.
    pub(crate) was_named: bool,
}

/// A file with what its name says.
struct NamedFile {
    loose: LooseFile,
    name: FileName,
    /// Whether its number comes from the word `final`.
    is_final: bool,
    /// Why its name could be read in another way.
    doubt: Option<Doubt>,
}

impl NamedFile {
    fn new(loose: LooseFile) -> Self {
        Self { name: FileName::of(&loose.absolute_path), loose, is_final: false, doubt: None }
    }

    /// Whether it could be a round, if only a failed one.
    fn may_be_round(&self) -> bool {
        let has_fitting_name =
            self.name.has_text_extension && self.name.role != Some(FileRole::About);
        self.loose.likeness != Likeness::Result && (self.loose.was_named || has_fitting_name)
    }

    /// Whether it is a review whatever lies beside it.
    fn is_review(&self) -> bool {
        let reads_as_one = match self.loose.likeness {
            Likeness::Review => true,
            Likeness::Verdict => self.loose.was_named || self.name.suggests_a_review(),
            Likeness::Text | Likeness::Result => false,
        };
        reads_as_one && self.may_be_round()
    }
}

/// The [shapes](FileName::shape) of the numbered reviews in all folders. They show a loop in a folder
/// whose every round failed.
type RoundShapes = HashSet<String>;

/// The loops among `files`, which are in natural order, and the files that are in none.
pub(crate) fn arrange(files: Vec<LooseFile>) -> (Vec<LoopFiles>, Vec<LooseFile>) {
    if files.iter().all(|file| matches!(file.likeness, Likeness::Text | Likeness::Result)) {
        return (Vec::new(), files);
    }
    let mut files: Vec<_> = files.into_par_iter().map(NamedFile::new).collect();
    round_folders::number_by_folder(&mut files);
    let mut folders = grouped(files, |file| file.name.folder.clone());
    for files in &mut folders {
        neighbours::read_names_together(files);
    }
    let round_shapes: RoundShapes = folders
        .iter()
        .flatten()
        .filter(|file| file.is_review() && file.name.number.is_some())
        .map(|file| file.name.shape.clone())
        .collect();

    let mut loops = Vec::new();
    let mut left_over = Vec::new();
    for files in folders {
        let (rounds, others) = rounds::pick(files, &round_shapes);
        left_over.extend(others);
        let (of_folder, others) = loops::divide(rounds, &round_shapes);
        loops.extend(of_folder);
        left_over.extend(others);
    }
    (loops, left_over.into_iter().map(|file| file.loose).collect())
}
