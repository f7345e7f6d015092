//! An issue comment of ours that is edited in place.

use serde::Deserialize;
use serde_json::json;
use ureq::http::Method;

use super::{GitHub, GitHubError, PullRequestName, identity::Account};

/// An issue comment or a review.
#[derive(Deserialize)]
pub(super) struct Post {
    pub(super) id: u64,
    body: Option<String>,
    pub(super) user: Option<Account>,
    /// A review's.
    pub(super) state: Option<String>,
    pub(super) commit_id: Option<String>,
    /// A comment's.
    pub(super) issue_url: Option<String>,
}

impl Post {
    /// Our posts in the list at `rest`, such as `pulls/7/reviews`.
    pub(super) fn own(
        github: &GitHub,
        name: &PullRequestName,
        rest: String,
        own: &Account,
    ) -> Result<Vec<Self>, GitHubError> {
        let mut posts: Vec<Self> = github.list(&name.repository.path(rest), None)?;
        posts.retain(|post| own.is(post.user.as_ref()));
        Ok(posts)
    }

    pub(super) fn own_comments(
        github: &GitHub,
        name: &PullRequestName,
        own: &Account,
    ) -> Result<Vec<Self>, GitHubError> {
        Self::own(github, name, format!("issues/{}/comments", name.number), own)
    }

    pub(super) fn body(&self) -> &str {
        self.body.as_deref().unwrap_or_default()
    }
}

/// Posts `body`, or puts it in place of our comment that opens with `signature`, as it does itself.
pub fn keep_comment(
    github: &GitHub,
    name: &PullRequestName,
    signature: &str,
    body: &str,
) -> Result<(), GitHubError> {
    let comments = Post::own_comments(github, name, &Account::own(github)?)?;
    let earlier = comments.iter().find(|comment| comment.body().starts_with(signature));
    write_comment(github, name, earlier.map(|comment| comment.id), body)
}

pub(super) fn write_comment(
    github: &GitHub,
    name: &PullRequestName,
    id: Option<u64>,
    body: &str,
) -> Result<(), GitHubError> {
    let (method, rest) = match id {
        Some(id) => (Method::PATCH, format!("issues/comments/{id}")),
        None => (Method::POST, format!("issues/{}/comments", name.number)),
    };
    github.write(method, &name.repository.path(rest), json!({"body": body})).map(drop)
}
