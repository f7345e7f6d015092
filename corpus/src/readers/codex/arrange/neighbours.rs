//! Corrects what each name of a folder says, by the names beside it.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use itertools::Itertools;

use super::{Likeness, NamedFile, dates, round_words};
use crate::readers::codex::names::{undated, without_digits};

pub(super) fn read_names_together(files: &mut [NamedFile]) {
    tell_subjects_from_roles(files);
    drop_numbers_of_changes(files);
    round_words::number_by_words(files);
    dates::divide_by_date(files);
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

/// Beside `cart-05-round2.md`, the numbers of `cart-05.md` and `cart-06.md` name changes.
fn drop_numbers_of_changes(files: &mut [NamedFile]) {
    let shape = |name: &str| without_digits(&undated(name));
    let numbered_changes: HashSet<_> = files
        .iter()
        .filter(|file| file.name.is_marked)
        .map(|file| undated(&file.name.series))
        .filter(|series| series.contains(|c: char| c.is_ascii_digit()))
        .map(|series| shape(&series))
        .collect();
    for NamedFile { name, .. } in files {
        if !name.is_marked && numbered_changes.contains(&shape(&name.stem)) {
            name.number = None;
            name.series.clone_from(&name.stem);
        }
    }
}

/// `final.md` follows the numbered rounds of its series, or of the only one. Where times tell the
/// loops of a series apart, it follows the last before its own time.
fn number_final_rounds(files: &mut [NamedFile]) {
    const SERIES_OF_ANY_LOOP: [&str; 4] = ["", "round", "review", "codex"];
    let rounds = || files.iter().filter(|file| file.may_be_round() && file.name.role.is_none());
    let last_rounds = rounds()
        .filter_map(|file| Some((file.name.series.clone(), file.name.number?)))
        .into_grouping_map()
        .max();
    let series_by_time: BTreeMap<_, _> = rounds()
        .filter(|file| file.name.number.is_some() && !file.name.time.is_empty())
        .map(|NamedFile { name, .. }| {
            ((undated(&name.series), name.time_digits()), name.series.clone())
        })
        .collect();
    let only_series = last_rounds.iter().exactly_one().ok();
    for file in files {
        let Some(closed) = file.name.closes() else { continue };
        let earlier = (undated(closed), String::new())..=(undated(closed), file.name.time_digits());
        let latest = series_by_time.range(earlier).next_back().map(|(_, series)| series.as_str());
        let fallback = only_series.filter(|_| SERIES_OF_ANY_LOOP.contains(&closed));
        let last = last_rounds.get_key_value(latest.unwrap_or(closed)).or(fallback);
        if let Some((series, last_round)) = last {
            file.name.series = series.clone();
            file.name.number = Some(last_round + 1);
            file.name.is_marked = true;
            file.is_final = true;
        }
    }
}
