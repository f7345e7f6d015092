//! One module for each result, which words it as a [`Document`](crate::Document).

pub(crate) mod calibrate;
mod cases;
mod context;
pub mod corpus_check;
pub mod dashboard;
pub mod delivery;
pub(crate) mod diff;
pub mod explain;
pub mod findings;
mod flaky;
pub(crate) mod gate;
pub mod labelling;
pub mod live_loop;
pub mod live_review;
pub mod privacy;
pub mod record;
mod remarks;
pub(crate) mod replay;
pub mod status;
pub mod sweep;
mod traces;
mod verifier;
