//! Sorts files into loops and rounds.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use itertools::Itertools;
use rayon::prelude::*;

use super::{
    names::{self, Name},
    prose,
};
use crate::{
    groups::grouped,
    inputs::{File, folder_name, is_binary},
};

/// How much a file's content looks like a review.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Likeness {
    Review,
    /// A few sentences that report no fault.
    CleanProse,
    /// Anything else. Among reviews, it is a review that failed.
    Text,
    /// One of retrial's own results, which is never a review.
    Result,
}

impl Likeness {
    pub(crate) fn of_unknown(content: &[u8]) -> Self {
        let is_prose = content.len() < 4096 && !is_binary(content);
        if is_prose && prose::denies_faults(content) { Self::CleanProse } else { Self::Text }
    }
}

/// A file that is a review, or of no known kind.
pub(crate) struct Candidate {
    pub(crate) file: File,
    pub(crate) likeness: Likeness,
    /// The folder that the user named, unless they named the file.
    pub(crate) root: Option<PathBuf>,
}

/// The files of one loop, in order.
pub(crate) struct LoopFiles {
    pub(super) id: String,
    folder: PathBuf,
    pub(super) rounds: Vec<RoundFiles>,
    pub(super) notes: Vec<String>,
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
        slashed(file.path.strip_prefix(&self.folder).unwrap_or(&file.path))
    }
}

struct Named {
    candidate: Candidate,
    name: Name,
}

impl Named {
    fn was_named(&self) -> bool {
        self.candidate.root.is_none()
    }

    fn is_eligible(&self) -> bool {
        self.candidate.likeness != Likeness::Result
            && (self.was_named() || self.name.has_text_extension && !self.name.is_never_a_review())
    }

    fn is_review(&self) -> bool {
        self.is_eligible()
            && match self.candidate.likeness {
                Likeness::Review => true,
                Likeness::CleanProse => self.was_named() || self.name.suggests_a_review(),
                Likeness::Text | Likeness::Result => false,
            }
    }
}

/// The loops among `candidates`, which are in natural order, and the files that are in none.
pub(crate) fn arrange(candidates: Vec<Candidate>) -> (Vec<LoopFiles>, Vec<Candidate>) {
    if candidates.iter().all(|file| matches!(file.likeness, Likeness::Text | Likeness::Result)) {
        return (Vec::new(), candidates);
    }
    let all = candidates
        .into_par_iter()
        .map(|candidate| Named { name: Name::of(&candidate.file.path), candidate });
    let all: Vec<_> = all.collect();
    let numbered = all.iter().filter(|file| file.is_review() && file.name.number.is_some());
    let round_shapes: HashSet<_> = numbered.map(|file| file.name.shape.clone()).collect();
    let (mut loops, mut rest) = (Vec::new(), Vec::new());
    for files in grouped(all, |file| file.name.folder.clone()) {
        let rounds = admit(files, &round_shapes, &mut rest);
        loops.extend(split(rounds, &round_shapes, &mut rest));
    }
    (loops, rest.into_iter().map(|file| file.candidate).collect())
}

/// The files of one folder that are rounds: the reviews, and what is named like them.
fn admit(files: Vec<Named>, round_shapes: &HashSet<String>, rest: &mut Vec<Named>) -> Vec<Named> {
    let reviews = files.iter().filter(|file| file.is_review());
    let has_plain_review = reviews.clone().any(|file| !file.name.is_aside());
    let shapes: HashSet<_> = reviews.map(|file| file.name.shape.clone()).collect();
    let (rounds, others): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| {
        let name = &file.name;
        let is_named_alike = shapes.contains(&name.shape)
            || name.is_marked && (!shapes.is_empty() || round_shapes.contains(&name.shape));
        let is_aside = name.is_aside() && has_plain_review && !file.was_named();
        !is_aside && (file.is_review() || file.is_eligible() && is_named_alike)
    });
    rest.extend(others);
    rounds
}

/// A folder is one loop, unless its names show several.
fn split(
    files: Vec<Named>,
    round_shapes: &HashSet<String>,
    rest: &mut Vec<Named>,
) -> Vec<LoopFiles> {
    let numbered =
        files.iter().filter_map(|file| Some((file.name.number?, file.name.series.clone())));
    let numbered: HashSet<_> = numbered.collect();
    let series: HashSet<_> = numbered.iter().map(|(_, series)| series.clone()).collect();
    let unnumbered = files.iter().filter(|file| file.name.number.is_none());
    let has_first_rounds = unnumbered.clone().any(|file| series.contains(&file.name.series));
    let groups = if numbered.is_empty() {
        grouped(files, |file| names::ticket(&file.name.series).map(str::to_owned))
    } else if has_first_rounds || !numbered.iter().map(|(number, _)| number).all_unique() {
        grouped(files, |file| file.name.series.clone())
    } else {
        let (strays, rounds): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| file.name.number.is_none());
        let (named, strays): (Vec<_>, Vec<_>) = strays.into_iter().partition(Named::was_named);
        let mut whole = assemble(rounds, false);
        let left_out = strays.iter().map(|file| whole.short_name(&file.candidate.file));
        let left_out = left_out.map(|name| format!("{name} has no round number, and is left out"));
        whole.notes.extend(left_out.collect_vec());
        rest.extend(strays);
        return std::iter::once(whole)
            .chain(named.into_iter().map(|file| assemble(vec![file], true)))
            .collect();
    };
    let is_loop = |file: &Named| file.is_review() || round_shapes.contains(&file.name.shape);
    let (groups, others): (Vec<_>, Vec<_>) =
        groups.into_iter().partition(|files| files.iter().any(is_loop));
    rest.extend(others.into_iter().flatten());
    let is_one_of_several = groups.len() > 1;
    groups.into_iter().map(|files| assemble(files, is_one_of_several)).collect()
}

fn assemble(mut files: Vec<Named>, is_one_of_several: bool) -> LoopFiles {
    let first = &files[0];
    let folder = first.name.folder.clone();
    let id = match &first.candidate.root {
        None if files.len() == 1 => names::stem(&first.candidate.file.path).0,
        root if is_one_of_several => {
            format!("{}/{}", folder_id(&folder, root.as_deref()), first.name.series)
        }
        root => folder_id(&folder, root.as_deref()),
    };
    let id = id.trim_end_matches('/').to_owned();
    // Beside `name-r2.md`, `name.md` is round 1.
    let has_numbers = files.iter().any(|file| file.name.number.is_some());
    let number = |file: &Named| has_numbers.then(|| file.name.number.unwrap_or(1));
    files.sort_by_key(number);
    let rounds =
        grouped(files, |file| number(file).ok_or_else(|| names::stem(&file.candidate.file.path).0));
    let rounds = rounds.into_iter().map(|files| RoundFiles {
        number: number(&files[0]),
        files: files.into_iter().map(|file| file.candidate.file).collect(),
    });
    let rounds = rounds.collect_vec();
    let by_name = (!has_numbers && rounds.len() > 1).then(|| {
        "the files have no round numbers, and are taken in the order of their names".into()
    });
    LoopFiles { id, folder, rounds, notes: Vec::from_iter(by_name) }
}

/// The path below the named folder, or else the folder's own name.
fn folder_id(folder: &Path, root: Option<&Path>) -> String {
    let below = root.and_then(|root| folder.strip_prefix(root).ok()).filter(|below| *below != "");
    below.map(slashed).unwrap_or_else(|| folder_name(folder))
}

fn slashed(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).join("/")
}
