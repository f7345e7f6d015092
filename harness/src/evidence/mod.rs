//! The tools, what a phase has read with them, and whether that is enough.

mod coverage;
mod handles;
mod ranges;
mod result;
mod tool;
mod tracker;

pub use coverage::{Coverage, PatchCoverage, PatchScope, PatchScopeKind, Unresolved};
pub(crate) use handles::Handles;
pub use ranges::Ranges;
pub use result::{Evidence, ToolResult, ToolStatus};
pub use tool::Tool;
pub use tracker::{Tracker, TrackerOptions};
