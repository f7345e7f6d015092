//! A pull request as it is now.

use serde::Deserialize;

use super::{GitHub, GitHubError, PullRequestName, command::can_write, identity::Account};
use crate::git::ObjectId;

#[derive(Deserialize)]
pub struct PullRequest {
    pub title: String,
    pub(super) body: Option<String>,
    state: String,
    #[serde(default)]
    pub draft: bool,
    pub(super) html_url: Option<String>,
    pub(super) user: Option<Account>,
    pub(super) base: Commit,
    pub(super) head: Commit,
}

#[derive(Deserialize)]
pub(super) struct Commit {
    pub(super) sha: String,
    /// The repository that holds it, unless that has been deleted.
    pub(super) repo: Option<Home>,
}

#[derive(Deserialize)]
pub(super) struct Home {
    id: u64,
    pub(super) clone_url: Option<String>,
}

/// The two commits that a review is of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comparison {
    pub base: String,
    pub head: String,
}

impl PullRequest {
    pub fn load(github: &GitHub, name: &PullRequestName) -> Result<Self, GitHubError> {
        let loaded: Self = github.get(&name.repository.path(format!("pulls/{}", name.number)))?;
        // They go into paths and git's arguments.
        let has_commits =
            [&loaded.base, &loaded.head].iter().all(|it| ObjectId::parse(&it.sha).is_some());
        if has_commits { Ok(loaded) } else { Err(GitHubError::Unexpected(name.to_string())) }
    }

    pub fn is_open(&self) -> bool {
        self.state == "open"
    }

    pub fn comparison(&self) -> Comparison {
        Comparison { base: self.base.sha.clone(), head: self.head.sha.clone() }
    }

    /// It stays the same when the repository is renamed or moved.
    pub fn repository_id(&self) -> Option<u64> {
        self.base.repo.as_ref().map(|repository| repository.id)
    }

    /// Whether a review of `earlier` still holds for this.
    pub fn is_still(&self, earlier: &Comparison) -> bool {
        self.is_open() && self.comparison() == *earlier
    }

    /// Whether its author can write to the repository. A bot shows that by having a branch there.
    pub fn is_by_writer(
        &self,
        github: &GitHub,
        name: &PullRequestName,
    ) -> Result<bool, GitHubError> {
        match &self.user {
            Some(author) if author.is_bot() => {
                let home_of_head = self.head.repo.as_ref().map(|repository| repository.id);
                Ok(home_of_head.is_some() && home_of_head == self.repository_id())
            }
            Some(author) => can_write(github, name, author),
            None => Ok(false),
        }
    }
}
