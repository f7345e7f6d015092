//! The commands that work on a git repository, `loop` and `privacy`, run on real ones.
#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod binding;
mod boatstack;
mod commands;
mod durability;
mod min_confidence;
mod printed;
mod privacy;
mod submissions;
mod support;
mod verify;
mod worktrees;
