//! Cases under policies, and the results over them.
//!
//! [`cases`] loads a corpus, and each command's result is built by the module of its name
//! ([`run`] for `replay`). Nothing here prints or parses a file.

pub mod across_rounds;
mod budget_limits;
pub mod calibrate;
pub mod cases;
pub mod check;
pub mod context;
pub mod delivery;
pub mod details;
pub mod diff;
pub mod explain;
pub mod findings;
pub mod findings_change;
pub mod gate;
pub mod label;
pub mod outcome;
pub mod precision;
pub mod recording;
pub mod run;
pub mod scorecard;
mod search;
pub mod stats;
pub mod status;
pub mod sweep;
pub mod synth;
pub mod transcript;
mod weight_classes;
