//! The title and the place of a finding, from the lines that tell of it.

use itertools::Itertools;
use retrial_harness::finding::Grade;

use crate::{
    model::Comment,
    pattern::{group, pattern},
    readers::codex::lines::{field, indent, is_row},
};

struct Place<'a> {
    path: &'a str,
    line: Option<u64>,
}

/// The comment that `opening` begins and `body` continues.
pub(super) fn of_lines(opening: &str, body: &[&str]) -> Comment {
    let (title, closing_place) = if is_row(opening) {
        (title_cell(opening), None)
    } else {
        split_off_place(without_bullet(opening.trim()))
    };
    let place = closing_place
        .or_else(|| first_place(opening))
        .or_else(|| place_in_fields(body))
        .or_else(|| body.iter().find_map(|line| first_place(line)));
    Comment {
        title: plain_title(title).to_owned(),
        body: unindented(body),
        path: place.as_ref().map(|place| place.path.to_owned()),
        line: place.and_then(|place| place.line),
        ..Comment::default()
    }
}

/// A title without its grade. Every form goes through this, so that all give the same id.
pub(in crate::readers::codex) fn plain_title(title: &str) -> &str {
    let title = title.trim();
    let untagged = after_leading_grade(title).or_else(|| before_closing_grade(title));
    let title = untagged.unwrap_or(title).trim();
    let unclosed = title.strip_suffix("**");
    unclosed.map_or(title, |rest| rest.trim_start_matches("**").trim())
}

fn after_leading_grade(title: &str) -> Option<&str> {
    let leading = pattern!(
        r"(?i)^(?:[*_`\s\x80-\xff]|\d+[.)]|(?:finding|issue|f) ?#?\d+[.:)]?)*",
        r"(?:\\?[\[(](?<enclosed>\w+)\\?[\])]`?|(?<priority>p\d)(?:[.-]\d+)?\b`?|",
        r"(?<word>[a-z]+)(?: severity| priority)?(?:\*\*|__|`|\s*(?::|- |\xe2\x80[\x93\x94])))",
        r"(?:\*\*|__)?(?:\s*(?:[:.]|- |\xe2\x80[\x93\x94])(?:\*\*|__)?\s)?",
    );
    let in_capitals = pattern!(r"^(?<word>[A-Z]+) ");
    let found =
        leading.captures(title.as_bytes()).or_else(|| in_capitals.captures(title.as_bytes()))?;
    let grade = ["enclosed", "priority", "word"].iter().find_map(|name| group(&found, name))?;
    Grade::parse(grade)?;
    title.get(found.get_match().end()..)
}

fn before_closing_grade(title: &str) -> Option<&str> {
    let closing = pattern!(r"(?i) \**[\[(](?<grade>\w+)(?: severity| priority)?[\])]\**$");
    let found = closing.captures(title.as_bytes())?;
    Grade::parse(group(&found, "grade")?)?;
    title.get(..found.get_match().start())
}

fn without_bullet(line: &str) -> &str {
    let bullet = pattern!(r"^(?:#+ +)?(?:(?:[-*+]|\xe2\x80\xa2|\d+[.)]) +)?(?:\[[ x]\] )?");
    &line[bullet.find(line.as_bytes()).map_or(0, |found| found.end())..]
}

/// Parts `title — path:3-5` or `title (path:3)`. Only an absolute path may hold a space.
fn split_off_place(line: &str) -> (&str, Option<Place<'_>>) {
    let closing = pattern!(
        r"^(?<title>.*) (?:(?:\xe2\x80[\x93\x94]|--?) |\()`?",
        r"(?<path>(?:/|[A-Za-z]:[/\\])[^`]*?|[^\s`]+?):(?<line>\d+)(?:[-:]\d+)?`?\)?$",
    );
    let parts = closing.captures(line.as_bytes()).and_then(|found| {
        let place = Place { path: group(&found, "path")?, line: number(group(&found, "line")?) };
        Some((group(&found, "title")?, Some(place)))
    });
    parts.unwrap_or((line, None))
}

/// Whether the line ends as Codex ends a finding.
pub(super) fn closes_with_place(line: &str) -> bool {
    split_off_place(line.trim()).1.is_some() && line.contains(" — ")
}

fn first_place(line: &str) -> Option<Place<'_>> {
    let place = pattern!(
        r"(?<path>(?:\b[A-Za-z]:)?(?:[\w./\\@~+-]|[\xc3-\xdf\xe4-\xed][\x80-\xbf]+)*",
        r"[./\\][\w-]*[A-Za-z]\w*)(?::|#L)(?<line>\d+)",
    );
    let found = place.captures(line.as_bytes())?;
    // What follows `https:` is a host and its port.
    let path = group(&found, "path").filter(|path| !path.starts_with("//"))?;
    Some(Place { path, line: number(group(&found, "line")?) })
}

/// `File: a.rs`, with its line there or in `Line: 3`.
fn place_in_fields<'a>(body: &[&'a str]) -> Option<Place<'a>> {
    let value_of = |names: &[&str]| body.iter().find_map(|line| field(line, names));
    let file = value_of(&["file", "path"])?;
    let path = file.split([' ', '`']).find(|word| !word.is_empty())?;
    let line = value_of(&["line", "lines"]).and_then(number);
    first_place(file).or(Some(Place { path, line }))
}

/// The number that `text` starts with.
pub(super) fn number(text: &str) -> Option<u64> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// The first cell that is not a row's number, its grade or its place.
fn title_cell(row: &str) -> &str {
    let is_title = |cell: &&str| {
        let is_place = !cell.contains(' ') && first_place(cell).is_some();
        let is_grade = Grade::parse(cell.trim_matches(|c: char| !c.is_alphanumeric())).is_some();
        cell.chars().filter(|c| c.is_alphabetic()).count() > 1 && !is_place && !is_grade
    };
    row.split('|').map(str::trim).find(is_title).unwrap_or_default()
}

fn unindented(body: &[&str]) -> String {
    let filled = body.iter().filter(|line| !line.trim().is_empty());
    let margin = filled.map(|line| indent(line)).min().unwrap_or(0);
    let text = body.iter().map(|line| line.get(margin..).unwrap_or(line.trim_start())).join("\n");
    text.trim().to_owned()
}
