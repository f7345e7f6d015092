//! The tools that read the change itself.

use std::ops::Range;

use itertools::Itertools;
use serde_json::{Value, json};

use super::{Arguments, answer, fits, invalid, largest, showing, unavailable, widest_window};
use crate::{
    agent::middle_cut,
    diff::PatchLine,
    evidence::{Evidence, ToolResult},
    finding::Side,
    review::{ChangeUnderReview, ChangedFile, change::annotated},
};

const USUAL_SLICE: usize = 200;
const LONGEST_SLICE: usize = 400;
/// What is kept of a line that does not fit even alone.
const CLIPPED_LINE: usize = 1500;

pub(super) fn list(change: &ChangeUnderReview, arguments: Arguments) -> ToolResult {
    let offset = arguments.number("offset").unwrap_or(0);
    let total = change.files.len();
    let requested = arguments.number("limit").unwrap_or(100);
    let files = &change.files[offset.min(total)..total.min(offset + requested)];
    let page = |entries: &[Value]| {
        let next = Some(offset + entries.len()).filter(|&next| next < total);
        json!({
            "files": entries, "offset": offset, "requested": requested, "returned": entries.len(),
            "total": total, "hasMore": next.is_some(), "nextOffset": next,
            "listingTruncated": change.listing_truncated,
        })
    };
    let mut entries = files.iter().map(described).collect_vec();
    if !fits(&page(&entries)) {
        let brief = |file: &ChangedFile| match file.patch {
            Some(_) => json!({"path": file.path}),
            None => json!({"path": file.path, "patchAvailable": false}),
        };
        entries = files.iter().map(brief).collect();
    }
    let returned = largest(entries.len(), |count| fits(&page(&entries[..count])));
    let is_short = returned < files.len();
    let evidence = Evidence {
        offset: Some(offset as u64),
        requested: Some(requested as u64),
        returned: Some(returned as u64),
        total: Some(total as u64),
        returned_range_complete: is_short,
        ..Evidence::default()
    };
    let result = answer(&page(&entries[..returned]), is_short || change.listing_truncated);
    showing(result, format!("changed_files:{offset}:{requested}"), evidence)
}

fn described(file: &ChangedFile) -> Value {
    let (additions, deletions) = file.counts();
    let mut entry = json!({
        "path": file.path, "status": file.status.to_string(), "additions": additions, "deletions": deletions,
        "patchAvailable": file.patch.is_some(),
    });
    if let Some(previous) = &file.previous_path {
        entry["previousPath"] = previous.as_str().into();
    }
    entry
}

pub(super) fn slice(change: &ChangeUnderReview, path: &str, arguments: Arguments) -> ToolResult {
    let first = arguments.number("patch_start_line");
    let last = arguments.number("patch_end_line");
    let scope = match (first.unwrap_or(1), last) {
        (_, None) if first.is_none() => format!("diff_for_file:{path}"),
        (first, None) => format!("diff_for_file:{path}:{first}-default"),
        (first, Some(last)) => format!("diff_for_file:{path}:{first}-{last}"),
    };
    let patch = match Patch::find(change, path) {
        Ok(patch) => patch,
        Err(refusal) => return showing(*refusal, scope, Evidence::default()),
    };
    let start = first.unwrap_or(1) - 1;
    let total = patch.lines.len();
    let end = last.unwrap_or(start + USUAL_SLICE).min(start + LONGEST_SLICE).min(total);
    if start >= end && total > 0 {
        let fault =
            invalid(format!("The range must run forwards within patch lines 1 to {total}."));
        return showing(fault, scope, patch.evidence());
    }
    let start = start.min(end);
    let length = largest(end - start, |n| fits(&patch.content(start..start + n, usize::MAX)));
    let (result, evidence) = patch.show(start..end.min(start + length.max(1)));
    showing(result, scope, evidence)
}

pub(super) fn window(change: &ChangeUnderReview, path: &str, arguments: Arguments) -> ToolResult {
    let line = arguments.number("source_line").unwrap_or(1) as u64;
    let side = arguments.text("side").parse().unwrap_or(Side::Right);
    let scope = |path: &str| format!("diff_for_file:{path}:source:{side}:{line}");
    let aimed = |evidence| Evidence {
        source_targeted: true,
        source_line: Some(line),
        source_side: Some(side),
        resolution_scope: Some(scope(path)),
        ..evidence
    };
    let mut patch = match Patch::find(change, path) {
        Ok(patch) => patch,
        Err(refusal) => return showing(*refusal, scope(path), aimed(Evidence::default())),
    };
    let is_target = |&(kind, _): &(PatchLine, &str)| match (kind, side) {
        (PatchLine::Added(new) | PatchLine::Context { new, .. }, Side::Right) => new == line,
        (PatchLine::Removed(old) | PatchLine::Context { old, .. }, Side::Left) => old == line,
        _ => false,
    };
    let Some(centre) = patch.lines.iter().position(is_target) else {
        let fault = invalid("The patch does not show that line. Use read_file for it.");
        return showing(fault, scope(&patch.file.path), aimed(patch.evidence()));
    };
    patch.target = Some((line, side, centre));
    let total = patch.lines.len();
    let lines = widest_window(centre, total, |lines| fits(&patch.content(lines, usize::MAX)));
    let (result, evidence) = patch.show(lines);
    showing(result, scope(&patch.file.path), aimed(evidence))
}

struct Patch<'a> {
    file: &'a ChangedFile,
    lines: Vec<(PatchLine, &'a str)>,
    /// The source line that a window is for, its side, and its place among `lines`.
    target: Option<(u64, Side, usize)>,
}

impl<'a> Patch<'a> {
    fn find(change: &'a ChangeUnderReview, path: &str) -> Result<Self, Box<ToolResult>> {
        let mut files = change.files.iter();
        let file = (files.clone().find(|file| file.path == path))
            .or_else(|| files.find(|file| file.previous_path.as_deref() == Some(path)))
            .ok_or_else(|| unavailable("The change does not touch that path."))?;
        if file.patch.is_none() {
            let content =
                json!({"path": file.path, "status": file.status.to_string(), "patch": null});
            return Err(answer(&content, true).into());
        }
        Ok(Self { file, lines: file.lines().collect(), target: None })
    }

    fn evidence(&self) -> Evidence {
        Evidence { changed_path: Some(self.file.path.clone()), ..Evidence::default() }
    }

    fn show(&self, lines: Range<usize>) -> (ToolResult, Evidence) {
        let is_clipped = !fits(&self.content(lines.clone(), usize::MAX));
        let content =
            self.content(lines.clone(), if is_clipped { CLIPPED_LINE } else { usize::MAX });
        let number = |key: &str| content[key].as_u64();
        let evidence = Evidence {
            patch_start_line: number("patchStartLine"),
            patch_end_line: number("patchEndLine"),
            total_patch_lines: number("totalPatchLines"),
            next_patch_start_line: number("nextPatchStartLine"),
            next_patch_end_line: number("nextPatchEndLine"),
            patch_interval_complete: !is_clipped,
            ..self.evidence()
        };
        (answer(&content, content["truncated"] == true), evidence)
    }

    fn content(&self, Range { start, end }: Range<usize>, limit: usize) -> Value {
        let total = self.lines.len();
        let text = self.lines[start..end].iter().copied().map(annotated).join("\n");
        let is_partial = text.len() > limit || self.target.is_none() && end - start < total;
        let mut content = json!({
            "path": self.file.path, "previousPath": self.file.previous_path,
            "status": self.file.status.to_string(),
            "patch": middle_cut(&text, limit), "truncated": is_partial,
            "patchStartLine": start + 1, "patchEndLine": end, "totalPatchLines": total,
            "hasMoreBefore": start > 0, "hasMoreAfter": end < total,
        });
        if end < total {
            content["nextPatchStartLine"] = (end + 1).into();
            content["nextPatchEndLine"] = total.min(end + LONGEST_SLICE).into();
        }
        if let Some((line, side, centre)) = self.target {
            content["requestedSourceLine"] = line.into();
            content["requestedSourceSide"] = json!(side);
            content["sourcePatchLine"] = (centre + 1).into();
        }
        content
    }
}
