//! Counts a case that two sources hold once, and tells apart different cases with one name.

use std::{
    collections::HashMap,
    mem::{Discriminant, discriminant},
};

use rayon::prelude::*;
use sha2::{Digest, Sha256};

use crate::{Body, Case};

pub(super) type Fingerprint = [u8; 32];

pub(super) struct Duplicates {
    /// With one source there is no other to hold the same case, and so nothing to hash.
    compares_content: bool,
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
    pub(super) fn among(sources: usize) -> Self {
        Self { compares_content: sources > 1, takes: HashMap::new(), first_source: HashMap::new() }
    }

    /// The fingerprints that [`Self::sift`] needs for `cases`.
    pub(super) fn fingerprints(&self, cases: &[Case]) -> Vec<Fingerprint> {
        if self.compares_content { cases.par_iter().map(fingerprint).collect() } else { Vec::new() }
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
