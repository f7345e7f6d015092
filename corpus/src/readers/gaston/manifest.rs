//! Gaston's manifest of historical pull requests. It lists what to review, and holds no reviews.

use serde::{Deserialize, de::IgnoredAny};

use crate::{
    InputError,
    files::{Blocks, Source},
    json::{self, Outline},
    reading::{Detector, Reader},
};

pub(crate) const READER: Reader =
    Reader::new("gaston_manifest", "Gaston manifest", Detector::JsonKeys(detect));

fn detect(outline: &Outline) -> bool {
    outline.member("pullRequests").is_array()
}

/// The pull requests of a historical corpus.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    /// The file, as the user named it.
    #[serde(skip)]
    pub path: String,
    /// The pull requests.
    pub pull_requests: Vec<HistoricalPullRequest>,
}

/// One pull request. A missing field is left empty for the check to find.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HistoricalPullRequest {
    /// `owner/name`.
    pub repository: String,
    /// Its number.
    pub number: u64,
    /// The base commit.
    pub base_ref_oid: String,
    /// The last head commit.
    pub head_ref_oid: String,
    /// Every head commit, oldest first.
    pub heads: Vec<String>,
    /// The files that it changes.
    pub file_count: i64,
    labels: Option<Expectations>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Expectations {
    must_find: Vec<IgnoredAny>,
    must_not_find: Vec<IgnoredAny>,
}

impl Manifest {
    pub(crate) fn read(blocks: &Blocks) -> Result<Self, InputError> {
        let source = Source::load(blocks)?;
        Ok(Self { path: source.name.clone(), ..json::document(&source.name, source.bytes())? })
    }
}

impl HistoricalPullRequest {
    /// Whether it says what a review must or must not find.
    pub fn is_labelled(&self) -> bool {
        self.labels.iter().any(|all| !all.must_find.is_empty() || !all.must_not_find.is_empty())
    }
}
