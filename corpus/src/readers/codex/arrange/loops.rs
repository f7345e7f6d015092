//! Divides the rounds of one folder into loops. A folder is one loop, unless its names show several.

use std::collections::HashSet;

use itertools::Itertools;

use super::{
    NamedFile, RoundShapes,
    doubts::{self, is_another},
};
use crate::{
    groups::grouped,
    model::LoopNote,
    readers::codex::{
        loop_files::{LoopFiles, RoundFiles},
        names,
    },
};

/// What tells the loops of a folder apart.
enum Division {
    /// No file has a number, so only a ticket's name can.
    ByTicket,
    BySeries,
    /// The numbered files are one loop.
    Undivided,
}

/// The loops, and the files that are in none.
pub(super) fn divide(
    files: Vec<NamedFile>,
    round_shapes: &RoundShapes,
) -> (Vec<LoopFiles>, Vec<NamedFile>) {
    let groups = match Division::of(&files) {
        Division::ByTicket => {
            grouped(files, |file| names::ticket(&file.name.series).map(str::to_owned))
        }
        Division::BySeries => grouped(files, |file| file.name.series.clone()),
        Division::Undivided => return one_loop_and_strays(files),
    };
    let shows_a_loop =
        |file: &NamedFile| file.is_review() || round_shapes.contains(&file.name.shape);
    let (groups, others): (Vec<_>, Vec<_>) =
        groups.into_iter().partition(|files| files.iter().any(shows_a_loop));
    let assemble = if groups.len() > 1 { one_of_several } else { loop_of };
    let mut loops = groups.into_iter().map(assemble).collect_vec();
    doubts::mark_continuations(&mut loops);
    (loops, others.into_iter().flatten().collect())
}

impl Division {
    fn of(files: &[NamedFile]) -> Self {
        let rounds: HashSet<(u64, &str)> = files
            .iter()
            .filter_map(|file| Some((file.name.number?, file.name.series.as_str())))
            .collect();
        if rounds.is_empty() {
            return Self::ByTicket;
        }
        let series = || rounds.iter().map(|&(_, series)| series);
        let numbered_series: HashSet<_> = series().map(names::without_digits).collect();
        // Such as `login.md` beside `login-r2.md`, or `story-6.md` beside `story-5-r2.md`.
        let has_unnumbered_first_round = files
            .iter()
            .filter(|file| file.name.number.is_none())
            .any(|file| numbered_series.contains(&names::without_digits(&file.name.series)));
        let repeats_a_number = !rounds.iter().map(|(number, _)| number).all_unique();
        let lasting_name_gives_way = || {
            series().duplicates().any(|lasting| series().any(|other| is_another(lasting, other)))
        };
        if has_unnumbered_first_round || repeats_a_number || lasting_name_gives_way() {
            Self::BySeries
        } else {
            Self::Undivided
        }
    }
}

/// A file without a number is a loop of its own if the user named it, and is otherwise left out.
fn one_loop_and_strays(files: Vec<NamedFile>) -> (Vec<LoopFiles>, Vec<NamedFile>) {
    let (rounds, strays): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|file| file.name.number.is_some());
    let (named, left_out): (Vec<_>, Vec<_>) =
        strays.into_iter().partition(|file| file.loose.was_named);
    let mut main_loop = loop_of(rounds);
    for file in &left_out {
        let name = main_loop.short_name(&file.loose.file);
        main_loop.notes.push(LoopNote::UnnumberedFile { name });
        if file.is_review() {
            main_loop.strays.push(file.loose.file.clone());
        }
    }
    let mut loops = vec![main_loop];
    loops.extend(named.into_iter().map(|file| one_of_several(vec![file])));
    (loops, left_out)
}

fn one_of_several(files: Vec<NamedFile>) -> LoopFiles {
    LoopFiles { series: Some(files[0].name.series.clone()), ..loop_of(files) }
}

fn loop_of(mut files: Vec<NamedFile>) -> LoopFiles {
    let folder = files[0].name.folder.clone();
    let has_numbers = files.iter().any(|file| file.name.number.is_some());
    // Beside `name-r2.md`, `name.md` is round 1.
    let number = |file: &NamedFile| has_numbers.then(|| file.name.number.unwrap_or(1));
    let stem = |file: &NamedFile| file.name.stem.clone();
    files.sort_by_key(number);
    let final_file = files.iter().find(|file| file.is_final).map(stem);
    let doubts = doubts::of_names(&files);
    let parts = files.iter().filter(|file| file.name.is_part);
    let named_as_parts = parts.map(|file| file.loose.file.path.clone()).collect();

    // One round may be kept in several forms, such as a log and its last message.
    let rounds = grouped(files, |file| (number(file), (!has_numbers).then(|| stem(file))))
        .into_iter()
        .map(|forms| RoundFiles {
            number: number(&forms[0]),
            files: forms.into_iter().map(|file| file.loose.file.into()).collect(),
        })
        .collect_vec();

    let notes = Vec::from_iter(final_file.map(|name| LoopNote::FinalFile { name }));
    let mut found = LoopFiles { folder, rounds, notes, doubts, ..LoopFiles::default() };
    found.doubts.extend(doubts::of_rounds(&found, &named_as_parts));
    found
}
