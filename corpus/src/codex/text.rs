//! Findings as lines of text: `- [P1] title — path:lines`, also numbered or bold.

use std::collections::HashSet;

use itertools::Itertools;
use retrial_harness::summary::reports_failure;

use super::{
    PARTIAL, Reading,
    lines::{bullet, group_grade, has_location, indent, is_heading, is_item, says_none, tag},
    log, wording,
};
use crate::{grades::Grade, pattern::pattern};

const UNCOUNTED: &str = "it seems to hold a finding in an unknown form";

pub(super) fn detect(content: &[u8]) -> bool {
    const END: usize = 256 << 10;
    let (start, rest) = content.split_at(content.len().min(END));
    lists_findings(start) || lists_findings(&rest[rest.len().saturating_sub(END)..])
}

fn lists_findings(content: &[u8]) -> bool {
    let mut lines =
        content.split(|byte| b"\r\n".contains(byte)).filter_map(|l| str::from_utf8(l).ok());
    let mut is_grouped = false;
    let is_finding = |line| {
        is_grouped |= matches!(group_grade(line), Some(Grade::Priority(_)));
        tag(line).is_some_and(|tag| tag.is_firm)
            || is_grouped && is_item(line) && has_location(line)
    };
    heading().is_match(content) || lines.any(is_finding)
}

fn heading() -> &'static regex::bytes::Regex {
    pattern!(r"(?imR)^[#* ]{0,8}(?:full review comments|review comments?):?[*: \t]*$")
}

pub(super) fn has_heading(message: &str) -> bool {
    heading().is_match(message.as_bytes())
}

/// The findings that `message` lists, or `None` if it has no list.
pub(super) fn findings(message: &str) -> Option<Reading> {
    let message = unquoted(message);
    let (summary, section) = last_section(&message).unzip();
    let lines = section.unwrap_or(&message).lines().filter(|line| !line.trim().is_empty());
    let list = List::of(&lines.collect_vec(), section.is_some());
    if list.grades.is_empty() {
        let reason = section.map(|_| "no finding follows its heading");
        return reason.or(list.doubt).map(Reading::Unreadable);
    }
    let promises_several = message.contains("Full review comments");
    if section.is_some_and(|section| is_cut(section, promises_several)) {
        return Some(Reading::Unreadable("it is cut off within a finding"));
    }
    Some(match list.doubt.or_else(|| list.doubt_from_prose(summary.unwrap_or_default())) {
        Some(reason) => Reading::Unsettled(list.grades, reason),
        None => Reading::Findings(list.grades),
    })
}

#[derive(Default)]
struct List<'a> {
    grades: Vec<Grade>,
    /// The lines that are neither a finding nor the plain body of one.
    prose: Vec<&'a str>,
    /// Why `grades` may not be all.
    doubt: Option<&'static str>,
}

impl<'a> List<'a> {
    fn of(lines: &[&'a str], is_headed: bool) -> Self {
        let is_ungraded = |line: &str| is_headed && is_item(line) && has_location(line);
        let opens =
            |line: &str| tag(line).is_some() || group_grade(line).is_some() || is_ungraded(line);
        let mut list = Self::default();
        // What is indented further than the findings is their bodies.
        let Some(margin) = lines.iter().filter(|line| opens(line)).map(|line| indent(line)).min()
        else {
            return list;
        };
        let is_body = |line: &str| indent(line) > margin + 1;
        let has_firm =
            lines.iter().any(|line| !is_body(line) && tag(line).is_some_and(|tag| tag.is_firm));
        let mut seen = HashSet::new();
        // The grade of the heading above, and the bullet of its items.
        let mut group = None;
        // The bullets since the last heading, of findings and of what may be findings.
        let (mut counted, mut passed_over) = (HashSet::new(), HashSet::new());
        for (index, &line) in lines.iter().enumerate() {
            let next = lines.get(index + 1).copied().unwrap_or_default();
            if is_body(line) {
                list.prose.extend(tag(line).map(|_| line));
                continue;
            }
            if is_heading(line)
                && (says_none(next) || group.is_none_or(|(_, of_items)| bullet(line) != of_items))
            {
                (group, counted, passed_over) = Default::default();
                if says_none(next) {
                    continue;
                }
            }
            if let Some(grade) = group_grade(line) {
                let is_empty = says_none(next) || group_grade(next).is_some();
                group = bullet(next)
                    .filter(|_| !is_empty && !is_body(next))
                    .map(|it| (grade, Some(it)));
                if group.is_none() && !is_empty && tag(next).is_none() {
                    list.doubt = Some(UNCOUNTED);
                }
                continue;
            }
            // Among firm findings, a paragraph that opens with `Minor:` is part of a body.
            let own = tag(line).filter(|tag| {
                let is_listed = bullet(line).is_some_and(|it| it != b"**") || line.starts_with('|');
                !has_firm || tag.is_firm || is_listed || matches!(tag.grade, Grade::Priority(_))
            });
            let inherited = group.filter(|(_, of_items)| bullet(line) == *of_items).map(|it| it.0);
            let ungraded = || is_ungraded(line).then_some(Grade::UNRATED);
            if let Some(grade) = own.map(|tag| tag.grade).or(inherited).or_else(ungraded) {
                // A review may be there twice. Findings with one title differ in the next line.
                let detail = !has_location(line) && (is_body(next) || has_location(next));
                if is_headed && !has_location(line)
                    || seen.insert((line.trim(), detail.then_some(next)))
                {
                    list.grades.push(grade);
                }
                counted.extend(bullet(line));
            } else {
                list.prose.push(line);
                let is_like_a_finding =
                    has_location(line) || has_marker(line) || bullet(line) == Some(b"1");
                passed_over.extend(bullet(line).filter(|_| is_like_a_finding));
            }
            if log::is_failure(line) {
                list.doubt = Some("it ends in an error");
            } else if !counted.is_disjoint(&passed_over) {
                list.doubt = Some(UNCOUNTED);
            }
        }
        list
    }

    /// Whether the text around the findings says more than they account for.
    fn doubt_from_prose(&self, summary: &str) -> Option<&'static str> {
        if self.grades.iter().any(|grade| grade.is_grave()) {
            return None;
        }
        let label = pattern!(
            r"(?i)^[\W\d]*(?:blocking|blockers?|must[- ]fix|required|bugs?|important)(?: \w+)?(?:\W*$|\**:)|",
            r"^\W*(?:(?:severity|priority)\W+(?:blocker|critical|high|major)\b|(?:critical|high|major)\W*$)",
        );
        let is_grave = |line: &str| {
            tag(line).is_some_and(|tag| tag.grade.is_grave())
                || label.is_match(line.as_bytes()) && !line.split(':').any(says_none)
                || wording::mentions_grave_finding(line)
        };
        // Codex calls a patch incorrect for a P2, but nobody does for a typo.
        let may_reject = |grade: &Grade| matches!(grade, Grade::Priority(it) if it.index() <= 2);
        let rejects = |line: &&str| wording::rejects(line);
        if self.prose.iter().copied().chain(summary.lines()).any(is_grave) {
            Some(UNCOUNTED)
        } else if reports_failure(summary) || self.prose.iter().any(|line| reports_failure(line)) {
            Some(PARTIAL)
        } else if !self.grades.iter().any(may_reject) && self.prose.iter().any(rejects) {
            Some("it rejects the patch for more than it lists")
        } else {
            None
        }
    }
}

fn has_marker(line: &str) -> bool {
    pattern!(r"(?i)\[p[\d?]+\]|^\W*p\d [a-z]").is_match(line.as_bytes())
}

/// What precedes the first heading, and what follows the last. Earlier headings belong to a first
/// printing or to a quotation, as does one within the body of a finding.
fn last_section(message: &str) -> Option<(&str, &str)> {
    let margin = message.lines().filter(|line| tag(line).is_some()).map(indent).min();
    let is_outer = |found: &regex::bytes::Match| {
        margin.is_none_or(|margin| indent(&message[found.range()]) <= margin + 1)
    };
    let headings = heading().find_iter(message.as_bytes()).filter(is_outer).collect_vec();
    let (last, earlier) = headings.split_last()?;
    let section = &message[last.end()..];
    let first_printing = earlier.last().map(|before| &message[before.end()..last.start()]);
    // If the second printing is cut off, the first is whole.
    let section = first_printing.filter(|first| first.starts_with(section)).unwrap_or(section);
    Some((&message[..headings[0].start()], section))
}

/// The text outside code fences, unless the fences hold all the findings or do not pair up.
fn unquoted(text: &str) -> String {
    let mut is_fenced = false;
    let outside = text.split_inclusive('\n').filter(|line| {
        is_fenced ^= line.starts_with("```");
        !is_fenced
    });
    let outside: String = outside.collect();
    let has_findings = !is_fenced && outside.lines().any(|line| tag(line).is_some());
    if has_findings { outside } else { text.into() }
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
