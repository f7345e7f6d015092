//! Findings across the successive heads of one pull request.

mod entries;
mod fingerprint;

pub use entries::{Entry, Ledger, Published, Status, Thread};
pub use fingerprint::Fingerprint;
