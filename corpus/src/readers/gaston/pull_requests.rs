//! The pull requests of a label corpus, as things to review.

use std::path::Path;

use itertools::Itertools;
use serde::Deserialize;

use crate::{InputError, files::read_text, json};

/// One case of a label corpus.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CaseToReview {
    /// The name that its labels use.
    pub case: String,
    /// `owner/name`.
    pub repository: String,
    /// `repository#number`, if it has a number.
    pub id: Option<String>,
    /// Its title.
    pub title: Option<String>,
    /// The commit that it targets.
    pub base: String,
    /// The commit to review.
    pub head: String,
}

#[derive(Deserialize)]
struct CorpusToReview {
    cases: Vec<CorpusCase>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CorpusCase {
    id: json::TextOrNumber,
    #[serde(default)]
    repository: String,
    pull_number: Option<json::TextOrNumber>,
    title: Option<String>,
    base_sha: String,
    head_sha: String,
}

/// The cases of the label corpus at `path`.
pub fn read_pull_requests(path: &Path) -> Result<Vec<CaseToReview>, InputError> {
    let corpus: CorpusToReview =
        json::document(&path.display().to_string(), read_text(path)?.as_bytes())?;
    let cases = corpus.cases.into_iter().map(|case| CaseToReview {
        id: case.pull_number.map(|number| format!("{}#{}", case.repository, String::from(number))),
        case: case.id.into(),
        repository: case.repository,
        title: case.title,
        base: case.base_sha,
        head: case.head_sha,
    });
    let cases = cases.collect_vec();
    match cases.iter().map(|each| &each.case).duplicates().next() {
        Some(twice) => Err(InputError::new(path, format!("two cases have the id {twice}"))),
        None if cases.is_empty() => Err(InputError::new(path, "it has no cases")),
        None => Ok(cases),
    }
}
