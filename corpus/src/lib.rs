//! Every stored thing, to and from types.
//!
//! [`Inputs::open`] recognises files by their content and [`Inputs::read`] streams their
//! [`Case`]s. Nothing here decides an outcome.

pub mod atomic;
pub mod baseline;
pub mod boatstack;
mod case;
mod codex;
mod error;
mod format;
pub mod gaston;
mod github;
mod grades;
mod groups;
pub mod ids;
mod inputs;
mod json;
pub mod labels;
mod limits;
mod martian;
pub mod pack;
mod pattern;
pub mod policy_file;
mod private_folder;
pub mod recording;
pub mod review_rounds;
pub mod secrets;
pub mod table;

pub use case::{
    Body, Case, Loop, LoopEnd, Origin, RatedFinding, Recorded, RecordedFate, Review, RunIdentity,
    Skipped, ToolScore, Usage,
};
pub use error::InputError;
pub use format::Format;
pub use inputs::{
    Detail, Inputs, Inventory, LoopAliases, Naming, Note, ReadOptions, SourceSummary, read_text,
};
