//! Findings across the successive heads of one pull request.

mod entries;

pub use entries::{Ledger, LedgerEntry, LedgerStatus, PublishedFinding, Thread};
