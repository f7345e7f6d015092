//! Lists of the pulled pull requests, as things to review. People add labels to them.

use std::path::Path;

use jiff::Timestamp;
use retrial_corpus::{InputError, atomic};
use serde_json::{Value, json};

use crate::github::Repository;

/// Gaston's historical manifest.
pub(super) fn manifest(repository: &Repository, pulls: impl Iterator<Item = Value>) -> Value {
    let entry = |pull: Value| {
        let commits = pull["commits"]["nodes"].as_array().into_iter().flatten();
        let mut entry = json!({
            "repository": repository.to_string(),
            "heads": commits.map(|it| it["commit"]["oid"].clone()).collect::<Value>(),
            "fileCount": pull["changedFiles"],
            "labels": {"mustFind": [], "mustNotFind": []},
        });
        let copied = [
            "number",
            "title",
            "state",
            "baseRefName",
            "baseRefOid",
            "headRefOid",
            "url",
            "createdAt",
            "updatedAt",
        ];
        copied.into_iter().for_each(|name| entry[name] = pull[name].clone());
        entry
    };
    json!({"capturedAt": Timestamp::now().to_string(), "source": repository.to_string(), "pullRequests": pulls.map(entry).collect::<Value>()})
}

/// A corpus for `--cases`. No case has `labels`, since an empty list would say that it has no bug.
pub(super) fn corpus(repository: &Repository, pulls: impl Iterator<Item = Value>) -> Value {
    let case = |pull: Value| {
        json!({
            "id": format!("{repository}#{}", pull["number"]),
            "repository": repository.to_string(),
            "pullNumber": pull["number"],
            "title": pull["title"],
            "baseSha": pull["baseRefOid"],
            "headSha": pull["headRefOid"],
        })
    };
    let cases: Value = pulls.filter(|pull| pull["changedFiles"] != 0).map(case).collect();
    json!({"schemaVersion": 1, "name": repository.to_string(), "frozenAt": Timestamp::now().to_string(), "cases": cases})
}

pub(super) fn write(path: &Path, list: Value) -> Result<(), InputError> {
    if path.exists() {
        return Err(InputError::new(
            path,
            "it already exists, and may have labels; name another file",
        ));
    }
    atomic::write_private(path, |out| writeln!(out, "{list:#}"))
}
