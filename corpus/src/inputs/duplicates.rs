//! Counts a case that two sources hold once, and tells apart different cases with one name.

use std::{
    collections::{BTreeSet, HashMap},
    mem::{Discriminant, discriminant},
};

use rayon::prelude::*;
use sha2::{Digest, Sha256};

use crate::{Body, Case, Format};

pub(super) type Fingerprint = [u8; 32];

pub(super) struct Duplicates {
    /// The formats whose cases another source could hold too. No other needs hashing.
    contested: Vec<Format>,
    /// How many cases of each kind and name have been kept.
    takes: HashMap<(Discriminant<Body>, String), u32>,
    /// The source that first held each case.
    first_source: HashMap<Fingerprint, usize>,
}

/// What became of the cases of one source.
#[derive(Default)]
pub(super) struct Repeats {
    dropped: Vec<String>,
    renamed: Vec<String>,
}

impl Duplicates {
    /// `formats` has an entry for each source that holds cases.
    pub(super) fn among(formats: &[Format]) -> Self {
        let rivals =
            |&format: &Format| formats.iter().filter(|&&other| may_overlap(format, other)).count();
        let distinct: BTreeSet<_> = formats.iter().copied().collect();
        let contested = distinct.into_iter().filter(|format| rivals(format) > 1).collect();
        Self { contested, takes: HashMap::new(), first_source: HashMap::new() }
    }

    /// The fingerprints that [`Self::sift`] needs for `cases`, which were read as `format`.
    pub(super) fn fingerprints(&self, format: Format, cases: &[Case]) -> Vec<Fingerprint> {
        match self.contested.contains(&format) {
            true => cases.par_iter().map(fingerprint).collect(),
            false => Vec::new(),
        }
    }

    pub(super) fn sift(
        &mut self,
        source: usize,
        cases: &mut Vec<Case>,
        fingerprints: Vec<Fingerprint>,
        repeats: &mut Repeats,
    ) {
        let mut fingerprints = fingerprints.into_iter();
        self.takes.reserve(cases.len());
        cases.retain_mut(|case| {
            let first =
                fingerprints.next().map(|print| *self.first_source.entry(print).or_insert(source));
            if first.is_some_and(|first| first != source) {
                repeats.dropped.push(case.name().to_owned());
                return false;
            }
            case.id.truncate(case.name().len());
            let take = self.takes.entry((discriminant(&case.body), case.id.clone())).or_default();
            *take += 1;
            if *take > 1 {
                case.id = format!("{}{}{take}", case.id, Case::TAKE);
                repeats.renamed.push(case.id.clone());
            }
            true
        });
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

/// A review under other settings or by another model is another case, even if it reads the same.
fn fingerprint(case: &Case) -> Fingerprint {
    let content = (case.name(), &case.origin.settings, &case.origin.run.model, &case.body);
    Sha256::digest(serde_json::to_vec(&content).expect("a case is valid JSON")).into()
}

impl Repeats {
    pub(super) fn count(&self) -> usize {
        self.dropped.len() + self.renamed.len()
    }

    pub(super) fn notes(&self) -> impl Iterator<Item = String> {
        let dropped = some_of(&self.dropped)
            .map(|ids| format!("an earlier input holds the same case, so it counts once: {ids}"));
        let renamed = some_of(&self.renamed).map(|ids| {
            format!(
                "an earlier case has the same id, so both are kept and this one is renamed: {ids}"
            )
        });
        dropped.into_iter().chain(renamed)
    }
}

fn some_of(ids: &[String]) -> Option<String> {
    const SHOWN: usize = 3;
    match ids.len() {
        0 => None,
        1..=SHOWN => Some(ids.join(", ")),
        all => Some(format!("{} and {} more", ids[..SHOWN].join(", "), all - SHOWN)),
    }
}
