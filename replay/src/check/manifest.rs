//! The checks of Gaston's `eval:historical`, in its order.

use std::collections::HashSet;

use retrial_corpus::readers::gaston::manifest::{HistoricalPullRequest, Manifest};
use schemars::JsonSchema;
use serde::Serialize;

const FEWEST_PULL_REQUESTS: usize = 25;

/// The checks on one manifest.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ManifestCheck {
    /// The file.
    pub path: String,
    /// What was found.
    pub result: Historical,
}

/// What `eval:historical` prints.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Historical {
    /// Whether there is no failure.
    pub passed: bool,
    /// What is wrong.
    pub failures: Vec<String>,
    /// The pull requests.
    pub pull_requests: usize,
    /// The pushes after each pull request's first.
    pub head_transitions: usize,
    /// The pull requests that have labels.
    pub labeled_pull_requests: usize,
}

impl ManifestCheck {
    pub(super) fn of(manifest: &Manifest) -> Self {
        let pulls = &manifest.pull_requests;
        let head_transitions = pulls.iter().map(|pull| pull.heads.len().saturating_sub(1)).sum();
        let labelled = pulls.iter().filter(|pull| pull.is_labelled()).count();
        let mut failures = Vec::new();
        let mut seen = HashSet::new();
        if pulls.len() < FEWEST_PULL_REQUESTS {
            failures.push(format!(
                "expected at least {FEWEST_PULL_REQUESTS} pull requests, found {}",
                pulls.len()
            ));
        }
        for pull in pulls {
            let is_repeated = !seen.insert((&pull.repository, pull.number));
            let named = |fault| format!("{}#{}: {fault}", pull.repository, pull.number);
            failures.extend(faults(pull, is_repeated).map(named));
        }
        if head_transitions == 0 {
            failures.push("no pull request has two heads".into());
        }
        if labelled == 0 {
            failures.push("no pull request has a label".into());
        }
        let result = Historical {
            passed: failures.is_empty(),
            failures,
            pull_requests: pulls.len(),
            head_transitions,
            labeled_pull_requests: labelled,
        };
        Self { path: manifest.path.clone(), result }
    }
}

fn faults(pull: &HistoricalPullRequest, is_repeated: bool) -> impl Iterator<Item = &'static str> {
    let is_oid =
        |oid: &str| oid.len() == 40 && oid.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'));
    let checks = [
        (is_repeated, "it is listed twice"),
        (pull.heads.is_empty(), "it has no heads"),
        (pull.heads.last() != Some(&pull.head_ref_oid), "its last head is not headRefOid"),
        (
            !is_oid(&pull.base_ref_oid) || !is_oid(&pull.head_ref_oid),
            "baseRefOid and headRefOid must be 40 lowercase hex digits",
        ),
        (pull.file_count < 1, "it changes no file"),
    ];
    checks.into_iter().filter_map(|(fails, fault)| fails.then_some(fault))
}
