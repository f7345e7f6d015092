//! Corrects what each name of a folder says, by the names beside it.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;

use super::{Likeness, NamedFile};
use crate::readers::codex::names::undated;

pub(super) fn read_names_together(files: &mut [NamedFile]) {
    tell_subjects_from_roles(files);
    drop_dates(files);
    number_final_rounds(files);
}

/// `release-notes-r1.md` is a review if it holds one, unless it lies beside `release-r1.md`.
fn tell_subjects_from_roles(files: &mut [NamedFile]) {
    let reviews = || files.iter().filter(|file| file.loose.likeness == Likeness::Review);
    let series_without_role: BTreeSet<_> = reviews()
        .filter(|file| file.name.role.is_none())
        .map(|file| undated(&file.name.series).to_lowercase())
        .collect();
    let has_own_review = |subject: String| {
        let next_in_order = series_without_role.range(subject.clone()..).next();
        next_in_order.is_some_and(|series| series.starts_with(&subject))
    };
    let shapes_of_reviews: HashSet<_> = reviews()
        .filter(|file| file.name.possible_subject().is_some_and(|it| !has_own_review(it)))
        .map(|file| file.name.shape.clone())
        .collect();
    for file in files.iter_mut().filter(|file| shapes_of_reviews.contains(&file.name.shape)) {
        file.name.role = None;
    }
}

/// A loop may go on for days. Dates tell loops apart only where a round would be there twice.
fn drop_dates(files: &mut [NamedFile]) {
    let undated_series = files.iter().map(|file| undated(&file.name.series)).collect_vec();
    let mut first_with_round = HashMap::new();
    let mut needs_dates = HashSet::new();
    for (file, series) in files.iter().zip(&undated_series) {
        let round = (series, file.name.number.unwrap_or(1));
        let first = *first_with_round.entry(round).or_insert(&file.name.series);
        if *first != file.name.series {
            needs_dates.insert(series);
        }
    }
    for (file, series) in files.iter_mut().zip(&undated_series) {
        if !needs_dates.contains(series) {
            file.name.series.clone_from(series);
        }
    }
}

/// `final.md` follows the numbered rounds of its series, or of the only one.
fn number_final_rounds(files: &mut [NamedFile]) {
    const SERIES_OF_ANY_LOOP: [&str; 4] = ["", "round", "review", "codex"];
    let last_rounds = files
        .iter()
        .filter(|file| file.may_be_round() && file.name.role.is_none())
        .filter_map(|file| Some((file.name.series.clone(), file.name.number?)))
        .into_grouping_map()
        .max();
    let only_series = last_rounds.iter().exactly_one().ok();
    for file in files {
        let Some(closed) = file.name.closes() else { continue };
        let fallback = only_series.filter(|_| SERIES_OF_ANY_LOOP.contains(&closed));
        if let Some((series, last_round)) = last_rounds.get_key_value(closed).or(fallback) {
            file.name.series = series.clone();
            file.name.number = Some(last_round + 1);
            file.name.is_marked = true;
            file.is_final = true;
        }
    }
}
