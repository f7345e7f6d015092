//! What must never be committed: credentials, and paths that hold private data.

mod credentials;
mod known;
mod paths;
mod pem;
mod tokens;
mod words;

pub use credentials::{CredentialKind, Leak, REDACTED, Scrubbed, find_in_file, scrub};
pub use known::{KnownSecret, is_placeholder};
pub use paths::{BUILT_IN_PRIVATE_PATHS, PRIVATE_PATHS_FILE, PrivatePaths};
use serde::Serialize;

/// What a search of a repository found.
#[derive(Clone, Debug, Serialize)]
pub struct Audit {
    /// Whether it found no problem.
    pub passed: bool,
    /// How many paths git tracks or has staged.
    pub tracked_files: usize,
    /// Whether the built-in list stood in for the repository's own.
    pub built_in_list: bool,
    /// The problems, by path.
    pub problems: Vec<Problem>,
}

/// A file that must not be committed as it is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Problem {
    /// The file, with any credential in its name removed.
    pub path: String,
    /// What is wrong with it.
    #[serde(flatten)]
    pub cause: LeakCause,
}

/// What is wrong with a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(tag = "problem", rename_all = "snake_case")]
pub enum LeakCause {
    /// Its path is on the list.
    PrivatePath {
        /// The line of the list that matches it.
        pattern: String,
    },
    /// Its committed or staged content holds a credential.
    Credential(Leak),
    /// An edit that is not staged yet holds one.
    UnstagedCredential(Leak),
    /// It could not be searched to its end.
    Unreadable {
        /// Why not.
        reason: String,
    },
}
