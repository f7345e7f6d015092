//! Gaston's files.

pub mod artifact;
pub(crate) mod labels;
pub mod manifest;
pub mod pull_requests;
pub mod seed;
pub mod transcripts;
