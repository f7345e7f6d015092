//! Why a use of GitHub failed. No message holds the token.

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
    #[error("GitHub's rate limit still holds; run the command again later")]
    RateLimited,
    #[error("GitHub did not answer {call} ({cause}); run the command again")]
    Unavailable { call: String, cause: String },
    #[error("GitHub's answer to {0} is not as documented; run the command again")]
    Unexpected(String),
    #[error("{0} is closed, so it was not reviewed")]
    Closed(String),
    #[error(
        "cannot fetch the pull request's commits ({0}); run this in a clone that has them, or name one with --repo"
    )]
    Fetch(GitError),
    #[error(transparent)]
    File(#[from] InputError),
    #[error(transparent)]
    Review(#[from] Box<ReviewError>),
}

impl From<ReviewError> for GitHubError {
    fn from(error: ReviewError) -> Self {
        Self::Review(Box::new(error))
    }
}
