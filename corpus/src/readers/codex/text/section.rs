//! Finds the part of a message that holds its findings.

use itertools::Itertools;
use regex::bytes::Match;

use crate::readers::codex::lines::{findings_heading, has_location, indent, tag};

/// A message that has a [`findings_heading`].
pub(super) struct HeadedMessage<'a> {
    /// What comes before the first heading.
    pub(super) summary: &'a str,
    /// What follows the last.
    pub(super) findings: &'a str,
    /// Codex words its heading otherwise when there is only one finding.
    promises_several: bool,
    /// Whether an earlier list has a finding that the last does not repeat.
    pub(super) omits_findings: bool,
}

impl<'a> HeadedMessage<'a> {
    /// Earlier headings belong to a first printing or to a quotation, as does one within the body
    /// of a finding.
    pub(super) fn last_in(message: &'a str) -> Option<Self> {
        let margin = message.lines().filter(|line| tag(line).is_some()).map(indent).min();
        let is_outside_bodies = |found: &Match| {
            margin.is_none_or(|margin| indent(&message[found.range()]) <= margin + 1)
        };
        let headings = findings_heading()
            .find_iter(message.as_bytes())
            .filter(is_outside_bodies)
            .collect_vec();
        let (last, earlier) = headings.split_last()?;
        let last_printing = &message[last.end()..];
        let first_printing = earlier.last().map(|before| &message[before.end()..last.start()]);
        // If the last printing is cut off, the one before it is whole.
        let whole_printing = first_printing.filter(|first| first.starts_with(last_printing));
        let findings = whole_printing.unwrap_or(last_printing);
        let omits_findings = message[headings[0].start()..last.start()]
            .lines()
            .any(|line| tag(line).is_some() && !findings.contains(line.trim()));
        Some(Self {
            summary: &message[..headings[0].start()],
            findings,
            omits_findings,
            promises_several: message.contains("Full review comments"),
        })
    }

    /// Whether the last line stops short. More findings may have followed it.
    pub(super) fn is_cut(&self) -> bool {
        /// A body may be a few words without a full stop, but not more than this.
        const LONGEST_FRAGMENT: usize = 60;
        let (earlier, last_line) = self.findings.rsplit_once('\n').unwrap_or_default();
        let is_in_a_body = last_line.starts_with([' ', '\t']);
        if !is_in_a_body {
            let lacks_its_location = last_line.starts_with('-') && !has_location(last_line);
            return lacks_its_location && earlier.lines().any(has_location);
        }
        let is_first_body = earlier.lines().filter(|line| !line.is_empty()).count() == 1;
        let should_end_a_sentence = last_line.len() > LONGEST_FRAGMENT
            || earlier.lines().any(ends_a_sentence)
            || self.promises_several && is_first_body;
        should_end_a_sentence && !ends_a_sentence(last_line)
    }
}

fn ends_a_sentence(line: &str) -> bool {
    line.trim_end().ends_with(['.', '!', '?', ')', '`', '"', '。'])
}

/// The text outside code fences, unless the fences hold all the findings or do not pair up.
pub(super) fn without_quotations(text: &str) -> String {
    let mut outside = String::new();
    let mut is_fenced = false;
    for line in text.split_inclusive('\n') {
        if line.starts_with("```") {
            is_fenced = !is_fenced;
        }
        if !is_fenced {
            outside.push_str(line);
        }
    }
    let has_findings = outside.lines().any(|line| tag(line).is_some());
    if has_findings && !is_fenced { outside } else { text.into() }
}
