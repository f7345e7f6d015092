//! Findings across the successive heads of one pull request.

mod fingerprint;

pub use fingerprint::Fingerprint;
