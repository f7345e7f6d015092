//! The tools that read the repository around the change.

use itertools::Itertools;
use regex::{RegexBuilder, escape};
use serde_json::json;

use super::{
    Arguments, Commit, LARGEST_FILE, Repository, answer, fits, invalid, largest, showing,
    unavailable,
};
use crate::{
    agent::middle_cut,
    evidence::{Evidence, ToolResult},
};

const LONGEST_READ: usize = 400;
const CONTEXT_LINES: usize = 2;

pub(super) fn read<R: Repository>(
    repository: &mut R,
    path: &str,
    arguments: Arguments,
) -> Result<ToolResult, R::Error> {
    let at = arguments.text("ref");
    let [start, end] = ["start_line", "end_line"].map(|key| arguments.number(key).unwrap_or(1));
    let scoped = |result, end| {
        Ok(showing(result, format!("read_file:{at}:{path}:{start}-{end}"), Evidence::default()))
    };
    let commit = if at == "base" { Commit::Base } else { Commit::Head };
    let Some(text) = repository.file(commit, path)? else {
        return scoped(unavailable("That commit has no text file at that path."), end);
    };
    if text.len() > LARGEST_FILE {
        return scoped(unavailable("The file is too large to read."), end);
    }
    let total = text.lines().count();
    if start > end || start > total.max(1) {
        return scoped(
            invalid(format!("The range must run forwards within lines 1 to {total}.")),
            end,
        );
    }
    let lines = (1..).zip(text.lines()).take(end).skip(start - 1).take(LONGEST_READ);
    let lines = lines.map(|(number, line)| format!("{number}: {line}")).collect_vec();
    let content = |count: usize| {
        json!({
            "path": path, "ref": at, "startLine": start, "endLine": start + count - 1,
            "totalLines": total, "content": lines[..count].join("\n"),
        })
    };
    // Fewer whole lines, under their own scope, are proof. A cut in the middle never could be.
    let count = largest(lines.len(), |count| fits(&content(count))).max(1).min(lines.len());
    scoped(answer(&content(count), false), start + count - 1)
}

pub(super) fn tree<R: Repository>(
    repository: &mut R,
    prefix: &str,
    arguments: Arguments,
) -> Result<ToolResult, R::Error> {
    let limit = arguments.number("limit").unwrap_or(200);
    let entries = repository.tree()?.iter().filter(|entry| is_under(&entry.path, prefix));
    let entries = entries.take(limit + 1).collect_vec();
    let page = |count| json!({"entries": entries[..count], "truncated": count < entries.len()});
    let count = largest(entries.len().min(limit), |count| fits(&page(count)));
    let evidence = Evidence { returned: Some(count as u64), ..Evidence::default() };
    let result = answer(&page(count), count < entries.len());
    Ok(showing(result, format!("repository_tree:{prefix}"), evidence))
}

pub(super) fn search<R: Repository>(
    repository: &mut R,
    prefix: &str,
    arguments: Arguments,
) -> Result<ToolResult, R::Error> {
    let query = arguments.text("query");
    let limit = arguments.number("limit").unwrap_or(10);
    let pattern = RegexBuilder::new(&escape(query)).case_insensitive(true).build();
    let pattern = pattern.expect("a short literal is a valid pattern");
    let mut matches = Vec::new();
    repository.scan(&|path| is_under(path, prefix), &mut |path, text| {
        if pattern.is_match(text) {
            let lines = text.lines().collect_vec();
            let hits = lines.iter().positions(|line| pattern.is_match(line));
            let hits = hits.take(limit + 1 - matches.len()).map(|hit| {
                let around =
                    hit.saturating_sub(CONTEXT_LINES)..lines.len().min(hit + CONTEXT_LINES + 1);
                (path.to_owned(), hit + 1, lines[around].join("\n"))
            });
            matches.extend(hits.collect_vec());
        }
        matches.len() <= limit
    })?;
    let has_more = matches.len() > limit;
    matches.truncate(limit);
    let content = |width| {
        let matches = matches.iter().map(|(path, line, fragment)| {
            json!({"path": path, "line": line, "fragment": middle_cut(fragment, width)})
        });
        json!({"returned": matches.len(), "matches": matches.collect_vec(), "truncated": has_more})
    };
    let content =
        [800, 400, 200, 100].into_iter().map(content).find(fits).unwrap_or_else(|| content(0));
    let evidence =
        Evidence { advisory: true, returned: Some(matches.len() as u64), ..Evidence::default() };
    let scope = format!("search_code:{query}:path={prefix}:limit={limit}");
    Ok(showing(answer(&content, has_more), scope, evidence))
}

/// Whether `path` is `prefix` or lies in that folder.
fn is_under(path: &str, prefix: &str) -> bool {
    let rest = path.strip_prefix(prefix.trim_end_matches('/'));
    prefix.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
