//! Every stored thing, to and from one model of a review.
//!
//! [`Inputs::open`] recognises files by their content and [`Inputs::read`] streams their
//! [`Case`]s. Nothing here decides an outcome.
//!
//! Imports go one way. `discovery` finds the reader for each path. Other tools' formats are in
//! [`readers`] and our own in [`stored`], and neither knows the other. Both give the types of `model`.

mod discovery;
mod error;
mod files;
mod groups;
pub mod ids;
mod json;
mod model;
mod pattern;
pub mod readers;
mod reading;
pub mod secrets;
pub mod stored;
pub mod table;

pub use self::{
    discovery::{Format, Inputs, Inventory, Naming, Packed, SourceSummary},
    error::InputError,
    files::{atomic, read_text},
    model::*,
    readers::codex::{
        StatedVerdict,
        grouping::{GroupedBy, GroupedFile, GroupedLoop, GroupedRound, Grouping},
    },
    reading::{Detail, ReadOptions, Reader},
};
