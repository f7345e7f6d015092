//! Other tools' formats, each turned into the model as far as it allows.
//!
//! A format has a file or folder here with a [`Reader`](crate::Reader), and a line in
//! `discovery/format.rs`.

pub mod boatstack;
pub(crate) mod codex;
pub mod gaston;
pub(crate) mod github;
pub(crate) mod martian;
pub(crate) mod pr_agent;
pub mod review_rounds;
pub(crate) mod sarif;
mod stated_outcome;
pub(crate) mod tables;
pub mod traces;
