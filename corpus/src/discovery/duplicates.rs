//! Counts a case that two sources hold once, and tells apart different cases with one name.
//!
//! Cases are passed on as they are read, so the takes of a name are first numbered in that order.
//! Once all are known they are numbered again by their content, which no order of files can change.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use itertools::Itertools;
use rayon::prelude::*;

use super::Format;
use crate::{
    ids,
    model::{Body, Case, baseline::CaseKind},
    stored::{cases::ContentHash, recording::RecordingName},
};

#[derive(Default)]
pub(super) struct Duplicates {
    /// The formats whose cases are hashed.
    hashed: BTreeSet<Format>,
    /// The names that only one recording has. It is a copy of no other, so it is not hashed.
    lone_recordings: HashSet<String>,
    /// How many cases of each kind and name have been kept.
    takes: HashMap<(CaseKind, String), u32>,
    copies: HashMap<ContentHash, Copies>,
    /// The hashed cases that have been kept.
    kept: Vec<Take>,
}

/// How often one case has been seen.
#[derive(Default)]
struct Copies {
    kept: u32,
    /// The latest source to hold it, and how many times that does.
    source: usize,
    in_source: u32,
    /// How many times the sources of each format hold it, where those are runs.
    in_runs: BTreeMap<Format, u32>,
}

/// One of the cases that have a name.
pub(super) struct Take {
    pub(super) kind: CaseKind,
    /// The id that it was passed on with.
    pub(super) id_as_read: String,
    pub(super) source: usize,
    hash: ContentHash,
}

impl Duplicates {
    /// Hashes only the cases that another source could hold too. `formats` has an entry for each
    /// source that holds cases.
    pub(super) fn among(formats: &[Format], recordings: &[&RecordingName]) -> Self {
        let rivals =
            |&format: &Format| formats.iter().filter(|&&other| format.may_overlap(other)).count();
        let distinct: BTreeSet<_> = formats.iter().copied().collect();
        let names = recordings.iter().map(|recording| Case::name_of(&recording.case)).counts();
        let lone = names.into_iter().filter(|&(_, count)| count == 1);
        Self {
            lone_recordings: lone.map(|(name, _)| name.to_owned()).collect(),
            ..Self::hashing(distinct.into_iter().filter(|format| rivals(format) > 1))
        }
    }

    pub(super) fn hashing(formats: impl IntoIterator<Item = Format>) -> Self {
        Self { hashed: formats.into_iter().collect(), ..Self::default() }
    }

    /// The hashes that [`Self::sift`] needs for `cases`, which were read as `format`.
    pub(super) fn hashes(&self, format: Format, cases: &[Case]) -> Vec<Option<ContentHash>> {
        let hash = |case: &Case| {
            let is_recording = matches!(case.body, Body::Recording(_));
            let is_lone = is_recording && self.lone_recordings.contains(case.name());
            (!is_lone).then(|| ContentHash::of(case))
        };
        match self.hashed.contains(&format) {
            true => cases.par_iter().map(hash).collect(),
            false => Vec::new(),
        }
    }

    /// Removes the cases that an earlier source held and returns their names. Each of the others
    /// gets an id of its own. `runs` is the source's format, if its like are further runs.
    pub(super) fn sift(
        &mut self,
        source: usize,
        runs: Option<Format>,
        cases: &mut Vec<Case>,
        hashes: Vec<Option<ContentHash>>,
    ) -> Vec<String> {
        let mut hashes = hashes.into_iter();
        let mut dropped = Vec::new();
        self.takes.reserve(cases.len());
        cases.retain_mut(|case| {
            let hash = hashes.next().flatten();
            if hash.is_some_and(|hash| !self.copies.entry(hash).or_default().add(source, runs)) {
                dropped.push(case.name().to_owned());
                return false;
            }
            let kind = case.body.kind();
            case.id.truncate(case.name().len());
            let take = self.takes.entry((kind, case.id.clone())).or_default();
            *take += 1;
            if *take > 1 {
                case.id = Case::id_of_take(&case.id, *take);
            }
            if let Some(hash) = hash {
                self.kept.push(Take { kind, id_as_read: case.id.clone(), source, hash });
            }
            true
        });
        dropped
    }

    /// Each case that shares its name, with the id that its content gives it.
    /// `None` if some of them were not hashed.
    pub(super) fn numbered_by_content(self) -> Option<Vec<(Take, String)>> {
        let shared: HashMap<_, _> =
            self.takes.into_iter().filter(|(_, takes)| *takes > 1).collect();
        let mut by_name = BTreeMap::<_, Vec<Take>>::new();
        for take in self.kept {
            let name = (take.kind, Case::name_of(&take.id_as_read).to_owned());
            if shared.contains_key(&name) {
                by_name.entry(name).or_default().push(take);
            }
        }
        let mut numbered = Vec::new();
        for ((_, name), takes) in by_name {
            let in_order = takes.into_iter().sorted_by_key(|take| take.hash);
            numbered.extend(in_order.zip((1..).map(|number| Case::id_of_take(&name, number))));
        }
        numbered.sort_by(|(_, a), (_, b)| ids::natural(a, b));
        let expected: usize = shared.values().map(|&takes| takes as usize).sum();
        (numbered.len() == expected).then_some(numbered)
    }
}

impl Copies {
    /// Counts one more in `source`, and says whether to keep it. A case counts as often as the
    /// source that holds it most often has it, whichever source comes first. Runs count as one source.
    fn add(&mut self, source: usize, runs: Option<Format>) -> bool {
        if self.source != source {
            self.source = source;
            self.in_source = 0;
        }
        let held = match runs {
            Some(format) => self.in_runs.entry(format).or_default(),
            None => &mut self.in_source,
        };
        *held += 1;
        let is_new = *held > self.kept;
        self.kept = self.kept.max(*held);
        is_new
    }
}
