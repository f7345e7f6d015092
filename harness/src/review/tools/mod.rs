//! What each git tool answers, given the change and a way to read the two commits.

mod files;
mod patches;
pub mod terminal;

use std::ops::Range;

use serde_json::Value;

use super::ChangeUnderReview;
use crate::{
    agent::{ToolCall, middle_cut},
    evidence::{Evidence, Tool, ToolResult, ToolStatus},
    model_text::parse_json,
    text::{clean_path, trim},
};

const LONGEST_CONTENT: usize = 12_000;
/// No tool reads a file of more bytes than this.
pub const LARGEST_FILE: usize = 400_000;

/// One of the two commits of a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Commit {
    Base,
    Head,
}

/// A path at the head commit.
#[derive(Clone, Debug, serde::Serialize)]
pub struct TreeEntry {
    pub path: String,
    /// Git's word for what it is.
    #[serde(rename = "type")]
    pub kind: &'static str,
    /// Its size in bytes.
    pub size: usize,
}

/// The two commits of a change.
pub trait Repository {
    type Error;

    /// The text of a regular file, unless it is missing or binary.
    fn file(&mut self, commit: Commit, path: &str) -> Result<Option<String>, Self::Error>;

    /// Every path at the head, in order.
    fn tree(&mut self) -> Result<&[TreeEntry], Self::Error>;

    /// Passes each wanted text file at the head to `visit`, in order, until that returns false.
    /// Files over [`LARGEST_FILE`] are left out.
    fn scan(
        &mut self,
        is_wanted: &dyn Fn(&str) -> bool,
        visit: &mut dyn FnMut(&str, &str) -> bool,
    ) -> Result<(), Self::Error>;

    /// Searches a package that the head locks. `None` if no registry is allowed.
    fn dependency_source(
        &mut self,
        _package: &str,
        _query: &str,
        _limit: usize,
    ) -> Result<Option<ToolResult>, Self::Error> {
        Ok(None)
    }
}

pub fn run<R: Repository>(
    call: &ToolCall,
    change: &ChangeUnderReview,
    repository: &mut R,
) -> Result<ToolResult, R::Error> {
    let Some(tool) = call.tool() else { return Ok(unavailable("There is no such tool.")) };
    let empty = Value::Object(Default::default());
    let arguments = match &call.arguments {
        Ok(arguments) => arguments,
        Err(text) if trim(text).is_empty() => &empty,
        Err(_) => &Value::Null,
    };
    if let Err(fault) = tool.check(arguments) {
        let is_terminal = tool == Tool::RepositoryTerminal;
        return Ok(if is_terminal { terminal::refuse(arguments, fault) } else { invalid(fault) });
    }
    let arguments = Arguments(arguments);
    let Some(path) = arguments.path() else {
        return Ok(unavailable("A path must be relative to the repository and stay inside it."));
    };
    Ok(match tool {
        Tool::ChangedFiles => patches::list(change, arguments),
        Tool::DiffForFile => patches::slice(change, path, arguments),
        Tool::DiffForSourceLine => patches::window(change, path, arguments),
        Tool::ReadFile => files::read(repository, path, arguments)?,
        Tool::RepositoryTree => files::tree(repository, path, arguments)?,
        Tool::SearchCode => files::search(repository, path, arguments)?,
        Tool::RepositoryTerminal => terminal::run(repository, arguments)?,
        Tool::DependencySource => {
            let limit = arguments.number("limit").unwrap_or(10);
            repository
                .dependency_source(arguments.text("package"), arguments.text("query"), limit)?
                .unwrap_or_else(|| unavailable("This tool is not set up."))
        }
    })
}

/// The path and line of each match in a search's result. A match without a line is at line 1.
pub(super) fn matches_in(result: &ToolResult) -> Vec<(String, u64)> {
    let content = parse_json(&result.content).unwrap_or_default();
    let matches = content["matches"].as_array().into_iter().flatten();
    let place = |m: &Value| Some((m["path"].as_str()?.to_owned(), m["line"].as_u64().unwrap_or(1)));
    matches.filter_map(place).collect()
}

/// Arguments that have passed their tool's check.
#[derive(Clone, Copy)]
struct Arguments<'a>(&'a Value);

impl<'a> Arguments<'a> {
    fn text(self, key: &str) -> &'a str {
        trim(self.0[key].as_str().unwrap_or_default())
    }

    fn number(self, key: &str) -> Option<usize> {
        self.0[key].as_u64().map(|number| number as usize)
    }

    /// The path or prefix, whichever the tool takes, unless it is unsafe. The root is `""`.
    fn path(self) -> Option<&'a str> {
        let given =
            ["path", "prefix", "path_prefix"].map(|key| self.text(key)).into_iter().max()?;
        let is_root = matches!(given, "" | "." | "/" | "./");
        if is_root { Some("") } else { clean_path(given).filter(|path| path.len() <= 1000) }
    }
}

fn invalid(why: impl Into<String>) -> ToolResult {
    ToolResult::error(ToolStatus::InvalidArguments, "invalid_tool_arguments", why)
}

fn unavailable(why: &str) -> ToolResult {
    ToolResult::error(ToolStatus::PermanentError, "unavailable", why)
}

/// `result` with `evidence` for `scope`, which is complete exactly when the result is whole.
fn showing(result: ToolResult, scope: String, evidence: Evidence) -> ToolResult {
    let complete = Some(result.status == ToolStatus::Ok);
    let evidence = Evidence { scope: Some(scope), complete, ..evidence };
    ToolResult { evidence: Some(Box::new(evidence)), ..result }
}

/// A result with this content. It is `truncated` if it `is_partial` or has to be cut.
fn answer(content: &Value, is_partial: bool) -> ToolResult {
    let content = content.to_string();
    let is_whole = !is_partial && content.len() <= LONGEST_CONTENT;
    let status = if is_whole { ToolStatus::Ok } else { ToolStatus::Truncated };
    ToolResult { status, ..ToolResult::ok(middle_cut(&content, LONGEST_CONTENT)) }
}

fn fits(content: &Value) -> bool {
    content.to_string().len() <= LONGEST_CONTENT
}

/// The largest number up to `most` that `is_allowed`, or 0. Smaller numbers must be too.
fn largest(most: usize, is_allowed: impl Fn(usize) -> bool) -> usize {
    if is_allowed(most) {
        return most;
    }
    (1..most).collect::<Vec<_>>().partition_point(|&number| is_allowed(number))
}

/// The widest range within `0..length` that reaches up to 100 before `centre` and 99 after.
pub(super) fn widest_window(
    centre: usize,
    length: usize,
    fits: impl Fn(Range<usize>) -> bool,
) -> Range<usize> {
    let around =
        |reach: usize| centre.saturating_sub(reach)..length.min(centre + 1 + reach.min(99));
    around(largest(100, |reach| fits(around(reach))))
}
