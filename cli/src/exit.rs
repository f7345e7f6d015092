//! Exit codes.

use std::{error::Error, process::ExitCode};

use retrial_live::{github::GitHubError, review::ReviewError, review_loop::LoopError};

/// How a command turned out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// It ran, whatever the cases' outcomes.
    Success,
    /// A gate or check failed, or a live command was refused.
    CheckFailed,
    /// The usage or some of the input was bad.
    BadInput,
    /// A pull request's loop is for a person to decide.
    Escalated,
    /// A pull request's head has no review.
    NotReviewed,
    /// A recorded reviewer keeps its own exit code.
    AsReviewer(u8),
}

/// An error ends a command with its message and [`Exit::of_error`].
pub type Result<T = Exit> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

impl Exit {
    pub fn of_check(passed: bool) -> Self {
        if passed { Self::Success } else { Self::CheckFailed }
    }

    /// An error is bad input, unless the input was understood and a rule said no.
    pub fn of_error(error: &(dyn Error + 'static)) -> Self {
        let is_refusal = matches!(error.downcast_ref(), Some(LoopError::Refused(_)))
            || matches!(error.downcast_ref(), Some(ReviewError::NoRound(_)))
            || matches!(error.downcast_ref(), Some(GitHubError::Closed(_)));
        if is_refusal { Self::CheckFailed } else { Self::BadInput }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Success => 0,
            Exit::CheckFailed => 1,
            Exit::BadInput => 2,
            Exit::Escalated => 3,
            Exit::NotReviewed => 4,
            Exit::AsReviewer(code) => code,
        })
    }
}
