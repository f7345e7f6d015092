//! What a phase has read.

use std::ops::Range;

use retrial_harness::evidence::{self, Ranges};

use super::{agent::ToolStatus, grade::Side};
use crate::stored::conversion::{Stored, stored};

stored! {
    /// What a phase has read.
    #[derive(Default)]
    #[serde(default)]
    struct Coverage for evidence::Coverage {
        /// Whether nothing that was needed is missing.
        "sufficient" => sufficient: bool,
        /// Files in the change.
        "totalChangedFiles" => total_changed_files: u64,
        /// Files whose whole patch was read.
        "inspectedChangedFiles" => inspected_changed_files: u64,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        "inspectedChangedPaths" => inspected_changed_paths: Vec<String>,
        /// Tool results recorded.
        "toolCalls" => tool_calls: u64,
        /// Those that were whole.
        "okResults" => ok_results: u64,
        /// Those that were partial.
        "truncatedResults" => truncated_results: u64,
        /// Those that failed for now.
        "transientErrors" => transient_errors: u64,
        /// Those that failed for good.
        "permanentErrors" => permanent_errors: u64,
        /// Those with wrong arguments.
        "invalidArguments" => invalid_arguments: u64,
        /// Whether the prompt showed less than the whole diff.
        "initialDiffTruncated" => initial_diff_truncated: bool,
        /// One message for each thing that is missing.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        "limitations" => limitations: Vec<String>,
        /// Reads that did not finish.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        "unresolvedEvidence" => unresolved_evidence: Vec<Unresolved>,
        /// The scopes that a verdict may cite.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        "completedEvidenceScopes" => completed_evidence_scopes: Vec<String>,
        /// The scopes that show changed lines.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        "completedChangedPatchScopes" => completed_changed_patch_scopes: Vec<PatchScope>,
        /// The parts of the changed-file list that were read.
        #[serde(skip_serializing_if = "Ranges::is_empty")]
        "completeChangedFileRanges" => complete_changed_file_ranges: Ranges,
        /// The parts of each patch that were read. Older recordings have only the counts above.
        #[serde(skip_serializing_if = "Option::is_none")]
        "changedPatchCoverage" => changed_patch_coverage: Option<Vec<PatchCoverage>>,
    }

    /// A read that did not finish, with what would settle it.
    struct Unresolved for evidence::Unresolved {
        /// What was asked for.
        "scope" => scope: String,
        /// How it ended.
        "status" => status: ToolStatus,
        /// The message that stands for it in `limitations`.
        #[serde(default)]
        "limitation" => limitation: String,
        /// Listing these changed files settles it.
        #[serde(skip_serializing_if = "Option::is_none")]
        "changedFileRange" => changed_file_range: Option<Range<u64>>,
        /// Reading this whole patch settles it.
        #[serde(skip_serializing_if = "Option::is_none")]
        "changedPatchPath" => changed_patch_path: Option<String>,
        /// So does reading these lines of that patch.
        #[serde(skip_serializing_if = "Option::is_none")]
        "changedPatchRange" => changed_patch_range: Option<Range<u64>>,
    }

    /// A completed scope that shows part of a patch.
    struct PatchScope for evidence::PatchScope {
        /// The scope or its handle.
        "scope" => scope: String,
        /// The changed file.
        "path" => path: String,
        /// How much of the patch it shows.
        "kind" => kind: PatchScopeKind,
        /// The line that a `source` scope is centred on.
        #[serde(skip_serializing_if = "Option::is_none")]
        "sourceLine" => source_line: Option<u64>,
        /// That line's side.
        #[serde(skip_serializing_if = "Option::is_none")]
        "sourceSide" => source_side: Option<Side>,
    }

    /// How much of a patch a scope shows.
    enum PatchScopeKind for evidence::PatchScopeKind {
        /// All of it.
        "complete_patch" => CompletePatch,
        "bounded_patch" => BoundedPatch,
        /// A window around one source line.
        "source" => Source,
    }

    /// The lines of one patch that were read.
    struct PatchCoverage for evidence::PatchCoverage {
        /// The changed file.
        "path" => path: String,
        /// The length of its patch.
        "totalPatchLines" => total_patch_lines: u64,
        /// Half-open ranges of patch lines, counted from 1.
        #[serde(default)]
        "intervals" => intervals: Vec<Range<u64>>,
    }
}
