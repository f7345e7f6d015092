//! Puts what grouping tables say in place of what names suggest.
//!
//! The guess is made from all files, listed or not. Without its neighbours, a file such as
//! `r1-fixes.md` would look like a loop of its own.

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
};

use itertools::Itertools;

use super::table::{Listing, Row};
use crate::{
    files::{Content, File, absolute, natural_order},
    model::LoopNote,
    readers::codex::{
        doubt::Doubt,
        loop_files::{LoopFiles, ReviewFile, RoundFiles, common_folder},
    },
};

/// The folder of a table, and the name of a loop in it.
type LoopKey<'a> = (&'a Path, &'a str);

/// The loops of `listing`, and what is left of the `guessed` ones. `files` has each listed file
/// that exists, by its [`Listing::key`].
pub(crate) fn overrule(
    guessed: Vec<LoopFiles>,
    listing: &Listing,
    files: &HashMap<PathBuf, File>,
) -> Vec<LoopFiles> {
    let mut listed = listed_loops(listing, files);
    let mut unlisted = Vec::new();
    for mut guess in guessed {
        let heirs = heirs(&guess, listing);
        let heir = heirs.iter().exactly_one().ok().copied().flatten();
        keep_unlisted(&mut guess, listing);
        match heir.and_then(|key| listed.get_mut(&key)) {
            Some(heir) if heir.has_room_for(&guess) => heir.take_in(guess),
            _ if guess.rounds.is_empty() => {}
            _ => {
                if !heirs.is_empty() {
                    guess.doubts.push(Doubt::RestOfListedLoop);
                    guess.id += "/unlisted";
                }
                unlisted.push(guess);
            }
        }
    }
    let mut loops = listed.into_values().chain(unlisted).collect_vec();
    loops.iter_mut().for_each(LoopFiles::note_unlisted_files);
    loops
}

fn listed_loops<'a>(
    listing: &'a Listing,
    files: &HashMap<PathBuf, File>,
) -> BTreeMap<LoopKey<'a>, LoopFiles> {
    let mut loops = BTreeMap::<_, BTreeMap<u64, Vec<ReviewFile>>>::new();
    for (key, row) in listing.rows() {
        let Some(place) = &row.place else { continue };
        let found = files.get(key).cloned();
        let form = ReviewFile {
            is_listed: true,
            is_missing: found.is_none(),
            verdict: place.verdict,
            file: found
                .unwrap_or_else(|| File::holding(row.path.clone(), Content::new(Vec::new()))),
        };
        let rounds = loops.entry((&*row.table_folder, &*place.loop_id)).or_default();
        rounds.entry(place.round).or_default().push(form);
    }
    loops.into_iter().map(|(key, rounds)| (key, listed_loop(key.1, rounds))).collect()
}

fn listed_loop(id: &str, rounds: BTreeMap<u64, Vec<ReviewFile>>) -> LoopFiles {
    let paths = rounds.values().flatten().map(|form| absolute(&form.file.path)).collect_vec();
    let folder = paths.iter().filter_map(|path| path.parent()).reduce(common_folder);
    let round = |(number, mut files): (u64, Vec<ReviewFile>)| {
        files.sort_by(|a, b| natural_order(&absolute(&a.file.path), &absolute(&b.file.path)));
        RoundFiles { number: Some(number), files }
    };
    LoopFiles {
        id: id.to_owned(),
        folder: folder.unwrap_or(Path::new("")).to_owned(),
        rounds: rounds.into_iter().map(round).collect(),
        ..LoopFiles::default()
    }
}

/// The loops that the listed files of `guess` went to, with `None` for a file whose round changed.
fn heirs<'a>(guess: &LoopFiles, listing: &'a Listing) -> Vec<Option<LoopKey<'a>>> {
    let heir = |round: u64, form: &ReviewFile| {
        let Row { place, table_folder, .. } = listing.rows.get(&Listing::key(&form.file.path))?;
        let place = place.as_ref()?;
        Some((place.round == round).then_some((&**table_folder, &*place.loop_id)))
    };
    let rounds = guess.numbered_rounds();
    let files = rounds.flat_map(|(number, round)| round.files.iter().map(move |it| (number, it)));
    files.filter_map(|(round, form)| heir(round, form)).unique().collect()
}

fn keep_unlisted(guess: &mut LoopFiles, listing: &Listing) {
    let is_unlisted = |file: &File| !listing.rows.contains_key(&Listing::key(&file.path));
    for (position, round) in (1..).zip(&mut guess.rounds) {
        round.number.get_or_insert(position);
        round.files.retain(|form| is_unlisted(&form.file));
    }
    guess.rounds.retain(|round| !round.files.is_empty());
    guess.strays.retain(is_unlisted);
}

impl LoopFiles {
    fn has_room_for(&self, rest: &Self) -> bool {
        self.rounds.iter().chain(&rest.rounds).map(|round| round.number).all_unique()
    }

    /// Takes the files that were added beside it since the table was written.
    fn take_in(&mut self, rest: Self) {
        if !rest.rounds.is_empty() {
            self.doubts.extend(rest.doubts);
        }
        self.folder = common_folder(&self.folder, &rest.folder).to_owned();
        self.strays.extend(rest.strays);
        self.rounds.extend(rest.rounds);
        self.rounds.sort_by_key(|round| round.number);
    }

    fn note_unlisted_files(&mut self) {
        let unlisted = self.review_files().filter(|form| !form.is_listed);
        let names = unlisted.map(|form| self.short_name(&form.file)).collect_vec();
        if !names.is_empty() {
            self.notes.push(LoopNote::NotInTable { names });
        }
    }
}
