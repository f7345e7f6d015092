//! What the model is told.

use itertools::Itertools;
use retrial_harness::{
    evidence::{Evidence, ToolResult, ToolStatus},
    sha256_hex,
    text::clip,
};
use serde_json::{Value, json};

use super::{
    choice::Choice,
    failure::Failure,
    patch::Patch,
    search::{Match, Search, Skipped},
};

const LONGEST_CONTENT: usize = 12_000;
/// A message may quote a lockfile.
const LONGEST_MESSAGE: usize = 2000;
/// The characters that are kept of each line, from the first try to the last.
const LINE_WIDTHS: [usize; 3] = [800, 400, 200];
const MOST_SKIPPED_NAMED: usize = 3;
const LONGEST_SKIPPED_PATH: usize = 200;

pub(super) struct Answer<'a> {
    pub requested: &'a str,
    pub query: &'a str,
    pub choice: Choice<'a>,
    pub patch: Option<Patch>,
    pub search: Search,
}

/// How much of a search is shown.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Extent {
    matches: usize,
    line_width: Option<usize>,
}

impl Answer<'_> {
    pub fn into_result(self, scope: String) -> ToolResult {
        let extent = self.largest_extent();
        let is_complete = self.is_complete(extent);
        let evidence = Evidence {
            scope: Some(scope),
            complete: Some(is_complete),
            // As with `search_code`, a partial search proves nothing and leaves no gap.
            advisory: !is_complete,
            returned: Some(extent.matches as u64),
            ..Evidence::default()
        };
        let notes = self.notes(extent);
        ToolResult {
            status: if is_complete { ToolStatus::Ok } else { ToolStatus::Truncated },
            evidence: Some(Box::new(evidence)),
            suggested_action: (!notes.is_empty()).then(|| notes.join(" ")),
            ..ToolResult::ok(self.content(extent))
        }
    }

    fn whole(&self) -> Extent {
        Extent { matches: self.search.matches.len(), line_width: None }
    }

    fn is_complete(&self, extent: Extent) -> bool {
        extent == self.whole() && !self.search.has_more && self.search.skipped.is_empty()
    }

    /// Long lines are shortened first, and then matches are dropped, so the content stays JSON.
    fn largest_extent(&self) -> Extent {
        let whole = self.whole();
        let narrower = LINE_WIDTHS.map(|width| Extent { line_width: Some(width), ..whole });
        let [.., narrowest] = narrower;
        let fewer = (1..whole.matches).rev().map(|matches| Extent { matches, ..narrowest });
        let mut extents = [whole].into_iter().chain(narrower).chain(fewer);
        let fitting = extents.find(|&extent| self.content(extent).len() <= LONGEST_CONTENT);
        fitting.unwrap_or(Extent { matches: 0, ..narrowest })
    }

    fn content(&self, extent: Extent) -> String {
        let Choice { format, package, archive, locations, .. } = &self.choice;
        let matches = self.search.matches.iter().take(extent.matches);
        let mut content = json!({
            "ecosystem": format.ecosystem().to_string(),
            "requestedPackage": self.requested,
            "package": package.name,
            "version": package.version,
            "lockfile": format.file_name(),
            "query": self.query,
            "matches": matches.map(|found| shown(found, extent.line_width)).collect_vec(),
            "complete": self.is_complete(extent),
        });
        let (key, hash) = archive.hash.field();
        content[key] = hash.into();
        // The cache does not remember which of several registries an archive came from.
        if let [only] = locations.as_slice() {
            content["artifactUrl"] = only.archive_url.as_str().into();
        }
        if let Some(patch) = &self.patch {
            content["patch"] = json!({"path": patch.path, "sha256": sha256_hex(&patch.bytes)});
        }
        content.to_string()
    }

    fn notes(&self, extent: Extent) -> Vec<String> {
        let mut notes = Vec::new();
        if self.search.has_more {
            notes.push("There are more matches. Narrow the query or raise the limit.".into());
        }
        if extent != self.whole() {
            notes.push("The matches were cut to fit. Narrow the query.".into());
        }
        if let skipped @ [_, ..] = self.search.skipped.as_slice() {
            let named = skipped.iter().take(MOST_SKIPPED_NAMED).map(|Skipped { path, reason }| {
                format!("{:?} ({reason})", clip(path, LONGEST_SKIPPED_PATH))
            });
            notes.push(format!(
                "Skipped files may hold more matches: {} in all, such as {}.",
                skipped.len(),
                named.format(", ")
            ));
        }
        for other in &self.choice.also_in {
            let file = other.file_name();
            notes.push(format!("{file} locks this name too. Give name@version to choose."));
        }
        notes
    }
}

fn shown(found: &Match, line_width: Option<usize>) -> Value {
    let mut lines = found.context.iter().map(|(number, text)| {
        let column = if *number == found.line { found.column } else { 0 };
        match line_width {
            Some(width) => format!("{number}: {}", shortened(text, column, width)),
            None => format!("{number}: {text}"),
        }
    });
    json!({"path": found.path, "line": found.line, "content": lines.join("\n")})
}

/// At most `width` characters of `line`, from a little before `column`.
fn shortened(line: &str, column: usize, width: usize) -> String {
    if line.chars().nth(width).is_none() {
        return line.into();
    }
    let start = column.saturating_sub(width / 4);
    let mut rest = line.chars().skip(start);
    let kept: String = rest.by_ref().take(width).collect();
    let before = if start > 0 { "…" } else { "" };
    let after = if rest.next().is_some() { "…" } else { "" };
    format!("{before}{kept}{after}")
}

pub(super) fn failed(failure: &Failure, scope: String) -> ToolResult {
    let (status, code) = match failure {
        Failure::QueryOfSeveralLines => (ToolStatus::InvalidArguments, "invalid_tool_arguments"),
        Failure::Outage(_) => (ToolStatus::TransientError, "registry_unavailable"),
        _ => (ToolStatus::PermanentError, "unavailable"),
    };
    let evidence = Evidence { scope: Some(scope), complete: Some(false), ..Evidence::default() };
    ToolResult {
        retryable: status == ToolStatus::TransientError,
        evidence: Some(Box::new(evidence)),
        ..ToolResult::error(status, code, clip(&failure.to_string(), LONGEST_MESSAGE))
    }
}
