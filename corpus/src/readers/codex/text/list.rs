//! Reads the findings in a list, a line at a time.

use std::collections::HashSet;

use itertools::Itertools;
use retrial_harness::finding::Grade;

use super::{
    UNCOUNTED, comment,
    recap::{self, Form},
};
use crate::{
    model::Finding,
    pattern::pattern,
    readers::codex::lines::{
        bullet, group_grade, has_location, indent, is_failure, is_heading, is_item, is_row,
        names_a_section, says_none, stated_grade, tag,
    },
};

/// What a list of findings holds.
#[derive(Default)]
pub(super) struct FindingList<'a> {
    pub(super) findings: Vec<Finding>,
    /// The lines that are neither a finding nor the plain body of one.
    pub(super) prose: Vec<&'a str>,
    /// Why `findings` may not be all.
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
        let lines = text.lines().collect_vec();
        let filled = lines.iter().copied().filter(|line| !line.trim().is_empty()).collect_vec();
        let Some(layout) = Layout::of(&filled, is_headed) else { return Self::default() };
        let mut reader = ListReader {
            layout,
            list: Self::default(),
            entries: Vec::new(),
            seen: HashSet::new(),
            block: SinceHeading::default(),
            heading: "",
        };
        let mut following = &filled[..];
        for line in lines {
            if line.trim().is_empty() {
                reader.continue_body(line);
            } else {
                following = &following[1..];
                reader.read_line(line, following);
            }
        }
        reader.finish()
    }
}

/// The grade of a title that has `Severity: High` among the fields below it.
fn grade_in_fields(title: &str, following: &[&str]) -> Option<Grade> {
    const MOST_FIELDS: usize = 4;
    let is_field = |line: &str| pattern!(r"^[-*\s]*[A-Za-z]+(?:\*\*)?:").is_match(line.as_bytes());
    if !is_item(title) || is_field(title) || names_a_section(title) {
        return None;
    }
    let fields = following.iter().take(MOST_FIELDS).take_while(|line| is_field(line));
    fields.copied().find_map(stated_grade)
}

/// The grade of a heading such as `## Locks (P1)`, and the first of the findings that are lesser
/// headings below it.
fn graded_topic<'a>(line: &str, following: &[&'a str]) -> Option<(Grade, &'a str)> {
    let level = |line: &str| line.bytes().take_while(|&byte| byte == b'#').count();
    if level(line) == 0 {
        return None;
    }
    let grade = group_grade(line).or_else(|| Some(tag(line)?.grade))?;
    let next = *following.iter().find(|line| level(line) > 0)?;
    let is_numbered = pattern!(r"^#+ \d+[.)] ").is_match(next.as_bytes());
    let is_member = match tag(next) {
        Some(tag) => tag.grade == grade,
        None => is_numbered && line.trim_end().ends_with(')'),
    };
    // Items between the two headings belong to the first.
    let has_items = following.iter().take_while(|line| level(line) == 0).any(|line| is_item(line));
    (level(next) > level(line) && is_member && !has_items).then_some((grade, next))
}

/// A finding as it is being read.
struct Entry<'a> {
    grade: Grade,
    form: Form,
    opening: &'a str,
    body: Vec<&'a str>,
    /// Whether more of its body may follow.
    is_open: bool,
    has_stated_grade: bool,
}

impl Entry<'_> {
    /// An item of a list ends where its indent does, and any other finding at a heading.
    fn is_ended_by(&self, line: &str) -> bool {
        let is_in_a_list =
            bullet(self.opening).is_some_and(|it| !b"#*".contains(&it[0]) || it == b"* ");
        let follows_a_gap = self.body.last().is_some_and(|last| last.trim().is_empty());
        let is_outdented = !line.trim().is_empty() && indent(line) <= indent(self.opening);
        is_row(self.opening)
            || is_outdented && (line.starts_with('#') || is_in_a_list && follows_a_gap)
    }
}

/// What holds for the whole of a list.
struct Layout {
    is_headed: bool,
    /// The least indent of any finding.
    margin: usize,
    /// Whether some line is surely a finding, and is more than a paragraph with a grade in words.
    has_firm_finding: bool,
}

impl Layout {
    /// `None` if no line could open a finding.
    fn of(lines: &[&str], is_headed: bool) -> Option<Self> {
        let mut layout = Self { is_headed, margin: 0, has_firm_finding: false };
        let opens_a_finding = |&(index, line): &(usize, &&str)| {
            tag(line).is_some()
                || group_grade(line)
                    .or_else(|| grade_in_fields(line, &lines[index + 1..]))
                    .is_some()
                || layout.is_ungraded_finding(line)
        };
        let openings = lines.iter().enumerate().filter(opens_a_finding);
        layout.margin = openings.map(|(_, line)| indent(line)).min()?;
        let is_firm = |line: &&str| {
            !layout.is_body(line)
                && !is_row(line)
                && tag(line).is_some_and(|tag| tag.is_firm && !is_worded_paragraph(line, tag.grade))
        };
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
        let is_body = self.has_firm_finding && !tag.is_firm && is_worded_paragraph(line, tag.grade);
        (!is_body).then_some(tag.grade)
    }
}

fn is_worded_paragraph(line: &str, grade: Grade) -> bool {
    let is_listed = bullet(line).is_some_and(|it| it != b"**") || is_row(line);
    !is_listed && matches!(grade, Grade::Word(_))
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
    entries: Vec<Entry<'a>>,
    /// Each finding's line, with the next one where that tells it from another of the same title.
    seen: HashSet<(&'a str, Option<&'a str>)>,
    block: SinceHeading<'a>,
    /// The last heading that is not a finding.
    heading: &'a str,
}

impl<'a> ListReader<'a> {
    fn read_line(&mut self, line: &'a str, following: &[&'a str]) {
        let next = following.first().copied().unwrap_or_default();
        if stated_grade(line).is_some() {
            self.note_stated_grade();
        }
        if self.layout.is_body(line) {
            self.continue_body(line);
            if tag(line).is_some() {
                self.list.prose.push(line);
            }
            return;
        }
        if is_heading(line) && says_none(next) {
            self.close_body();
            self.block = SinceHeading::default();
            return;
        }
        // The items of a group may be headings themselves.
        if is_heading(line) && self.block.inherited_grade(line).is_none() {
            self.block = SinceHeading::default();
        }
        let group = graded_topic(line, following).or_else(|| Some((group_grade(line)?, next)));
        if let Some((grade, first_line)) = group {
            self.close_body();
            self.heading = line;
            self.open_group(grade, first_line);
            return;
        }
        match self.grade_of(line, following) {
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
    fn grade_of(&self, line: &str, following: &[&str]) -> Option<Grade> {
        let ungraded = || self.layout.is_ungraded_finding(line).then_some(Grade::UNRATED);
        let own_grade = self.layout.own_grade(line).or_else(|| grade_in_fields(line, following));
        own_grade.or_else(|| self.block.inherited_grade(line)).or_else(ungraded)
    }

    /// A finding states its grade once, so any other such line is of one that was missed.
    fn note_stated_grade(&mut self) {
        match self.entries.last_mut() {
            Some(entry) if entry.is_open && !entry.has_stated_grade => {
                entry.has_stated_grade = true
            }
            _ => self.list.doubt = Some(UNCOUNTED),
        }
    }

    fn continue_body(&mut self, line: &'a str) {
        match self.entries.last_mut() {
            Some(entry) if entry.is_open && !entry.is_ended_by(line) => entry.body.push(line),
            _ => self.close_body(),
        }
    }

    fn close_body(&mut self) {
        if let Some(entry) = self.entries.last_mut() {
            entry.is_open = false;
        }
    }

    fn finish(self) -> FindingList<'a> {
        let told = self.entries.iter().map(|entry| {
            let comment = comment::of_lines(entry.opening, &entry.body);
            (entry.form, Finding::posted(comment, Some(entry.grade), None))
        });
        let distinct = recap::without_repeats(told.collect());
        let doubt =
            distinct.is_guess.then_some("its summary may repeat its findings, or add to them");
        FindingList { findings: distinct.findings, doubt: self.list.doubt.or(doubt), ..self.list }
    }

    fn count(&mut self, grade: Grade, line: &'a str, next: &'a str) {
        self.close_body();
        if !self.is_repeat(line, next) {
            self.entries.push(Entry {
                grade,
                form: Form::of(line, self.heading),
                opening: line,
                body: Vec::new(),
                is_open: true,
                has_stated_grade: false,
            });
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
        self.continue_body(line);
        if is_heading(line) {
            self.heading = line;
        }
        self.list.prose.push(line);
        let has_marker = || pattern!(r"(?i)\[p[\d?]+\]|^\W*p\d [a-z]").is_match(line.as_bytes());
        let is_numbered = bullet(line) == Some(b"1");
        if has_location(line) || has_marker() || is_numbered {
            self.block.bullets_passed_over.extend(bullet(line));
        }
    }
}
