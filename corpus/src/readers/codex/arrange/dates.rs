//! Tells loops apart by the dates and times in their names.
//!
//! A loop may go on for days, and each of its files may have a time of its own. So the files of a
//! series are taken in the order of time, and a loop starts wherever the round number starts again.

use itertools::Itertools;

use super::{Doubt, NamedFile};
use crate::{groups::grouped, readers::codex::names::undated};

pub(super) fn divide_by_date(files: &mut [NamedFile]) {
    for mut series in grouped(files, |file| undated(&file.name.series)) {
        series.sort_by_cached_key(|file| (file.name.time_digits(), round_of(file)));
        divide_series(&mut series);
    }
}

fn round_of(file: &NamedFile) -> u64 {
    file.name.number.unwrap_or(1)
}

fn divide_series(files: &mut [&mut NamedFile]) {
    let plain_series = undated(&files[0].name.series);
    let steps = steps(files);
    let restarts = steps.iter().filter(|step| step.starts_loop).map(|step| step.to).collect_vec();
    let repeats_a_round = !files
        .iter()
        .map(|file| (round_of(file), &file.name.time))
        .unique()
        .map(|(round, _)| round)
        .all_unique();
    if restarts.is_empty() || !repeats_a_round {
        files.iter_mut().for_each(|file| file.name.series.clone_from(&plain_series));
        return;
    }
    let may_overlap = steps.iter().any(|step| step.is_out_of_turn);
    let mut series = files[0].name.dated_series();
    for (position, file) in files.iter_mut().enumerate() {
        if restarts.binary_search(&position).is_ok() {
            series = file.name.dated_series();
        }
        file.name.series.clone_from(&series);
        if may_overlap {
            file.doubt = Some(Doubt::OverlappingLoops);
        }
    }
}

/// From one time to the next.
struct Step {
    /// The position of the first file with the later time.
    to: usize,
    starts_loop: bool,
    /// Whether the round neither is a first one nor follows the one before it.
    is_out_of_turn: bool,
}

fn steps(files: &[&mut NamedFile]) -> Vec<Step> {
    let rounds = files.iter().enumerate().filter(|(_, file)| file.may_be_round());
    let rounds = rounds.filter(|(_, file)| file.name.role.is_none());
    let pairs = rounds.tuple_windows().filter(|((_, a), (_, b))| a.name.time != b.name.time);
    let step = |((_, before), (to, file)): ((usize, &&mut NamedFile), (usize, &&mut NamedFile))| {
        let previous = round_of(before);
        let round = round_of(file);
        let starts_loop = round < previous || round == previous && !is_same_round(before, file);
        let expected = if starts_loop { 1 } else { previous + 1 };
        Step { to, starts_loop, is_out_of_turn: round > expected }
    };
    pairs.map(step).collect()
}

/// A log and its last message, or the parts of a round, are saved moments apart under other names.
fn is_same_round(a: &NamedFile, b: &NamedFile) -> bool {
    const DIGITS_OF_A_DAY: usize = 8;
    let day =
        |file: &NamedFile| file.name.time_digits().chars().take(DIGITS_OF_A_DAY).collect_vec();
    let is_named_alike = a.name.shape == b.name.shape
        && a.loose.absolute_path.extension() == b.loose.absolute_path.extension();
    day(a) == day(b) && a.name.number == b.name.number && !is_named_alike
}
