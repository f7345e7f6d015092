//! The rules of an AI code review and its convergence loop.
//!
//! Nothing here opens a file, reads a clock or starts a thread. Live runs, replays and sweeps
//! all call these same functions, so they cannot disagree.

pub mod agent;
pub mod command;
pub mod convergence;
pub mod diff;
pub mod evidence;
pub mod finding;
pub mod heads;
pub mod ledger;
pub mod model_text;
pub mod number;
pub mod policy;
pub mod review;
pub mod review_loop;
pub mod scoring;
pub mod summary;
pub mod text;
pub mod verification;

use sha2::{Digest, Sha256};

pub fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}
