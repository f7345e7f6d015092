//! Findings as lines of text: `- [P1] title — path:lines`, also numbered or bold.

use std::collections::HashSet;

use itertools::Itertools;

use super::Reading;
use crate::{
    grades::Grade,
    pattern::{group, pattern},
};

pub(super) const STRAY_MARKER: &str = "it has a priority marker that is not part of a finding";

pub(super) fn detect(content: &[u8]) -> bool {
    const END: usize = 256 << 10;
    let (start, rest) = content.split_at(content.len().min(END));
    lists_findings(start) || lists_findings(&rest[rest.len().saturating_sub(END)..])
}

fn lists_findings(content: &[u8]) -> bool {
    let mut lines =
        content.split(|byte| b"\r\n".contains(byte)).filter_map(|l| str::from_utf8(l).ok());
    let is_finding = |line| {
        tag(line).is_some_and(|tag| tag.is_firm)
            || marker(line).is_some() && is_item(line) && has_location(line)
    };
    heading().is_match(content) || lines.any(is_finding)
}

fn heading() -> &'static regex::bytes::Regex {
    pattern!(r"(?imR)^[#* ]{0,8}(?:full review comments|review comments?):?[*: \t]*$")
}

pub(super) fn has_heading(message: &str) -> bool {
    heading().is_match(message.as_bytes())
}

/// The grade that opens a finding.
struct Tag {
    grade: Grade,
    /// Whether the line is unlikely to be anything else.
    is_firm: bool,
}

fn tag(line: &str) -> Option<Tag> {
    let opening = pattern!(
        r"(?i)^(?:[-*+_#`|\s\x80-\xff]|\d+[.)]|\[[ x]\]|(?:finding|issue|f) ?#?\d+[.:)]?)*",
        r"(?:\\?[\[(](?<enclosed>p\d|[a-z]+)\\?[\])]|",
        r"(?<bare>p\d|[a-z]+)(?: severity| priority)?(?:\*\*|__|`|\s*(?:[:|]|- |\xe2\x80[\x93\x94])))",
    );
    let found = opening.captures(line.as_bytes())?;
    let enclosed = group(&found, "enclosed");
    let grade = Grade::parse(enclosed.or_else(|| group(&found, "bare"))?)?;
    let title = line.get(found.get_match().end()..)?.trim_matches(|c: char| !c.is_alphanumeric());
    // `P1: none` and `High: 2 findings` are tallies.
    let tally = pattern!(
        r"(?i)^(?:none(?: found)?|n/a|(?:no|\d+)(?: findings?| issues?)?)?$|^(?:\d+|none) *[,;/|]"
    );
    let is_firm = has_location(line) || enclosed.is_some() && matches!(grade, Grade::Priority(_));
    (!tally.is_match(title.as_bytes())).then_some(Tag { grade, is_firm })
}

pub(super) fn has_location(line: &str) -> bool {
    pattern!(r"(?:[./\\][\w-]*[A-Za-z]\w*|\xe2\x80\x94 \S+)(?::|#L)\d").is_match(line.as_bytes())
}

pub(super) fn is_item(line: &str) -> bool {
    pattern!(r"^\s*(?:[-*+]|\xe2\x80\xa2|\d+[.)]|#+)\s|^\s*(?:\*\*|\[)").is_match(line.as_bytes())
}

fn marker(line: &str) -> Option<&str> {
    group(&pattern!(r"(?i)\[(?<grade>p[\d?]+)\]").captures(line.as_bytes())?, "grade")
}

/// The findings that `message` lists, or `None` if it has no list.
pub(super) fn findings(message: &str) -> Option<Reading> {
    let section = last_section(message);
    let lines = unquoted(section.unwrap_or(message));
    let indent = |line: &str| line.len() - line.trim_start().len();
    let opens = |line: &str| {
        tag(line).is_some()
            || is_item(line) && has_location(line) && (section.is_some() || marker(line).is_some())
    };
    // What is indented further than the findings is their bodies.
    let Some(margin) = lines.iter().filter(|line| opens(line)).map(|line| indent(line)).min()
    else {
        return section.map(|_| Reading::Unreadable("no finding follows its heading"));
    };
    let mut grades = Vec::new();
    let mut outer = lines
        .iter()
        .filter(|line| indent(line) <= margin + 1)
        .map(|line| line.trim())
        .collect_vec();
    // A review without a heading may be there twice as well.
    let mut seen = HashSet::new();
    outer.retain(|line| section.is_some() && !has_location(line) || seen.insert(*line));
    // Among firm findings, a paragraph that opens with `Minor:` is part of a body.
    if outer.iter().any(|line| tag(line).is_some_and(|tag| tag.is_firm)) {
        let is_listed = |line: &str| {
            line.starts_with(|c: char| "-+#".contains(c) || c.is_ascii_digit())
                || line.starts_with("* ")
        };
        outer.retain(|line| {
            is_listed(line)
                || tag(line)
                    .is_none_or(|tag| tag.is_firm || matches!(tag.grade, Grade::Priority(_)))
        });
    }
    for line in outer {
        match (tag(line), marker(line).map(Grade::parse)) {
            (Some(tag), _) => grades.push(tag.grade),
            (None, Some(Some(grade))) if opens(line) => grades.push(grade),
            (None, None) if opens(line) => grades.push(Grade::UNRATED),
            (None, Some(_)) if is_item(line) => return Some(Reading::Unreadable(STRAY_MARKER)),
            (None, _) => {}
        }
    }
    let promises_several = message.contains("Full review comments");
    Some(match section.is_some_and(|section| is_cut(section, promises_several)) {
        true => Reading::Unreadable("it is cut off within a finding"),
        false => Reading::Findings(grades),
    })
}

/// What follows the last heading. Earlier ones belong to a first printing or to a quotation.
fn last_section(message: &str) -> Option<&str> {
    let headings = heading().find_iter(message.as_bytes()).collect_vec();
    let (last, earlier) = headings.split_last()?;
    let section = &message[last.end()..];
    let first_printing = earlier.last().map(|before| &message[before.end()..last.start()]);
    // If the second printing is cut off, the first is whole.
    Some(first_printing.filter(|first| first.starts_with(section)).unwrap_or(section))
}

/// The lines outside code fences, unless the fences hold all the findings or do not pair up.
fn unquoted(text: &str) -> Vec<&str> {
    let mut is_fenced = false;
    let outside = text.lines().filter(|line| {
        is_fenced ^= line.starts_with("```");
        !is_fenced
    });
    let outside = outside.collect_vec();
    let has_findings = !is_fenced && outside.iter().any(|line| tag(line).is_some());
    if has_findings { outside } else { text.lines().collect() }
}

/// Whether the last line stops short. More findings may have followed it.
fn is_cut(section: &str, promises_several: bool) -> bool {
    let (before, last) = section.rsplit_once('\n').unwrap_or_default();
    let ends_a_sentence =
        |line: &str| line.trim_end().ends_with(['.', '!', '?', ')', '`', '"', '。']);
    if !last.starts_with([' ', '\t']) {
        return last.starts_with('-') && !has_location(last) && before.lines().any(has_location);
    }
    let is_first_body = before.lines().filter(|line| !line.is_empty()).count() == 1;
    !ends_a_sentence(last)
        && (last.len() > 60
            || before.lines().any(ends_a_sentence)
            || promises_several && is_first_body)
}
