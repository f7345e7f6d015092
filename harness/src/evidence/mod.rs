//! The tools, what a phase has read with them, and whether that is enough.

mod coverage;
mod handles;
mod ranges;
mod result;
mod tool;
mod toolbox;
mod tracker;

pub use coverage::{Coverage, PatchCoverage, PatchScope, PatchScopeKind, Unresolved};
pub use ranges::Ranges;
pub use result::{Evidence, ToolResult, ToolStatus};
pub use tool::Tool;
pub use toolbox::Toolbox;
pub use tracker::{Tracker, TrackerOptions};
