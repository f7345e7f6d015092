//! Keeps account of what has been read, result by result.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    ops::Range,
};

use itertools::Itertools;
use serde::Deserialize;

use super::{
    Coverage, Evidence, PatchCoverage, PatchScope, PatchScopeKind, Ranges, Tool, ToolResult,
    ToolStatus, Unresolved,
};

const SHORT_DIFF: &str = "The diff was cut short and too few patches were read in full.";
const MOST_LIMITATIONS: usize = 20;

/// What is known to be missing before anything is read.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TrackerOptions {
    /// Files in the change.
    pub total_changed_files: u64,
    /// Whether the list of them is incomplete.
    pub changed_file_listing_truncated: bool,
    /// Those whose patch cannot be read.
    pub unavailable_patch_paths: Vec<String>,
    /// Whether the prompt shows less than the whole diff.
    pub initial_diff_truncated: bool,
}

/// The working form of a [`Coverage`].
#[derive(Clone, Debug, Default)]
pub struct Tracker {
    /// The counters. Its lists are filled from the fields below.
    counts: Coverage,
    /// The limitations that no further reading can lift.
    permanent: Vec<String>,
    inspected: BTreeSet<String>,
    /// Oldest first.
    pub(super) unresolved: Vec<Unresolved>,
    pub(super) completed: BTreeSet<String>,
    patch_scopes: BTreeMap<String, PatchScope>,
    listed: Ranges,
    /// Per path, the patch's length and the lines that were read.
    patches: BTreeMap<String, (u64, Ranges)>,
}

impl Tracker {
    pub fn new(options: &TrackerOptions) -> Self {
        let mut tracker = Self::default();
        tracker.counts.total_changed_files = options.total_changed_files;
        tracker.counts.initial_diff_truncated = options.initial_diff_truncated;
        if options.changed_file_listing_truncated {
            tracker.permanent.push("The list of changed files is incomplete.".into());
        }
        if let paths @ [first, ..] = options.unavailable_patch_paths.as_slice() {
            let count = paths.len();
            tracker.permanent.push(format!("Patches that cannot be read: {count}, from {first}."));
        }
        tracker
    }

    /// Takes account of one executed call.
    pub fn record(&mut self, tool: Tool, result: &ToolResult) {
        let tool = if tool == Tool::DiffForSourceLine { Tool::DiffForFile } else { tool };
        let none = Evidence::default();
        let evidence = result.evidence.as_deref().unwrap_or(&none);
        let scope = evidence.scope.as_deref().unwrap_or(tool.name());
        let is_listing = tool == Tool::ChangedFiles;
        let is_patch = tool == Tool::DiffForFile;
        let sliced_path = evidence.sliced_path().filter(|_| is_patch);

        self.count(result.status);
        if is_listing && evidence.returned_range_complete {
            self.listed.extend(evidence.page());
            self.settle();
        }
        if let (Some(path), Some(lines), true) = (sliced_path, evidence.slice(), result.succeeded())
        {
            self.add_lines(path.into(), evidence.total_patch_lines.unwrap_or(0), [lines]);
            self.inspect();
            self.settle();
        }
        if result.status == ToolStatus::Ok && evidence.complete != Some(false) {
            for scope in [scope].into_iter().chain(evidence.resolution_scope.as_deref()) {
                self.complete(scope, Some(evidence).filter(|_| is_patch));
            }
            if is_listing {
                self.listed.extend(evidence.page());
                self.settle();
            }
        }
        if result.status != ToolStatus::Ok && !evidence.advisory {
            let is_invalid = result.status == ToolStatus::InvalidArguments;
            let scope =
                evidence.resolution_scope.as_deref().filter(|_| is_invalid).unwrap_or(scope);
            let is_short = evidence.returned_range_complete;
            let files = if is_short { evidence.rest_of_page() } else { evidence.page() };
            self.leave_open([Unresolved {
                scope: scope.into(),
                status: result.status,
                limitation: format!("{scope} ended as {} and was not made good.", result.status),
                changed_file_range: files.filter(|_| is_listing),
                changed_patch_path: sliced_path.map(Into::into),
                changed_patch_range: sliced_path.and(evidence.suggested_slice()),
            }]);
            self.settle();
        }
    }

    pub fn into_coverage(self) -> Coverage {
        let is_short = self.needs_patches();
        let open = self.unresolved.iter().map(|entry| entry.limitation.clone());
        let limitations = self.permanent.into_iter().chain(is_short.then(|| SHORT_DIFF.into()));
        let limitations = limitations.chain(open).unique().take(MOST_LIMITATIONS).collect_vec();
        let patches = self.patches.into_iter().map(|(path, (total_patch_lines, read))| {
            PatchCoverage { path, total_patch_lines, intervals: read.into_iter().collect() }
        });
        Coverage {
            sufficient: limitations.is_empty(),
            inspected_changed_paths: self.inspected.into_iter().collect(),
            limitations,
            unresolved_evidence: self.unresolved,
            completed_evidence_scopes: self.completed.into_iter().collect(),
            completed_changed_patch_scopes: self.patch_scopes.into_values().collect(),
            complete_changed_file_ranges: self.listed,
            changed_patch_coverage: Some(patches.collect()),
            ..self.counts
        }
    }

    pub(super) fn merged(sides: [Coverage; 2]) -> Self {
        let mut merged = Self::default();
        sides.into_iter().for_each(|side| merged.absorb(side));
        merged.inspect();
        merged.unresolved.retain(|entry| !merged.completed.contains(&entry.scope));
        merged.settle();
        merged
    }

    pub(crate) fn needs_patches(&self) -> bool {
        self.counts.missing_patches() > 0
    }

    pub(crate) fn has_inspected(&self, path: &str) -> bool {
        self.inspected.contains(path)
    }

    pub(crate) fn has_read(&self, path: &str, lines: &Range<u64>) -> bool {
        self.patches.get(path).is_some_and(|(_, read)| read.covers(lines))
    }

    fn count(&mut self, status: ToolStatus) {
        let counts = &mut self.counts;
        counts.tool_calls += 1;
        *match status {
            ToolStatus::Ok => &mut counts.ok_results,
            ToolStatus::Truncated => &mut counts.truncated_results,
            ToolStatus::InvalidArguments => &mut counts.invalid_arguments,
            ToolStatus::PermanentError => &mut counts.permanent_errors,
            ToolStatus::TransientError => &mut counts.transient_errors,
        } += 1;
    }

    fn absorb(&mut self, side: Coverage) {
        self.permanent.extend(permanent_limitations(&side));
        let counts = &mut self.counts;
        for (sum, more) in [
            (&mut counts.tool_calls, side.tool_calls),
            (&mut counts.ok_results, side.ok_results),
            (&mut counts.truncated_results, side.truncated_results),
            (&mut counts.transient_errors, side.transient_errors),
            (&mut counts.permanent_errors, side.permanent_errors),
            (&mut counts.invalid_arguments, side.invalid_arguments),
        ] {
            *sum = sum.saturating_add(more);
        }
        counts.total_changed_files = counts.total_changed_files.max(side.total_changed_files);
        counts.initial_diff_truncated |= side.initial_diff_truncated;
        if side.changed_patch_coverage.is_none() {
            counts.inspected_changed_files =
                counts.inspected_changed_files.max(side.inspected_changed_files);
            self.inspected.extend(side.inspected_changed_paths);
        }
        for patch in side.changed_patch_coverage.into_iter().flatten() {
            self.add_lines(patch.path, patch.total_patch_lines, patch.intervals);
        }
        self.listed.extend(side.complete_changed_file_ranges);
        self.completed.extend(side.completed_evidence_scopes);
        let patch_scopes = side.completed_changed_patch_scopes.into_iter();
        self.patch_scopes.extend(patch_scopes.map(|entry| (entry.scope.clone(), entry)));
        self.leave_open(side.unresolved_evidence);
    }

    fn add_lines(&mut self, path: String, total: u64, lines: impl IntoIterator<Item = Range<u64>>) {
        let (longest, read) = self.patches.entry(path).or_default();
        *longest = total.max(*longest);
        read.extend(lines.into_iter().filter(|r| 1 <= r.start && r.end <= whole(total).end));
    }

    /// Marks the patches that have now been read from end to end.
    fn inspect(&mut self) {
        for (path, (total, read)) in &self.patches {
            if read.covers(&whole(*total)) {
                let scope = format!("diff_for_file:{path}:complete-patch");
                let entry = patch_scope(&scope, path, PatchScopeKind::CompletePatch);
                self.inspected.insert(path.clone());
                self.completed.insert(scope.clone());
                self.patch_scopes.insert(scope, entry);
            }
        }
        for entry in self.patch_scopes.values_mut() {
            if entry.kind == PatchScopeKind::BoundedPatch && self.inspected.contains(&entry.path) {
                entry.kind = PatchScopeKind::CompletePatch;
            }
        }
        let Coverage { inspected_changed_files: count, total_changed_files, .. } = &mut self.counts;
        *count = (*count).max(self.inspected.len() as u64).min(*total_changed_files);
    }

    fn complete(&mut self, scope: &str, patch: Option<&Evidence>) {
        self.completed.insert(scope.into());
        self.unresolved.retain(|entry| entry.scope != scope);
        if let Some(evidence @ Evidence { changed_path: Some(path), .. }) = patch {
            let entry = match evidence.source_targeted {
                true => PatchScope {
                    source_line: evidence.source_line,
                    source_side: evidence.source_side,
                    ..patch_scope(scope, path, PatchScopeKind::Source)
                },
                false => patch_scope(scope, path, PatchScopeKind::CompletePatch),
            };
            self.patch_scopes.insert(scope.into(), entry);
        }
    }

    /// Keeps one entry per scope, in its first position and with its last value.
    fn leave_open(&mut self, entries: impl IntoIterator<Item = Unresolved>) {
        let mut positions = HashMap::new();
        for entry in std::mem::take(&mut self.unresolved).into_iter().chain(entries) {
            match *positions.entry(entry.scope.clone()).or_insert(self.unresolved.len()) {
                position if position < self.unresolved.len() => self.unresolved[position] = entry,
                _ => self.unresolved.push(entry),
            }
        }
    }

    /// Completes the unresolved scopes that other reads have made good.
    fn settle(&mut self) {
        for entry in std::mem::take(&mut self.unresolved) {
            let is_listed =
                entry.changed_file_range.as_ref().is_some_and(|r| self.listed.covers(r));
            let shown = entry.changed_patch_path.as_ref().and_then(|path| {
                let kind = match self.has_inspected(path) {
                    true => PatchScopeKind::CompletePatch,
                    false if self.has_read(path, entry.changed_patch_range.as_ref()?) => {
                        PatchScopeKind::BoundedPatch
                    }
                    false => return None,
                };
                Some(patch_scope(&entry.scope, path, kind))
            });
            if is_listed || shown.is_some() {
                self.patch_scopes.extend(shown.map(|shown| (entry.scope.clone(), shown)));
                self.completed.insert(entry.scope);
            } else {
                self.unresolved.push(entry);
            }
        }
    }
}

fn permanent_limitations(side: &Coverage) -> Vec<String> {
    let derived: HashSet<_> = side.unresolved_evidence.iter().map(|u| &u.limitation).collect();
    let mut permanent: Vec<_> =
        side.limitations.iter().filter(|text| !derived.contains(text)).cloned().collect();
    // Another tool words the cut diff's message its own way, and only the count decides.
    if side.missing_patches() > 0 && !permanent.is_empty() {
        permanent.remove(permanent.iter().position(|text| text == SHORT_DIFF).unwrap_or(0));
    }
    permanent
}

fn patch_scope(scope: &str, path: &str, kind: PatchScopeKind) -> PatchScope {
    let scope = scope.into();
    let path = path.into();
    PatchScope { scope, path, kind, source_line: None, source_side: None }
}

fn whole(total_patch_lines: u64) -> Range<u64> {
    1..total_patch_lines.saturating_add(1)
}
