//! Numbers the rounds that are named in words, such as `cart-initial.md` and `cart-fix1.md`.
//!
//! Such a word may as well name the change, so it counts only beside another round of that change.

use std::collections::HashMap;

use itertools::Itertools;

use super::{Doubt, Likeness, NamedFile};
use crate::{
    groups::grouped,
    pattern::{group, pattern},
    readers::codex::names::{SEPARATORS, names_a_part, undated},
};

const ORDINALS: [&str; 9] =
    ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth"];
const CARDINALS: [&str; 9] =
    ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine"];

/// What a name says about its place in a loop.
#[derive(PartialEq)]
enum Place {
    /// It has no word or number for a round.
    Plain,
    /// It has a number already.
    Numbered(u64),
    /// `initial`, `second`, `round-two`.
    Spelt(u64),
    /// `fix1`, `recheck`: a review after those that have a number.
    Later {
        word: String,
        count: Option<u64>,
    },
    Final,
}

struct PlacedFile<'a> {
    file: &'a mut NamedFile,
    place: Place,
    /// The name without its place and date.
    change: String,
}

pub(super) fn number_by_words(files: &mut [NamedFile]) {
    let candidates =
        files.iter_mut().filter(|file| file.may_be_round() && file.name.role.is_none());
    let mut placed = candidates.map(PlacedFile::new).collect_vec();
    place_counted_words(&mut placed);
    let changes = grouped(placed, |placed| placed.change.clone());
    let (loops, others): (Vec<_>, Vec<_>) = changes.into_iter().partition(|it| is_loop(it));
    if loops.is_empty() {
        return;
    }
    loops.into_iter().for_each(number_loop);
    // Where rounds are named so, a lone `search-initial.md` is a loop that ended at once.
    for placed in others.into_iter().flatten().filter(|it| it.place == Place::Spelt(1)) {
        placed.number(1);
    }
}

/// Beside `cart-initial.md`, any word with a number, as in `cart-rework1.md`, counts later rounds.
fn place_counted_words(files: &mut [PlacedFile]) {
    let starts_in_words: HashMap<_, _> = files
        .iter()
        .filter(|it| {
            it.place == Place::Spelt(1) || it.place == Place::Plain && !it.change.is_empty()
        })
        .map(|it| (it.change.clone(), it.place != Place::Plain))
        .into_grouping_map()
        .max();
    let counted = files.iter_mut().filter(|it| !it.file.name.is_marked && !it.change.is_empty());
    let counted = counted.filter(|it| matches!(it.place, Place::Numbered(_)));
    for files in grouped(counted, |it| it.change.clone()) {
        let name = files[0].change.clone();
        let (change, word) = name.rsplit_once('-').unwrap_or(("", &name));
        let Some(&start_is_spelt) = starts_in_words.get(change) else { continue };
        let has_review = files.iter().any(|it| it.file.loose.likeness != Likeness::Text);
        if !has_review || starts_in_words.contains_key(&name) || names_a_part(word) {
            continue;
        }
        for placed in files {
            placed.change = change.to_owned();
            placed.place = match placed.file.name.number {
                Some(version @ 2..) if word.eq_ignore_ascii_case("v") => Place::Spelt(version),
                count => Place::Later { word: word.to_lowercase(), count },
            };
            if !start_is_spelt {
                placed.file.doubt = Some(Doubt::RoundsOrChanges);
            }
        }
    }
}

fn is_loop(files: &[PlacedFile]) -> bool {
    let has = |is_wanted: fn(&Place) -> bool| files.iter().any(|it| is_wanted(&it.place));
    if has(|place| matches!(place, Place::Spelt(_))) {
        return !files.iter().map(|it| &it.place).all_equal();
    }
    let is_later_review = |it: &PlacedFile| {
        matches!(it.place, Place::Later { .. } | Place::Final)
            && it.file.loose.likeness != Likeness::Text
    };
    // Beside `r1.md` and `r2.md`, `fix1.md` is the author's account of a fix.
    let has_start = match has(|place| matches!(place, Place::Numbered(_))) {
        true => !has(Place::is_fix) && has(|place| place.later().is_some()),
        false => has(|place| *place == Place::Plain),
    };
    has_start && files.iter().any(is_later_review)
}

fn number_loop(files: Vec<PlacedFile>) {
    let last_numbered = files.iter().filter_map(|it| it.place.round()).max().unwrap_or(1);
    let later_rounds = files.iter().filter_map(|it| it.place.later()).sorted().dedup();
    let later_rounds = later_rounds.map(|(count, word)| (count, word.to_owned())).collect_vec();
    let has_one_word = later_rounds.iter().map(|(_, word)| word).all_equal();
    let has_spelt_round = files.iter().any(|it| matches!(it.place, Place::Spelt(_)));
    let may_name_a_change =
        |it: &PlacedFile| it.place.is_fix() && matches!(it.place, Place::Later { count: None, .. });
    let doubt = if !has_one_word || last_numbered > 1 && !later_rounds.is_empty() {
        Some(Doubt::OrderOfWords)
    } else {
        (!has_spelt_round && files.iter().any(may_name_a_change)).then_some(Doubt::RoundsOrChanges)
    };
    for placed in files {
        placed.file.doubt = placed.file.doubt.take().or_else(|| doubt.clone());
        let later_step = placed.place.later().map(|(count, word)| match has_one_word {
            true => count,
            false => later_rounds.partition_point(|it| (it.0, &*it.1) <= (count, word)) as u64,
        });
        match placed.place.round().or(later_step.map(|step| last_numbered + step)) {
            Some(round) => placed.number(round),
            None => placed.file.name.series = format!("{}-final", placed.change),
        }
    }
}

impl Place {
    fn round(&self) -> Option<u64> {
        match *self {
            Self::Plain => Some(1),
            Self::Numbered(round) | Self::Spelt(round) => Some(round),
            Self::Later { .. } | Self::Final => None,
        }
    }

    fn later(&self) -> Option<(u64, &str)> {
        match self {
            Self::Later { word, count } => Some((count.unwrap_or(1), word)),
            _ => None,
        }
    }

    fn is_fix(&self) -> bool {
        self.later().is_some_and(|(_, word)| word.starts_with("fix"))
    }

    /// The last word for a round in `name`, and the rest of the name.
    fn find(name: &str) -> Option<(Self, String)> {
        let words = pattern!(
            r"(?i)^(?<before>.*[-_ .])?(?:",
            r"(?<start>initial|original|baseline)|(?<final>final)|(?<digit>[1-9])(?:st|nd|rd|th)",
            r"|(?:round|pass)[-_ ]?(?<cardinal>one|two|three|four|five|six|seven|eight|nine)",
            r"|(?<ordinal>first|second|third|fourth|fifth|sixth|seventh|eighth|ninth)",
            r"|(?<later>(?:after|post)?fix(?:ed|up)?|re[-_]?(?:review|check|verify)|follow[-_]?up",
            r"|revised|revision)(?:[-_ ]?(?<count>\d{1,2}))?",
            r")(?<after>[-_ .].*)?$"
        );
        // Joined, these are one word, and leave nothing behind in the name of the change.
        let joined = pattern!(r"(?i)(after|post)[-_ ](fix)").replace(name.as_bytes(), b"$1$2");
        let found = words.captures(&joined)?;
        let text = |name| group(&found, name);
        let position_in = |words: [&str; 9], name| {
            let word = text(name)?;
            (1..).zip(words).find(|(_, known)| word.eq_ignore_ascii_case(known)).map(|(n, _)| n)
        };
        let spelt = (text("start").map(|_| 1))
            .or_else(|| text("digit")?.parse().ok())
            .or_else(|| position_in(CARDINALS, "cardinal"))
            .or_else(|| position_in(ORDINALS, "ordinal"));
        let place = match (spelt, text("later")) {
            (Some(round), _) => Self::Spelt(round),
            (None, Some(word)) => Self::Later {
                word: word.to_lowercase().replace(SEPARATORS, ""),
                count: text("count").and_then(|count| count.parse().ok()),
            },
            (None, None) => Self::Final,
        };
        let before = text("before").unwrap_or_default().trim_end_matches(SEPARATORS);
        Some((place, format!("{before}{}", text("after").unwrap_or_default())))
    }
}

impl<'a> PlacedFile<'a> {
    fn new(file: &'a mut NamedFile) -> Self {
        let name = &file.name;
        let in_words = (!name.is_marked).then(|| Place::find(&undated(&name.stem))).flatten();
        let (place, rest) = in_words.unwrap_or_else(|| {
            (name.number.map_or(Place::Plain, Place::Numbered), undated(&name.series))
        });
        let is_filler = |word: &str| {
            ["", "review", "round", "pass"].iter().any(|filler| word.eq_ignore_ascii_case(filler))
        };
        let change = rest.split(SEPARATORS).filter(|word| !is_filler(word)).join("-");
        Self { file, place, change }
    }

    fn number(self, round: u64) {
        self.file.name.series = self.change;
        self.file.name.number = Some(round);
        self.file.name.is_marked = true;
    }
}
