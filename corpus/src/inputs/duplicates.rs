//! Counts a case that two sources hold once, and tells apart different cases with one name.
//!
//! Cases are passed on as they are read, so the takes of a name are first numbered in that order.
//! Once all are known they are numbered again by their content, which no order of files can change.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use crate::{Body, Case, Format, Origin, baseline::Kind, ids, pack::prose};

/// A hash of all that a case holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Fingerprint {
    /// This comes first, so that takes are in one order whether or not their prose is read.
    without_prose: [u8; 32],
    prose: [u8; 32],
}

#[derive(Default)]
pub(super) struct Duplicates {
    /// The formats whose cases are hashed.
    hashed: BTreeSet<Format>,
    /// How many cases of each kind and name have been kept.
    takes: HashMap<(Kind, String), u32>,
    copies: HashMap<Fingerprint, Copies>,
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
}

/// One of the cases that have a name.
pub(super) struct Take {
    pub(super) kind: Kind,
    /// The id that it was passed on with.
    pub(super) id_as_read: String,
    pub(super) source: usize,
    fingerprint: Fingerprint,
}

impl Duplicates {
    /// Hashes only the cases that another source could hold too. `formats` has an entry for each
    /// source that holds cases.
    pub(super) fn among(formats: &[Format]) -> Self {
        let rivals =
            |&format: &Format| formats.iter().filter(|&&other| may_overlap(format, other)).count();
        let distinct: BTreeSet<_> = formats.iter().copied().collect();
        Self::hashing(distinct.into_iter().filter(|format| rivals(format) > 1))
    }

    pub(super) fn hashing(formats: impl IntoIterator<Item = Format>) -> Self {
        Self { hashed: formats.into_iter().collect(), ..Self::default() }
    }

    /// The fingerprints that [`Self::sift`] needs for `cases`, which were read as `format`.
    pub(super) fn fingerprints(&self, format: Format, cases: &[Case]) -> Vec<Fingerprint> {
        match self.hashed.contains(&format) {
            true => cases.par_iter().map(Fingerprint::of).collect(),
            false => Vec::new(),
        }
    }

    /// Removes the cases that an earlier source held and returns their names. Each of the others
    /// gets an id of its own.
    pub(super) fn sift(
        &mut self,
        source: usize,
        cases: &mut Vec<Case>,
        fingerprints: Vec<Fingerprint>,
    ) -> Vec<String> {
        let mut fingerprints = fingerprints.into_iter();
        let mut dropped = Vec::new();
        self.takes.reserve(cases.len());
        cases.retain_mut(|case| {
            let fingerprint = fingerprints.next();
            if fingerprint.is_some_and(|print| !self.copies.entry(print).or_default().add(source)) {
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
            if let Some(fingerprint) = fingerprint {
                self.kept.push(Take { kind, id_as_read: case.id.clone(), source, fingerprint });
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
            let in_order = takes.into_iter().sorted_by_key(|take| take.fingerprint);
            numbered.extend(in_order.zip((1..).map(|number| Case::id_of_take(&name, number))));
        }
        numbered.sort_by(|(_, a), (_, b)| ids::natural(a, b));
        let expected: usize = shared.values().map(|&takes| takes as usize).sum();
        (numbered.len() == expected).then_some(numbered)
    }
}

impl Copies {
    /// Counts one more in `source`, and says whether to keep it. A case counts as often as the
    /// source that holds it most often has it, whichever source comes first.
    fn add(&mut self, source: usize) -> bool {
        if self.source != source {
            self.source = source;
            self.in_source = 0;
        }
        self.in_source += 1;
        let is_new = self.in_source > self.kept;
        self.kept = self.kept.max(self.in_source);
        is_new
    }
}

/// Whether sources of these formats could hold the same case.
fn may_overlap(a: Format, b: Format) -> bool {
    use Format::*;
    let holds_any = |format| matches!(format, Pack | CaseLines);
    let is_alone = |format| {
        matches!(
            format,
            GastonArtifact | GastonTranscripts | Recording | FindingsTable | MartianEvaluations
        )
    };
    a == b || holds_any(a) || holds_any(b) || !is_alone(a) && !is_alone(b)
}

impl Fingerprint {
    /// Under other settings, another model or other gates, a case that reads the same is another.
    fn of(case: &Case) -> Self {
        let mut texts = Vec::new();
        let bare_review = matches!(case.body, Body::Review(_)).then(|| {
            let mut body = case.body.clone();
            prose::take(&mut body, &mut texts);
            body
        });
        let body = bare_review.as_ref().unwrap_or(&case.body);
        let Origin { settings, run, gates, .. } = &*case.origin;
        let content = (case.name(), settings, &run.model, gates, body);
        let json = serde_json::to_vec(&content).expect("a case is valid JSON");
        Self { without_prose: Sha256::digest(json).into(), prose: Sha256::digest(texts).into() }
    }
}

/// The note on the cases of one source that were left out, if there are any.
pub(super) fn note_on_dropped(names: &[String]) -> Option<String> {
    some_of(names)
        .map(|ids| format!("an earlier input holds the same case, so it counts once: {ids}"))
}

/// The note on the cases of one source that got a take's id, if there are any.
pub(super) fn note_on_renamed(ids: &[String]) -> Option<String> {
    some_of(ids).map(|ids| {
        format!("another case has the same id, so both are kept and this one is renamed: {ids}")
    })
}

fn some_of(ids: &[String]) -> Option<String> {
    const SHOWN: usize = 3;
    let shown = ids.iter().sorted_by(|a, b| ids::natural(a, b)).take(SHOWN).join(", ");
    match ids.len() {
        0 => None,
        1..=SHOWN => Some(shown),
        all => Some(format!("{shown} and {} more", all - SHOWN)),
    }
}
