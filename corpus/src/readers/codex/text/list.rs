//! Counts the findings in a list, a line at a time.

use std::collections::HashSet;

use itertools::Itertools;
use retrial_harness::finding::Grade;

use super::UNCOUNTED;
use crate::{
    pattern::pattern,
    readers::codex::lines::{
        bullet, group_grade, has_location, indent, is_failure, is_heading, is_item, says_none, tag,
    },
};

/// What a list of findings holds.
#[derive(Default)]
pub(super) struct FindingList<'a> {
    pub(super) grades: Vec<Grade>,
    /// The lines that are neither a finding nor the plain body of one.
    pub(super) prose: Vec<&'a str>,
    /// Why `grades` may not be all.
    pub(super) doubt: Option<&'static str>,
}

impl<'a> FindingList<'a> {
    /// Reads text that Codex has headed as its findings, where an item needs no grade to be one.
    pub(super) fn below_heading(text: &'a str) -> Self {
        Self::read(text, true)
    }

    pub(super) fn anywhere_in(text: &'a str) -> Self {
        Self::read(text, false)
    }

    fn read(text: &'a str, is_headed: bool) -> Self {
        let lines = text.lines().filter(|line| !line.trim().is_empty()).collect_vec();
        let Some(layout) = Layout::of(&lines, is_headed) else { return Self::default() };
        let mut reader = ListReader {
            layout,
            list: Self::default(),
            seen: HashSet::new(),
            block: SinceHeading::default(),
        };
        for (index, line) in lines.iter().enumerate() {
            reader.read_line(line, lines.get(index + 1).copied().unwrap_or_default());
        }
        reader.list
    }
}

/// What holds for the whole of a list.
struct Layout {
    is_headed: bool,
    /// The least indent of any finding.
    margin: usize,
    /// Whether some line is surely a finding.
    has_firm_finding: bool,
}

impl Layout {
    /// `None` if no line could open a finding.
    fn of(lines: &[&str], is_headed: bool) -> Option<Self> {
        let mut layout = Self { is_headed, margin: 0, has_firm_finding: false };
        let opens_a_finding = |line: &&&str| {
            tag(line).is_some() || group_grade(line).is_some() || layout.is_ungraded_finding(line)
        };
        layout.margin = lines.iter().filter(opens_a_finding).map(|line| indent(line)).min()?;
        let is_firm =
            |line: &&str| !layout.is_body(line) && tag(line).is_some_and(|tag| tag.is_firm);
        layout.has_firm_finding = lines.iter().any(is_firm);
        Some(layout)
    }

    /// What is indented further than the findings is their bodies.
    fn is_body(&self, line: &str) -> bool {
        indent(line) > self.margin + 1
    }

    fn is_ungraded_finding(&self, line: &str) -> bool {
        self.is_headed && is_item(line) && has_location(line)
    }

    /// The grade that a line gives itself. Among firm findings, a paragraph that opens with
    /// `Minor:` has none, since it is part of a body.
    fn own_grade(&self, line: &str) -> Option<Grade> {
        let tag = tag(line)?;
        let is_listed = bullet(line).is_some_and(|it| it != b"**") || line.starts_with('|');
        let is_priority = matches!(tag.grade, Grade::Priority(_));
        (!self.has_firm_finding || tag.is_firm || is_listed || is_priority).then_some(tag.grade)
    }
}

/// What has been seen since the last heading.
#[derive(Default)]
struct SinceHeading<'a> {
    group: Option<GradedGroup<'a>>,
    bullets_of_findings: HashSet<&'a [u8]>,
    /// The bullets of lines that look like findings, and could not be counted.
    bullets_passed_over: HashSet<&'a [u8]>,
}

/// A heading such as `## P1`, whose items have its grade.
#[derive(Clone, Copy)]
struct GradedGroup<'a> {
    grade: Grade,
    bullet_of_items: &'a [u8],
}

impl SinceHeading<'_> {
    /// The grade that a line has as an item of the group.
    fn inherited_grade(&self, line: &str) -> Option<Grade> {
        let group = self.group?;
        (bullet(line) == Some(group.bullet_of_items)).then_some(group.grade)
    }
}

struct ListReader<'a> {
    layout: Layout,
    list: FindingList<'a>,
    /// Each finding's line, with the next one where that tells it from another of the same title.
    seen: HashSet<(&'a str, Option<&'a str>)>,
    block: SinceHeading<'a>,
}

impl<'a> ListReader<'a> {
    fn read_line(&mut self, line: &'a str, next: &'a str) {
        if self.layout.is_body(line) {
            if tag(line).is_some() {
                self.list.prose.push(line);
            }
            return;
        }
        if is_heading(line) && says_none(next) {
            self.block = SinceHeading::default();
            return;
        }
        // The items of a group may be headings themselves.
        if is_heading(line) && self.block.inherited_grade(line).is_none() {
            self.block = SinceHeading::default();
        }
        if let Some(grade) = group_grade(line) {
            self.open_group(grade, next);
            return;
        }
        match self.grade_of(line) {
            Some(grade) => self.count(grade, line, next),
            None => self.pass_over(line),
        }
        if is_failure(line) {
            self.list.doubt = Some("it ends in an error");
        } else if !self.block.bullets_of_findings.is_disjoint(&self.block.bullets_passed_over) {
            self.list.doubt = Some(UNCOUNTED);
        }
    }

    fn open_group(&mut self, grade: Grade, first_line: &'a str) {
        self.block.group = None;
        let is_empty = says_none(first_line) || group_grade(first_line).is_some();
        if is_empty {
            return;
        }
        match bullet(first_line).filter(|_| !self.layout.is_body(first_line)) {
            Some(bullet_of_items) => {
                self.block.group = Some(GradedGroup { grade, bullet_of_items })
            }
            None if tag(first_line).is_none() => self.list.doubt = Some(UNCOUNTED),
            None => {}
        }
    }

    /// The grade of a line that is a finding.
    fn grade_of(&self, line: &str) -> Option<Grade> {
        let ungraded = || self.layout.is_ungraded_finding(line).then_some(Grade::UNRATED);
        self.layout.own_grade(line).or_else(|| self.block.inherited_grade(line)).or_else(ungraded)
    }

    fn count(&mut self, grade: Grade, line: &'a str, next: &'a str) {
        if !self.is_repeat(line, next) {
            self.list.grades.push(grade);
        }
        self.block.bullets_of_findings.extend(bullet(line));
    }

    /// A review may be printed twice, and its findings still count once.
    fn is_repeat(&mut self, line: &'a str, next: &'a str) -> bool {
        if has_location(line) {
            return !self.seen.insert((line.trim(), None));
        }
        // Below a heading there is only one printing, so equal titles are different findings.
        if self.layout.is_headed {
            return false;
        }
        let detail = Some(next).filter(|next| self.layout.is_body(next) || has_location(next));
        !self.seen.insert((line.trim(), detail))
    }

    fn pass_over(&mut self, line: &'a str) {
        self.list.prose.push(line);
        let has_marker = || pattern!(r"(?i)\[p[\d?]+\]|^\W*p\d [a-z]").is_match(line.as_bytes());
        let is_numbered = bullet(line) == Some(b"1");
        if has_location(line) || has_marker() || is_numbered {
            self.block.bullets_passed_over.extend(bullet(line));
        }
    }
}
