//! A pull request as it is now.

use serde::Deserialize;

use super::{GitHub, GitHubError, PullRequestName, identity::Account};
use crate::git::ObjectId;

#[derive(Deserialize)]
pub(super) struct PullRequest {
    pub(super) title: String,
    pub(super) body: Option<String>,
    state: String,
    #[serde(default)]
    pub(super) draft: bool,
    pub(super) html_url: Option<String>,
    pub(super) user: Option<Account>,
    pub(super) base: Commit,
    pub(super) head: Commit,
}

#[derive(Deserialize, PartialEq, Eq)]
pub(super) struct Commit {
    pub(super) sha: String,
}

impl PullRequest {
    pub(super) fn load(github: &GitHub, name: &PullRequestName) -> Result<Self, GitHubError> {
        let loaded: Self = github.get(&name.repository.path(format!("pulls/{}", name.number)))?;
        // They go into paths and git's arguments.
        let has_commits =
            [&loaded.base, &loaded.head].iter().all(|it| ObjectId::parse(&it.sha).is_some());
        if has_commits { Ok(loaded) } else { Err(GitHubError::Unexpected(name.to_string())) }
    }

    pub(super) fn is_open(&self) -> bool {
        self.state == "open"
    }

    /// Whether a review of `earlier` still holds for this.
    pub(super) fn is_still(&self, earlier: &Self) -> bool {
        self.is_open() && self.base == earlier.base && self.head == earlier.head
    }
}
