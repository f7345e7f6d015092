//! Decides which folders are rounds. A name such as `x-r7` may as well be that of a loop.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use itertools::Itertools;

use super::NamedFile;
use crate::readers::codex::names::{FileName, RoundFolder, names_a_part};

/// Gives the files in the folder of a round that round's number.
pub(super) fn number_by_folder(files: &mut [NamedFile]) {
    let paths = files.iter().map(|file| file.loose.absolute_path.as_path());
    let folders = paths.filter_map(Path::parent).unique();
    let round_folders: HashMap<_, _> =
        folders.filter_map(|folder| Some((folder, RoundFolder::around(folder)?))).collect();
    let repeated = repeated_layouts(round_folders.values());
    let by_folder = files.iter().into_group_map_by(|file| file.loose.absolute_path.parent());
    let rounds: HashMap<_, _> = round_folders
        .iter()
        .filter(|&(&folder, round)| {
            let has_siblings = repeated.contains(&round.family());
            is_round(round, has_siblings, &by_folder[&Some(folder)])
        })
        .map(|(folder, round)| (folder.to_path_buf(), round.clone()))
        .collect();
    for file in files {
        let path = &file.loose.absolute_path;
        if let Some(round) = path.parent().and_then(|folder| rounds.get(folder)) {
            file.name = FileName::in_round_folder(path, round);
        }
    }
}

/// The families in which two rounds keep their files in the same place.
fn repeated_layouts<'a>(
    folders: impl Iterator<Item = &'a RoundFolder>,
) -> HashSet<(&'a Path, &'a str)> {
    let layouts = folders.map(|folder| (folder.family(), &folder.below));
    layouts.duplicates().map(|(family, _)| family).collect()
}

/// `files` are those of one folder, which is `round` or lies in it.
fn is_round(round: &RoundFolder, has_siblings: bool, files: &[&NamedFile]) -> bool {
    let is_part = |file: &NamedFile| names_a_part(&round.below) || names_a_part(&file.name.stem);
    let with_own_number = files
        .iter()
        .filter(|file| file.name.number.is_some() && file.may_be_round())
        .filter(|file| file.name.is_marked || file.is_review() && !is_part(file))
        .collect_vec();
    let names_another_round =
        |file: &&&NamedFile| file.name.is_marked && file.name.number != Some(round.number);
    if with_own_number.iter().any(names_another_round) {
        return false;
    }
    if !round.below.is_empty() {
        let shows_rounds = has_siblings || files.iter().any(|file| is_part(file));
        return with_own_number.is_empty() && shows_rounds;
    }
    match with_own_number.iter().unique_by(|file| file.name.number).count() {
        0 => true,
        1 => has_siblings,
        _ => has_siblings && round.series.is_empty(),
    }
}
