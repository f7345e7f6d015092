//! What a phase has read, and whether that is enough.

mod coverage;
mod ranges;

pub use coverage::{Coverage, PatchCoverage, PatchScope, PatchScopeKind, ToolStatus, Unresolved};
pub use ranges::Ranges;
