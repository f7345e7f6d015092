//! Findings as lines of text: `- [P1] title — path:lines`, also numbered or bold.

mod list;
mod prose_beside;
mod section;

use retrial_harness::finding::Grade;

use self::{list::FindingList, section::HeadedMessage};
use super::{
    Reading,
    lines::{findings_heading, group_grade, has_location, is_item, tag},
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
    for line in lines.filter_map(|line| str::from_utf8(line).ok()) {
        is_below_a_priority |= matches!(group_grade(line), Some(Grade::Priority(_)));
        let has_own_grade = tag(line).is_some_and(|tag| tag.is_firm);
        if has_own_grade || is_below_a_priority && is_item(line) && has_location(line) {
            return true;
        }
    }
    false
}

/// The findings that `message` lists, or `None` if it has no list.
pub(super) fn findings(message: &str) -> Option<Reading> {
    let message = section::without_quotations(message);
    let section = HeadedMessage::last_in(&message);
    let list = match &section {
        Some(section) => FindingList::below_heading(section.findings),
        None => FindingList::anywhere_in(&message),
    };
    if list.grades.is_empty() {
        let reason =
            if section.is_some() { Some("no finding follows its heading") } else { list.doubt };
        return reason.map(Reading::Unreadable);
    }
    if section.as_ref().is_some_and(HeadedMessage::is_cut) {
        return Some(Reading::Unreadable("it is cut off within a finding"));
    }
    let summary = section.map_or("", |section| section.summary);
    Some(match list.doubt.or_else(|| prose_beside::doubt(&list, summary)) {
        Some(reason) => Reading::Unsettled(list.grades, reason),
        None => Reading::Findings(list.grades),
    })
}
