//! Why a use of GitHub failed. No message holds the token.

use std::time::Duration;

use retrial_corpus::InputError;

use crate::{git::GitError, review::ReviewError};

#[derive(Debug, thiserror::Error)]
pub enum GitHubError {
    #[error("there is no GitHub token; set GH_TOKEN or GITHUB_TOKEN, or run `gh auth login`")]
    NoToken,
    #[error(
        "the API's address must be an https URL without a user, such as https://api.github.com"
    )]
    BadUrl,
    #[error("GitHub refused the token; renew it")]
    BadToken,
    #[error("the token lacks the permission `{permission}`, which {call} needs{remedy}")]
    Forbidden { call: String, permission: &'static str, remedy: &'static str },
    #[error("GitHub has no {0}, or the token cannot see it; check the name")]
    NotFound(String),
    #[error("GitHub refused {call}: {message}")]
    Refused { call: String, status: u16, message: String },
    #[error("GitHub's rate limit still holds; try again later")]
    RateLimited(Duration),
    #[error("GitHub did not answer {call} ({cause}); try again")]
    Unavailable { call: String, cause: String },
    #[error("GitHub's answer to {0} is not as documented; try again")]
    Unexpected(String),
    #[error("{0} is closed, so it was not reviewed")]
    Closed(String),
    #[error(
        "cannot fetch the pull request's commits ({0}); run this in a clone that has them, or name one with --repo"
    )]
    Fetch(GitError),
    #[error("cannot fetch the pull request's commits ({0})")]
    FetchIntoCache(GitError),
    #[error(
        "the repository's clone URL is not on the API's own site, so the token was not sent to it"
    )]
    ForeignCloneUrl,
    #[error("the App's private key must be the RSA key that GitHub gave, in PEM form")]
    BadPrivateKey,
    #[error("GitHub refused the App's id or private key; check both, and this machine's clock")]
    BadApp,
    #[error("the App is not installed on {0}, or its installation is suspended")]
    NotInstalled(String),
    #[error("{reason}")]
    Provider { reason: String, status: Option<u16>, is_transient: bool },
    #[error("the review was stopped")]
    Stopped,
    #[error(transparent)]
    File(#[from] InputError),
    #[error(transparent)]
    Review(#[from] Box<ReviewError>),
}

impl GitHubError {
    /// Whether the same calls may work later, with nothing mended.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Provider { is_transient, .. } => *is_transient,
            // An installation's token may have expired, and the next attempt gets a new one.
            Self::BadToken
            | Self::RateLimited(_)
            | Self::Unavailable { .. }
            | Self::Unexpected(_)
            | Self::FetchIntoCache(_) => true,
            _ => false,
        }
    }

    /// What failed, with no word of anyone else's, since those may quote code or a prompt.
    pub fn without_quotations(&self) -> String {
        match self {
            Self::NoToken
            | Self::BadUrl
            | Self::BadToken
            | Self::Forbidden { .. }
            | Self::NotFound(_)
            | Self::Closed(_)
            | Self::ForeignCloneUrl
            | Self::BadPrivateKey
            | Self::BadApp
            | Self::NotInstalled(_)
            | Self::Stopped => self.to_string(),
            Self::Refused { call, status, .. } => format!("GitHub answered {status} to {call}"),
            Self::RateLimited(_) => "GitHub's rate limit holds".into(),
            Self::Unavailable { call, .. } | Self::Unexpected(call) => {
                format!("GitHub gave no usable answer to {call}")
            }
            Self::Fetch(_) | Self::FetchIntoCache(_) => "git could not fetch the commits".into(),
            Self::Provider { status: Some(status), .. } => {
                format!("the model's provider answered {status}")
            }
            Self::Provider { .. } => "the model's provider gave no reply".into(),
            Self::File(_) => "a file could not be read or written".into(),
            Self::Review(_) => "the review could not be run".into(),
        }
    }
}

impl From<ReviewError> for GitHubError {
    fn from(error: ReviewError) -> Self {
        Self::Review(Box::new(error))
    }
}
