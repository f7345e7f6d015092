//! The review loop, run on a real repository.
//!
//! A [`Session`] gathers the facts from git and the store, asks `harness::review_loop` what they
//! mean, and makes the writes that it is told to.

mod base;
mod commands;
mod handouts;
mod init;
mod inspect;
mod lock;
mod printed;
mod reviewed_base;
mod schema;
mod seal;
mod session;
mod tree;
mod verify;
mod write;

use retrial_corpus::InputError;
use retrial_harness::review_loop::{BadInstance, answers::Refused};

pub use commands::{recover, reopen, resolve, seal, show, status, submit};
pub use init::{Agent, init};
pub use schema::Schema;
pub use session::{Access, LoopLocation, Session};
pub(crate) use tree::reviewed_tree;
pub use verify::{Attestations, verify};
pub use write::{read_review, reset};

use crate::git::GitError;

/// The base of a loop that names no other.
pub const DEFAULT_BASE: &str = "origin/main";

#[derive(Debug, thiserror::Error)]
pub enum LoopError {
    /// The loop's state does not allow it.
    #[error("{}: {}", .0.decision.code.unwrap_or_default(), .0.decision.reason)]
    Refused(Box<Refused>),
    #[error(transparent)]
    Git(#[from] GitError),
    /// A policy, review or store file cannot be used.
    #[error(transparent)]
    File(#[from] InputError),
    /// The command took effect, and only the copy for other worktrees is behind.
    #[error("the command took effect, but a linked worktree's history could not be copied: {0}")]
    NotCopied(InputError),
    #[error(transparent)]
    Instance(#[from] BadInstance),
    #[error("HEAD is detached, so no branch names the loop; name it with --delivery")]
    Detached,
    #[error("HEAD moved while the command ran; run it again")]
    HeadMoved,
}

type Result<T> = std::result::Result<T, LoopError>;
