//! Finds the loops whose file names can be read in two ways.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
};

use itertools::Itertools;

use super::{Doubt, NamedFile};
use crate::{
    pattern::{group, pattern},
    readers::codex::{
        loop_files::{LoopFiles, RoundFiles},
        names::{SEPARATORS, names_a_part, undated},
        parts,
    },
};

/// Words that number pieces of work at least as often as rounds.
const PIECES_OF_WORK: [&str; 12] = [
    "phase",
    "step",
    "stage",
    "milestone",
    "sprint",
    "wave",
    "day",
    "week",
    "feature",
    "item",
    "change",
    "commit",
];

/// Whether two series cannot be spellings of one.
pub(super) fn is_another(series: &str, other: &str) -> bool {
    !series.contains(other) && !other.contains(series) && other != "final"
}

/// The doubts about taking `files`, which are in the order of their rounds, as one loop.
pub(super) fn of_names(files: &[NamedFile]) -> Vec<Doubt> {
    let mut doubts = files.iter().filter_map(|file| file.doubt.clone()).collect_vec();
    let numbered = files.iter().filter(|file| file.name.number.is_some()).collect_vec();
    let series = numbered.iter().map(|file| &file.name.series).unique();
    let changes_name = series.tuple_windows().any(|(a, b)| is_another(a, b));
    let has_no_order = numbered.is_empty() && !files.iter().map(|file| &file.name.stem).all_equal();
    if has_no_order {
        doubts.push(Doubt::NoNumbers);
    } else if changes_name || may_number_changes(&numbered) {
        doubts.push(Doubt::RoundsOrChanges);
    }
    doubts.into_iter().unique().collect()
}

/// `login-1.md` and `login-2.md` are rounds, but `phase-1.md` or `api-41.md` need not be.
fn may_number_changes(files: &[&NamedFile]) -> bool {
    let has_one_number = files.iter().map(|file| file.name.number).all_equal();
    if has_one_number || files.iter().any(|file| file.name.is_marked && !file.is_final) {
        return false;
    }
    let first = &files[0].name;
    let as_written = first.series.rsplit(SEPARATORS).next().unwrap_or_default();
    let word = as_written.to_lowercase();
    if ["review", "codex", "verdict"].contains(&&*word) {
        return false;
    }
    // Such as `SHOP-1` or `s01`.
    let is_a_key = pattern!(r"^(?:[A-Z]{2,}|[a-uw-z])$").is_match(as_written.as_bytes());
    first.number > Some(2) || is_a_key || PIECES_OF_WORK.contains(&&*word) || names_a_part(&word)
}

/// Several reviews with one round number are parts of a round only if their names say so.
pub(super) fn of_rounds(found: &LoopFiles, named_as_parts: &HashSet<PathBuf>) -> Option<Doubt> {
    let is_unexplained = |round: &&RoundFiles| {
        let parts = parts::of_round(round);
        let mut paths = parts.iter().map(|part| &part.forms[0].file.path);
        parts.len() > 1 && !paths.all(|path| named_as_parts.contains(path))
    };
    let round = found.rounds.iter().find(is_unexplained)?;
    Some(Doubt::PartsOrLoops { round: round.number? })
}

/// Marks each loop that may be the rest of another, and that other loop.
pub(super) fn mark_continuations(loops: &mut [LoopFiles]) {
    for (earlier, later) in continued_by_number(loops).into_iter().chain(continued_by_word(loops)) {
        for (this, other) in [(earlier, later), (later, earlier)] {
            let other = loops[other].short_name(&loops[other].rounds[0].files[0].file);
            loops[this].doubts.push(Doubt::OneLoopOrTwo { other });
        }
    }
}

/// The positions of each two loops of which the second starts at the round after the first's last.
fn continued_by_number(loops: &[LoopFiles]) -> Vec<(usize, usize)> {
    let last_round = |found: &LoopFiles| found.rounds[found.rounds.len() - 1].number.unwrap_or(1);
    let ending_at = (0..loops.len()).into_group_map_by(|&position| last_round(&loops[position]));
    let pair = |later: usize| {
        let first_round = loops[later].rounds[0].number.filter(|&round| round > 1)?;
        let candidates = ending_at.get(&(first_round - 1))?;
        // Loops are in the order of their names, so the nearest has the most similar name.
        let nearest = candidates.partition_point(|&it| it < later).saturating_sub(1);
        Some((candidates[nearest], later))
    };
    (0..loops.len()).filter_map(pair).collect()
}

/// The same for a review that is named as another loop with a word such as `again` added.
fn continued_by_word(loops: &[LoopFiles]) -> Vec<(usize, usize)> {
    let sequel = pattern!(
        r"(?i)^(?<series>.+)[-_ .](?:again|final|last|latest|next|retry|rerun|redo|v?\d{1,2})$"
    );
    let series = |found: &LoopFiles| undated(found.series.as_deref().unwrap_or_default());
    let positions: HashMap<_, _> = loops.iter().map(series).zip(0..).collect();
    let pair = |later: usize| {
        let name = series(&loops[later]);
        let continued = group(&sequel.captures(name.as_bytes())?, "series")?;
        Some((*positions.get(continued)?, later))
    };
    (0..loops.len()).filter(|&it| loops[it].rounds[0].number.is_none()).filter_map(pair).collect()
}
