//! A snapshot of what a phase has read.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Ranges, ToolStatus, Tracker};
use crate::finding::{ProposedFinding, Side};

/// What a phase has read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Coverage {
    /// Whether nothing that was needed is missing.
    pub sufficient: bool,
    /// Files in the change.
    pub total_changed_files: u64,
    /// Files whose whole patch was read.
    pub inspected_changed_files: u64,
    /// Their paths.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub inspected_changed_paths: Vec<String>,
    /// Tool results recorded.
    pub tool_calls: u64,
    /// Those that were whole.
    pub ok_results: u64,
    /// Those that were partial.
    pub truncated_results: u64,
    /// Those that failed for now.
    pub transient_errors: u64,
    /// Those that failed for good.
    pub permanent_errors: u64,
    /// Those with wrong arguments.
    pub invalid_arguments: u64,
    /// Whether the prompt showed less than the whole diff.
    pub initial_diff_truncated: bool,
    /// One message for each thing that is missing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub limitations: Vec<String>,
    /// Reads that did not finish.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unresolved_evidence: Vec<Unresolved>,
    /// The scopes that a verdict may cite.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub completed_evidence_scopes: Vec<String>,
    /// The scopes that show changed lines.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub completed_changed_patch_scopes: Vec<PatchScope>,
    /// The parts of the changed-file list that were read.
    #[serde(skip_serializing_if = "Ranges::is_empty")]
    pub complete_changed_file_ranges: Ranges,
    /// The parts of each patch that were read. Older recordings have only the counts above.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed_patch_coverage: Option<Vec<PatchCoverage>>,
}

/// A read that did not finish, with what would settle it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Unresolved {
    /// What was asked for.
    pub scope: String,
    /// How it ended.
    pub status: ToolStatus,
    /// The message that stands for it in `limitations`.
    #[serde(default)]
    pub limitation: String,
    /// Listing these changed files settles it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed_file_range: Option<Range<u64>>,
    /// Reading this whole patch settles it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed_patch_path: Option<String>,
    /// So does reading these lines of that patch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed_patch_range: Option<Range<u64>>,
}

/// A completed scope that shows part of a patch.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PatchScope {
    /// The scope or its handle.
    pub scope: String,
    /// The changed file.
    pub path: String,
    /// How much of the patch it shows.
    pub kind: PatchScopeKind,
    /// The line that a `source` scope is centred on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_line: Option<u64>,
    /// That line's side.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_side: Option<Side>,
}

/// How much of a patch a scope shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PatchScopeKind {
    /// All of it.
    CompletePatch,
    /// A slice.
    BoundedPatch,
    /// A window around one source line.
    Source,
}

impl PatchScope {
    /// Whether this scope is known to show the finding's line.
    pub fn anchors(&self, finding: &ProposedFinding) -> bool {
        self.path == finding.path
            && match self.kind {
                PatchScopeKind::CompletePatch => true,
                PatchScopeKind::BoundedPatch => false,
                PatchScopeKind::Source => {
                    self.source_line == Some(finding.line) && self.source_side == Some(finding.side)
                }
            }
    }
}

/// The lines of one patch that were read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PatchCoverage {
    /// The changed file.
    pub path: String,
    /// The length of its patch.
    pub total_patch_lines: u64,
    /// Half-open ranges of patch lines, counted from 1.
    #[serde(default)]
    pub intervals: Vec<Range<u64>>,
}

impl Coverage {
    /// What two phases have read between them. A gap in one may be settled by the other.
    pub fn merge(self, other: Self) -> Self {
        Tracker::merged([self, other]).into_coverage()
    }

    /// Makes it insufficient, for a reason that no further reading can lift.
    pub(crate) fn add_limitation(&mut self, limitation: String) {
        self.sufficient = false;
        self.limitations.push(limitation);
    }

    /// Whether the diff was cut, and some patch was never read in full afterwards.
    pub fn skipped_part_of_the_diff(&self) -> bool {
        self.initial_diff_truncated && self.inspected_changed_files < self.total_changed_files
    }

    /// How many more whole patches must be read to make up for a diff that was cut.
    pub fn missing_patches(&self) -> u64 {
        let needed = if self.initial_diff_truncated { self.total_changed_files.min(2) } else { 0 };
        needed.saturating_sub(self.inspected_changed_files)
    }
}
