//! What a delivery says. The queue stores it in this shape, and the dashboard's API shows it.

use std::fmt;

use retrial_live::github::{PullRequestName, Repository};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub delivery_id: String,
    pub installation_id: u64,
    pub owner: String,
    pub repo: String,
    pub pull_number: u32,
    #[serde(flatten)]
    pub trigger: Trigger,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "trigger", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Trigger {
    /// The pull request was opened, pushed to, or given another base.
    Automatic(Announced),
    /// A comment that may be a command.
    Manual { comment_id: u64, requested_by: String },
    /// The Re-run button, which GitHub shows only to those who can write.
    Rerun { requested_by: String },
    /// The pull request was closed, or a review found that it had moved on.
    Changed,
    /// A thread was resolved or reopened.
    Thread,
}

/// The pull request as a delivery has it. That may be out of date, so no review rests on it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Announced {
    pub title: String,
    pub body: String,
    pub base_ref: String,
    pub base_sha: String,
    pub head_sha: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before_sha: Option<String>,
}

impl Request {
    /// `None` if its names are not safe in a path.
    pub(crate) fn pull_request(&self) -> Option<PullRequestName> {
        Some(PullRequestName::new(Repository::new(&self.owner, &self.repo)?, self.pull_number))
    }

    /// Who asked for the review, if a person did.
    pub(crate) fn requested_by(&self) -> Option<&str> {
        match &self.trigger {
            Trigger::Manual { requested_by, .. } | Trigger::Rerun { requested_by } => {
                Some(requested_by)
            }
            _ => None,
        }
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}#{}", self.owner, self.repo, self.pull_number)
    }
}
