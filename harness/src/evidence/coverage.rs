//! A snapshot of what a phase has read, and how two snapshots merge.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    ops::Range,
};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use super::Ranges;
use crate::finding::{Finding, Side};

const SHORT_DIFF: &str = "The diff was cut short and too few patches were read in full.";

/// How a tool call ended.
#[derive(Clone, Copy, Debug, Display, EnumString, PartialEq, Eq, Hash)]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ToolStatus {
    /// The whole result came back.
    Ok,
    /// Part of it came back.
    Truncated,
    /// The arguments were wrong.
    InvalidArguments,
    /// The same call would fail again.
    PermanentError,
    /// The same call might succeed later.
    TransientError,
}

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
    pub fn anchors(&self, finding: &Finding) -> bool {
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
        let mut limitations =
            [self.permanent_limitations(), other.permanent_limitations()].concat();
        let patches = united_patches([&self, &other]);

        let countless = [&self, &other].into_iter().filter(|c| c.changed_patch_coverage.is_none());
        let read_in_full = patches.iter().filter(|(_, (total, read))| read.covers(&whole(*total)));
        let read_in_full: Vec<_> = read_in_full.map(|(path, _)| path.clone()).collect();
        let mut inspected: BTreeSet<_> = read_in_full.iter().cloned().collect();
        inspected.extend(countless.clone().flat_map(|c| c.inspected_changed_paths.clone()));
        let at_least = countless.map(|c| c.inspected_changed_files).max().unwrap_or(0);

        let mut scopes = self.completed_evidence_scopes;
        scopes.extend(other.completed_evidence_scopes);
        scopes.extend(read_in_full.iter().map(|p| format!("diff_for_file:{p}:complete-patch")));
        scopes.sort_unstable();
        scopes.dedup();
        let mut listed = self.complete_changed_file_ranges;
        listed.extend(other.complete_changed_file_ranges);

        let mut unresolved = by_scope(self.unresolved_evidence, other.unresolved_evidence);
        unresolved.retain(|entry| {
            let patch_is_read = entry.changed_patch_path.as_ref().is_some_and(|path| {
                let read = patches.get(path).zip(entry.changed_patch_range.as_ref());
                inspected.contains(path) || read.is_some_and(|((_, read), gap)| read.covers(gap))
            });
            let is_listed = entry.changed_file_range.as_ref().is_some_and(|gap| listed.covers(gap));
            !(patch_is_read || is_listed || scopes.binary_search(&entry.scope).is_ok())
        });
        limitations.extend(unresolved.iter().map(|entry| entry.limitation.clone()));

        let mut patch_scopes = self.completed_changed_patch_scopes;
        patch_scopes.extend(other.completed_changed_patch_scopes);
        let total_changed_files = self.total_changed_files.max(other.total_changed_files);
        let patches = patches.into_iter().map(|(path, (total_patch_lines, read))| PatchCoverage {
            path,
            total_patch_lines,
            intervals: read.into_iter().collect(),
        });
        let mut merged = Self {
            sufficient: false,
            total_changed_files,
            inspected_changed_files: at_least.max(inspected.len() as u64).min(total_changed_files),
            inspected_changed_paths: inspected.into_iter().collect(),
            tool_calls: self.tool_calls.saturating_add(other.tool_calls),
            ok_results: self.ok_results.saturating_add(other.ok_results),
            truncated_results: self.truncated_results.saturating_add(other.truncated_results),
            transient_errors: self.transient_errors.saturating_add(other.transient_errors),
            permanent_errors: self.permanent_errors.saturating_add(other.permanent_errors),
            invalid_arguments: self.invalid_arguments.saturating_add(other.invalid_arguments),
            initial_diff_truncated: self.initial_diff_truncated || other.initial_diff_truncated,
            limitations: limitations.into_iter().unique().collect(),
            unresolved_evidence: unresolved,
            completed_evidence_scopes: scopes,
            completed_changed_patch_scopes: patch_scopes,
            complete_changed_file_ranges: listed,
            changed_patch_coverage: Some(patches.collect()),
        };
        if merged.missing_patches() > 0 {
            merged.limitations.push(SHORT_DIFF.into());
        }
        merged.sufficient = merged.limitations.is_empty();
        merged
    }

    /// How many more whole patches must be read to make up for a diff that was cut.
    pub fn missing_patches(&self) -> u64 {
        let needed = if self.initial_diff_truncated { self.total_changed_files.min(2) } else { 0 };
        needed.saturating_sub(self.inspected_changed_files)
    }

    /// The limitations that no further reading can lift.
    fn permanent_limitations(&self) -> Vec<String> {
        let derived: HashSet<_> = self.unresolved_evidence.iter().map(|u| &u.limitation).collect();
        let mut permanent: Vec<_> =
            self.limitations.iter().filter(|text| !derived.contains(text)).cloned().collect();
        // Another tool words the cut diff's message its own way, and only the count decides.
        if self.missing_patches() > 0 && !permanent.is_empty() {
            permanent.remove(permanent.iter().position(|text| text == SHORT_DIFF).unwrap_or(0));
        }
        permanent
    }
}

fn whole(total_patch_lines: u64) -> Range<u64> {
    1..total_patch_lines.saturating_add(1)
}

/// Per path, the patch's length and the lines that either side has read.
fn united_patches(sides: [&Coverage; 2]) -> BTreeMap<String, (u64, Ranges)> {
    let mut patches = BTreeMap::<String, (u64, Ranges)>::new();
    for patch in sides.into_iter().flat_map(|side| side.changed_patch_coverage.iter().flatten()) {
        let (total, read) = patches.entry(patch.path.clone()).or_default();
        let bounds = whole(patch.total_patch_lines);
        *total = patch.total_patch_lines.max(*total);
        let within = |range: &&Range<u64>| bounds.start <= range.start && range.end <= bounds.end;
        read.extend(patch.intervals.iter().filter(within).cloned());
    }
    patches
}

/// One entry per scope, in its first position and with its last value.
fn by_scope(first: Vec<Unresolved>, second: Vec<Unresolved>) -> Vec<Unresolved> {
    let (mut entries, mut positions) = (Vec::new(), HashMap::new());
    for entry in first.into_iter().chain(second) {
        match *positions.entry(entry.scope.clone()).or_insert(entries.len()) {
            position if position < entries.len() => entries[position] = entry,
            _ => entries.push(entry),
        }
    }
    entries
}
