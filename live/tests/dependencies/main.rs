//! `dependency_source`, against a mock registry on loopback.
#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod archives;
mod downloads;
mod guards;
mod lockfiles;
mod mock;
mod project;
mod searching;
mod vectors;
