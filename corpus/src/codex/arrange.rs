//! Sorts files into loops and rounds.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    path::PathBuf,
};

use itertools::Itertools;
use rayon::prelude::*;

use super::{
    loop_ids::slashed,
    names::{self, Name, Role},
    prose,
};
use crate::{
    groups::grouped,
    inputs::{File, absolute, is_binary},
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
    /// What its name is read from, so that it does not matter how the user wrote the path.
    pub(crate) absolute_path: PathBuf,
    /// Whether the user picked it out, and did not just name its folder.
    pub(crate) was_named: bool,
}

/// The files of one loop, in order.
pub(crate) struct LoopFiles {
    /// Empty until [`name_loops`](super::name_loops) has seen all of the inputs.
    pub(super) id: String,
    /// An absolute path.
    pub(super) folder: PathBuf,
    /// What tells it from the other loops of its folder, if there are any.
    pub(super) series: Option<String>,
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
        slashed(absolute(&file.path).strip_prefix(&self.folder).unwrap_or(&file.path))
    }
}

struct Named {
    candidate: Candidate,
    name: Name,
    /// Whether its number comes from the word `final`.
    is_final: bool,
}

impl Named {
    fn was_named(&self) -> bool {
        self.candidate.was_named
    }

    fn is_eligible(&self) -> bool {
        self.candidate.likeness != Likeness::Result
            && (self.was_named()
                || self.name.has_text_extension && self.name.role != Some(Role::About))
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
    let all = candidates.into_par_iter().map(|candidate| Named {
        name: Name::of(&candidate.absolute_path),
        candidate,
        is_final: false,
    });
    let mut folders = grouped(all.collect::<Vec<_>>(), |file| file.name.folder.clone());
    for files in &mut folders {
        tell_subjects_from_roles(files);
        drop_dates(files);
        number_final_rounds(files);
    }
    let numbered =
        folders.iter().flatten().filter(|file| file.is_review() && file.name.number.is_some());
    let round_shapes: HashSet<_> = numbered.map(|file| file.name.shape.clone()).collect();
    let (mut loops, mut rest) = (Vec::new(), Vec::new());
    for files in folders {
        let rounds = admit(files, &round_shapes, &mut rest);
        loops.extend(split(rounds, &round_shapes, &mut rest));
    }
    (loops, rest.into_iter().map(|file| file.candidate).collect())
}

/// `release-notes-r1.md` is a review if it holds one, unless it lies beside `release-r1.md`.
fn tell_subjects_from_roles(files: &mut [Named]) {
    let reviews = files.iter().filter(|file| file.candidate.likeness == Likeness::Review);
    let plain = reviews.clone().filter(|file| file.name.role.is_none());
    let plain: BTreeSet<_> =
        plain.map(|file| names::undated(&file.name.series).to_lowercase()).collect();
    let is_taken = |subject: String| {
        plain.range(subject.clone()..).next().is_some_and(|series| series.starts_with(&subject))
    };
    let subjects =
        reviews.filter(|file| file.name.possible_subject().is_some_and(|it| !is_taken(it)));
    let shapes: HashSet<_> = subjects.map(|file| file.name.shape.clone()).collect();
    for file in files.iter_mut().filter(|file| shapes.contains(&file.name.shape)) {
        file.name.role = None;
    }
}

/// A loop may go on for days. Dates tell loops apart only where a round would be there twice.
fn drop_dates(files: &mut [Named]) {
    let undated = files.iter().map(|file| names::undated(&file.name.series)).collect_vec();
    let (mut dated, mut repeated) = (HashMap::new(), HashSet::new());
    for (Named { name, .. }, series) in files.iter().zip(&undated) {
        if *dated.entry((series, name.number.unwrap_or(1))).or_insert(&name.series) != &name.series
        {
            repeated.insert(series);
        }
    }
    for (file, series) in files.iter_mut().zip(&undated) {
        if !repeated.contains(series) {
            file.name.series.clone_from(series);
        }
    }
}

/// `final.md` follows the numbered rounds of its series, or of the only one.
fn number_final_rounds(files: &mut [Named]) {
    let rounds = files.iter().filter(|file| file.is_eligible() && file.name.role.is_none());
    let rounds = rounds.filter_map(|file| Some((file.name.series.clone(), file.name.number?)));
    let last = rounds.into_grouping_map().max();
    for Named { name, is_final, .. } in files {
        let Some(series) = name.closes() else { continue };
        let is_generic = ["", "round", "review", "codex"].contains(&series);
        let only = || last.iter().exactly_one().ok().filter(|_| is_generic);
        if let Some((series, number)) = last.get_key_value(series).or_else(only) {
            (name.series, name.number) = (series.clone(), Some(number + 1));
            (name.is_marked, *is_final) = (true, true);
        }
    }
}

/// The files of one folder that are rounds: the reviews, and what is named like them.
fn admit(files: Vec<Named>, round_shapes: &HashSet<String>, rest: &mut Vec<Named>) -> Vec<Named> {
    let reviews = files.iter().filter(|file| file.is_review());
    let has_plain_review = reviews.clone().any(|file| file.name.role != Some(Role::Aside));
    let shapes: HashSet<_> = reviews.clone().map(|file| file.name.shape.clone()).collect();
    // Where `r1-plan.md` lies beside `r1-review.md`, `r2-plan.md` is no round either.
    let place = |file: &Named| (file.name.series.clone(), file.name.number);
    let taken: HashSet<_> = reviews.map(place).collect();
    let companions = files.iter().filter(|file| taken.contains(&place(file)));
    let companions: HashSet<_> = companions.map(|file| file.name.shape.clone()).collect();
    let (rounds, others): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| {
        let name = &file.name;
        let is_named_alike = shapes.contains(&name.shape)
            || name.is_marked
                && !companions.contains(&name.shape)
                && (!shapes.is_empty() || round_shapes.contains(&name.shape));
        let is_aside = name.role == Some(Role::Aside) && has_plain_review && !file.was_named();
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
    } else if has_first_rounds || are_several_loops(&numbered) {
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

/// Whether a number is there twice, or a name that lasts for several rounds gives way to another.
fn are_several_loops(rounds: &HashSet<(u64, String)>) -> bool {
    let names = rounds.iter().map(|(_, series)| series.as_str());
    let differs = |a: &str, b: &str| !a.contains(b) && !b.contains(a) && b != "final";
    !rounds.iter().map(|(number, _)| number).all_unique()
        || names
            .clone()
            .duplicates()
            .any(|lasting| names.clone().any(|name| differs(lasting, name)))
}

fn assemble(mut files: Vec<Named>, is_one_of_several: bool) -> LoopFiles {
    let first = &files[0];
    let folder = first.name.folder.clone();
    let series = is_one_of_several.then(|| first.name.series.clone());
    // Beside `name-r2.md`, `name.md` is round 1.
    let has_numbers = files.iter().any(|file| file.name.number.is_some());
    let number = |file: &Named| has_numbers.then(|| file.name.number.unwrap_or(1));
    files.sort_by_key(number);
    let last = files.iter().find(|file| file.is_final).map(|file| {
        format!("{} is taken as the last round", names::stem(&file.candidate.file.path).0)
    });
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
    let notes = by_name.into_iter().chain(last).collect();
    LoopFiles { id: String::new(), folder, series, rounds, notes }
}
