//! Exit codes.

use std::{error::Error, process::ExitCode};

use crate::output;

/// How a command that ran to its end turned out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// It ran, whatever the cases' outcomes.
    Success = 0,
    /// A gate or check failed, or a live command was refused.
    CheckFailed = 1,
    /// The usage or some of the input was bad.
    BadInput = 2,
}

/// An error ends a command with its message and [`Exit::BadInput`].
pub type Result<T = Exit> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

impl Exit {
    /// The exit of a gate or check.
    pub fn of_check(passed: bool) -> Self {
        if passed { Self::Success } else { Self::CheckFailed }
    }
}

pub fn code(result: Result) -> ExitCode {
    let exit = result.unwrap_or_else(|error| {
        output::error(error);
        Exit::BadInput
    });
    ExitCode::from(exit as u8)
}
