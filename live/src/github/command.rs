//! `@retrial review`, and who may say it.

use retrial_harness::command::asks_for_review;
use serde_json::{Value, json};
use ureq::http::Method;

use super::{GitHub, GitHubError, PullRequestName, comment::Post, identity::Account};

/// The names that a command may use: ours, and that of the App that runs us.
pub fn mentions(app_slug: Option<&str>) -> Vec<String> {
    let of_app =
        app_slug.into_iter().flat_map(|slug| [format!("@{slug}"), format!("@{slug}[bot]")]);
    of_app.chain(["@retrial".into()]).collect()
}

pub(super) fn is_command(github: &GitHub, author: &Account, body: &str) -> bool {
    let app_slug = github.account.as_ref().map(Account::slug);
    !author.is_bot() && asks_for_review(body, &mentions(app_slug))
}

/// An association would let in members who can only read, and miss those whose membership is private.
pub(super) fn can_write(
    github: &GitHub,
    name: &PullRequestName,
    account: &Account,
) -> Result<bool, GitHubError> {
    match github
        .get::<Value>(&name.repository.path(format!("collaborators/{}/permission", account.login)))
    {
        Ok(reply) => {
            Ok(matches!(reply["permission"].as_str(), Some("admin" | "maintain" | "write")))
        }
        Err(GitHubError::NotFound(_)) => Ok(false),
        Err(error) => Err(error),
    }
}

/// Whether the comment with this id asks for a review and may. If so it gets a reaction.
pub fn accept_command(
    github: &GitHub,
    name: &PullRequestName,
    id: u64,
) -> Result<bool, GitHubError> {
    let path = name.repository.path(format!("issues/comments/{id}"));
    let comment: Post = github.get(&path)?;
    let is_here =
        comment.issue_url.as_ref().is_some_and(|url| url.ends_with(&format!("/{}", name.number)));
    let author = comment
        .user
        .as_ref()
        .filter(|author| is_here && is_command(github, author, comment.body()));
    if !author.map_or(Ok(false), |author| can_write(github, name, author))? {
        return Ok(false);
    }
    // The review matters, and the reaction does not.
    _ = github.write(Method::POST, &format!("{path}/reactions"), json!({"content": "eyes"}));
    Ok(true)
}
