//! The commands that read a corpus, run as a user runs them.
#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod calibrate;
mod compare;
mod conclusions;
mod decision;
mod docs;
mod false_passes;
mod findings;
mod formats;
mod gate;
mod heads;
mod label;
mod label_ids;
mod losses;
mod order;
mod real;
mod recall;
mod released;
mod repeated_runs;
mod replay;
mod reports;
mod scorecard;
mod sessions;
mod support;
mod threads;
mod traces;
