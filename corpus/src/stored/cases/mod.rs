//! Cases as JSON. Recordings, packs and JSON Lines share these types, and their version.

pub(crate) mod prose;
pub(crate) mod v1;
pub(crate) mod v2;

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::conversion::Stored;
use crate::model::{Body, Case, Findings, Origin};

/// The version that is written. Every earlier one is read.
pub(crate) const VERSION: u32 = 2;

/// A hash of all that a stored case holds.
///
/// Cases with one name are numbered in the order of these hashes. Baselines hold those numbers,
/// so the hash is of a stored form.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ContentHash {
    /// This comes first, so that the order is the same whether or not prose is read.
    without_prose: [u8; 32],
    prose: [u8; 32],
}

impl ContentHash {
    /// Under other settings, another model or other gates, a case that reads the same is another.
    pub(crate) fn of(case: &Case) -> Self {
        let mut body = case.body.clone();
        let mut texts = Vec::new();
        prose::take(&mut body, &mut texts);
        let Origin { settings, run, gates, .. } = &*case.origin;
        let gates = gates.clone().map(v2::TranscriptGates::store);
        let content = (case.name(), settings, &run.model, gates, as_in_version_1(body));
        Self {
            without_prose: Sha256::digest(to_json(&content)).into(),
            prose: Sha256::digest(texts).into(),
        }
    }
}

/// A pack of 0.1.0 has only the counts of a loop and no words of a table's findings, and is still
/// the same case as its source.
fn as_in_version_1(mut body: Body) -> v2::Body {
    if let Body::Review(review) = &mut body
        && review.is_rated_table()
        && let Findings::Listed(findings) = &mut review.findings
    {
        findings.iter_mut().for_each(|finding| finding.comment = None);
    }
    let mut stored = v2::Body::store(body);
    if let v2::Body::Loop(reviews) = &mut stored {
        reviews.drop_reviews();
    }
    stored
}

pub(super) fn to_json(stored: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(stored).expect("a stored type is plain data")
}
