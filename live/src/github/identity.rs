//! Who the token acts as, and so which posts are ours.

use serde::Deserialize;
use serde_json::json;

use super::{GitHub, GitHubError};

const WORKFLOW: &str = "github-actions[bot]";

/// The author of something, from either API.
#[derive(Clone, Debug, Deserialize)]
pub(super) struct Account {
    pub(super) login: String,
    #[serde(rename = "type", alias = "__typename", default)]
    kind: String,
}

impl Account {
    /// The account of the token.
    pub(super) fn own(github: &GitHub) -> Result<Self, GitHubError> {
        if let Some(account) = &github.account {
            return Ok(account.clone());
        }
        let login = match github.query("query { viewer { login } }", json!({})) {
            Ok(data) => data["viewer"]["login"].as_str().map(str::to_owned),
            Err(GitHubError::Forbidden { .. }) => Some(WORKFLOW.to_owned()),
            Err(error) => return Err(error),
        };
        let login = login
            .ok_or_else(|| GitHubError::Unexpected("the query for the token's login".into()))?;
        Ok(Self { login, kind: String::new() })
    }

    pub(super) fn of_app(slug: &str) -> Self {
        Self { login: format!("{slug}[bot]"), kind: String::new() }
    }

    pub(super) fn is_bot(&self) -> bool {
        self.kind == "Bot" || self.login.ends_with("[bot]")
    }

    /// GraphQL gives a bot's login in this form, and so does a check for its App.
    pub(super) fn slug(&self) -> &str {
        self.login.strip_suffix("[bot]").unwrap_or(&self.login)
    }

    /// A person may have the same name as an App.
    pub(super) fn is(&self, other: Option<&Self>) -> bool {
        other.is_some_and(|other| {
            self.slug().eq_ignore_ascii_case(other.slug()) && self.is_bot() == other.is_bot()
        })
    }
}
