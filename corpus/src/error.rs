//! What is wrong with an input, and where.

use std::{fmt, path::Path};

use schemars::JsonSchema;
use serde::Serialize;

/// A file, or one case in it, that cannot be used.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct InputError {
    /// The file, as the user named it.
    pub file: String,
    /// The line or JSON path.
    pub place: Option<String>,
    /// What was expected, and what to do.
    pub message: String,
}

impl InputError {
    /// An error about a whole file.
    pub fn new(file: impl AsRef<Path>, message: impl fmt::Display) -> Self {
        let file = file.as_ref().display().to_string();
        Self { file, place: None, message: message.to_string() }
    }

    pub(crate) fn unreadable(file: impl AsRef<Path>, error: &std::io::Error) -> Self {
        Self::new(file, format!("cannot read: {error}"))
    }

    /// The same error at a line or JSON path.
    #[must_use]
    pub fn at(self, place: impl fmt::Display) -> Self {
        Self { place: Some(place.to_string()), ..self }
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Some(place) => write!(f, "{}: {place}: {}", self.file, self.message),
            None => write!(f, "{}: {}", self.file, self.message),
        }
    }
}

impl std::error::Error for InputError {}
