//! Findings as lines of text: `- [P1] title — path:lines`, also numbered or bold.

pub(super) mod coderabbit;
mod comment;
mod list;
mod prose_beside;
mod recap;
pub(super) mod rounds;
mod section;

use retrial_harness::finding::Grade;

pub(super) use self::comment::plain_title;
use self::{list::FindingList, section::HeadedMessage};
use super::{
    Reading,
    lines::{findings_heading, group_grade, has_location, is_item, stated_grade, tag},
    reading::CODEX,
};
use crate::{
    pattern::{group, pattern},
    readers::stated_outcome::StatedOutcome,
};

const UNCOUNTED: &str = "it seems to hold a finding in an unknown form";

/// Whether either end of `content` lists findings.
pub(super) fn detect(content: &[u8]) -> bool {
    const END_BYTES: usize = 256 << 10;
    let (start, rest) = content.split_at(content.len().min(END_BYTES));
    let end = &rest[rest.len().saturating_sub(END_BYTES)..];
    lists_findings(start) || lists_findings(end)
}

fn lists_findings(content: &[u8]) -> bool {
    if findings_heading().is_match(content) {
        return true;
    }
    let lines = content.split(|byte| b"\r\n".contains(byte));
    let mut is_below_a_priority = false;
    let mut has_any_grade = false;
    let mut has_likely_finding = false;
    let mut has_a_place = false;
    let mut is_headed_as_review = false;
    for line in lines.filter_map(|line| str::from_utf8(line).ok()) {
        let own_tag = tag(line);
        let grade_of_group = group_grade(line);
        let shared_grade = grade_of_group.or_else(|| stated_grade(line));
        is_below_a_priority |= matches!(grade_of_group, Some(Grade::Priority(_)));
        has_any_grade |= own_tag.is_some() || shared_grade.is_some();
        has_likely_finding |= own_tag.is_some() || shared_grade.is_some_and(Grade::is_serious);
        has_a_place |= has_location(line);
        is_headed_as_review |= heads_a_review(line);
        // Plans and notes call things high or low too, so a grade in words is not enough.
        if own_tag.is_some_and(|tag| tag.is_firm)
            || is_below_a_priority && is_item(line) && has_location(line)
            || has_likely_finding && has_a_place
            || has_any_grade && is_headed_as_review
            || states_a_rejection(line)
        {
            return true;
        }
    }
    false
}

fn heads_a_review(line: &str) -> bool {
    pattern!(r"(?i)^\W*(?:findings\W*$|verdict\b)|^#+ .*\b(?:findings|(?:code|codex) review)\b")
        .is_match(line.as_bytes())
}

fn states_a_rejection(line: &str) -> bool {
    let verdict =
        pattern!(r"(?i)^\W*(?:(?:final|overall) )?verdict\W*:\W*(?<words>[a-z _-]*[a-z])");
    let words = verdict.captures(line.as_bytes()).and_then(|found| group(&found, "words"));
    words.and_then(StatedOutcome::parse).is_some_and(|outcome| outcome != StatedOutcome::Accepted)
}

/// An item that was not counted may be a finding if it points at a file that no finding does.
fn stray_item(list: &FindingList) -> Option<&'static str> {
    let comments = list.findings.iter().filter_map(|finding| finding.comment.as_deref());
    let paths: Vec<_> = comments.filter_map(|comment| comment.path.as_deref()).collect();
    let is_stray = |line: &&str| {
        is_item(line) && has_location(line) && !paths.iter().any(|path| line.contains(path))
    };
    list.prose.iter().any(is_stray).then_some(UNCOUNTED)
}

/// The findings that `message` lists, or `None` if it has no list.
pub(super) fn findings(message: &str) -> Option<Reading> {
    let message = section::without_quotations(message);
    let section = HeadedMessage::last_in(&message);
    let list = match &section {
        Some(section) => FindingList::below_heading(section.findings),
        None => FindingList::anywhere_in(&message),
    };
    if list.findings.is_empty() {
        let reason =
            if section.is_some() { Some("no finding follows its heading") } else { list.doubt };
        return reason.map(Reading::Unreadable);
    }
    if section.as_ref().is_some_and(HeadedMessage::is_cut) {
        return Some(Reading::Unreadable("it is cut off within a finding"));
    }
    let summary = section.as_ref().map_or("", |section| section.summary);
    let omission = section
        .as_ref()
        .is_some_and(|section| section.omits_findings)
        .then_some("an earlier list in it has other findings");
    let reading = match list
        .doubt
        .or(omission)
        .or_else(|| prose_beside::doubt(&list, summary))
        .or_else(|| stray_item(&list))
    {
        Some(reason) => Reading::Unsettled(list.findings.into(), reason),
        None => Reading::Findings(list.findings.into()),
    };
    Some(if section.is_some() { reading.by(CODEX) } else { reading })
}
