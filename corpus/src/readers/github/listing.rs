//! The findings that are written out in a review's body or an issue comment.

use retrial_harness::finding::{Grade, SeverityWord};

use super::{
    markers::{self, OTHER_SECTION, SECTION, SUBSECTION, UNPOSTED_SECTION},
    markup,
};
use crate::pattern::{group, pattern};

/// Limits the memory that a heading's count can claim.
const MOST_IN_SECTION: usize = 999;

#[derive(Default)]
pub(super) struct Listing {
    pub(super) items: Vec<Item>,
    /// The grades of findings that a heading counts, and that could not be made out under it.
    pub(super) only_counted: Vec<Grade>,
    /// How many findings were meant to be inline comments, and could not be posted as such.
    pub(super) unposted: usize,
    /// Whether a finding was picked out of free prose, which may hold others.
    pub(super) may_be_short: bool,
}

#[derive(Default)]
pub(super) struct Item {
    pub(super) text: String,
    pub(super) grade: Option<Grade>,
    pub(super) path: Option<String>,
    pub(super) line: Option<u64>,
    /// The inline comment that it repeats.
    pub(super) link: Option<u64>,
}

/// A list under a heading.
struct Section {
    holds_findings: bool,
    /// How many of the findings that its heading counts are still to come.
    awaited: usize,
    grade: Option<Grade>,
    folds: usize,
}

/// The finding that the next line belongs to.
struct OpenItem {
    item: Item,
    folds: usize,
    lines: usize,
    section_grade: Option<Grade>,
}

#[derive(Default)]
struct Parser<'a> {
    account: &'a str,
    listing: Listing,
    section: Option<Section>,
    open: Option<OpenItem>,
    /// The file that the findings below are in.
    path: Option<&'a str>,
    /// Codex puts a link to a finding's place on the line above it.
    link_above: Option<&'a str>,
    folds: usize,
    is_code: bool,
}

pub(super) fn read(body: &str, account: &str) -> Listing {
    let mut parser = Parser { account, ..Parser::default() };
    for line in body.lines() {
        parser.line(unquoted(line));
    }
    parser.close_section();
    parser.listing
}

/// CodeRabbit puts whole sections in a quotation.
fn unquoted(line: &str) -> &str {
    line.strip_prefix('>').map_or(line, |rest| rest.trim_start_matches(['>', ' ']))
}

impl<'a> Parser<'a> {
    fn line(&mut self, line: &'a str) {
        self.is_code ^= markup::is_fence(line);
        if self.is_code || line.trim().is_empty() {
            self.link_above = None;
            return self.append(line);
        }
        // A finding may begin on the line that opens its fold, and end there too.
        self.folds += line.matches("<details").count();
        if !self.read_heading(line) {
            let text = self.start_item(line).unwrap_or(line);
            self.append(text);
        }
        self.folds = self.folds.saturating_sub(line.matches("</details>").count());
        if self.section.as_ref().is_some_and(|section| self.folds < section.folds) {
            self.close_section();
        } else if self.open.as_ref().is_some_and(|open| self.folds < open.folds) {
            self.close_item();
        }
        self.link_above = line.starts_with("https://").then_some(line);
    }

    /// Whether `line` heads a section, or the findings of one file.
    fn read_heading(&mut self, line: &'a str) -> bool {
        let opens_list = || pattern!(r"(?i)found \d+ (?:\w+ ){0,2}(?:issue|bug)s?\W*$");
        if line.contains("ound ") && opens_list().is_match(line.as_bytes()) {
            self.open_section(true, 0, None);
        } else if !line.contains('(') && !line.contains("<summary>") {
            return false;
        } else if let Some(count) = SECTION.count(line) {
            self.open_section(true, count, section_grade(line));
        } else if let Some(count) = UNPOSTED_SECTION.count(line) {
            self.listing.unposted += count.min(MOST_IN_SECTION);
            self.open_section(true, count, None);
        } else if let Some(count) = SUBSECTION.count(line) {
            if self.section.as_ref().is_none_or(|outer| outer.awaited < count) {
                self.open_section(true, count, None);
            }
        } else if OTHER_SECTION.is_in(line) {
            self.open_section(false, 0, None);
        } else if let Some(path) = file_heading(line).filter(|_| self.section.is_some()) {
            self.close_item();
            self.path = Some(path);
        } else {
            return false;
        }
        true
    }

    fn open_section(&mut self, holds_findings: bool, count: usize, grade: Option<Grade>) {
        self.close_section();
        let awaited = count.min(MOST_IN_SECTION);
        self.section = Some(Section { holds_findings, awaited, grade, folds: self.folds });
    }

    fn close_section(&mut self) {
        self.close_item();
        self.path = None;
        if let Some(Section { awaited, grade, .. }) = self.section.take() {
            let grades = std::iter::repeat_n(grade.unwrap_or(Grade::UNRATED), awaited);
            self.listing.only_counted.extend(grades);
        }
    }

    /// If `line` begins a finding, opens that, and gives the line without its number or place.
    fn start_item(&mut self, line: &'a str) -> Option<&'a str> {
        if self.section.as_ref().is_some_and(|section| !section.holds_findings) {
            return None;
        }
        let unlisted = without_list_marker(line);
        let marked = markers::marked_grade(line);
        let grade = marked.or_else(|| markers::symbol_grade(unlisted, self.account));
        let is_inside_item = self.open.as_ref().is_some_and(|open| self.folds > open.folds);
        let in_section = self.section.is_some() && !is_inside_item;
        let mut item = Item { grade, ..Item::default() };
        let mut text = unlisted;
        if in_section && let Some((path, number, rest)) = opening_place(line) {
            item.path = path.or(self.path).map(str::to_owned);
            item.line = Some(number);
            text = rest;
        } else if in_section && self.is_next_in_list(line) || is_bug_heading(line) {
            // Its place, if it has one, is further down.
        } else if grade.is_none() {
            return None;
        } else if let Some(open) = &mut self.open
            && open.item.grade.is_none()
            && open.lines <= 2
            && unlisted == line
        {
            open.item.grade = grade;
            return None;
        } else {
            self.listing.may_be_short |= marked.is_none() && self.section.is_none();
            if let Some((path, number)) = self.link_above.and_then(place_in) {
                item.path = Some(path.to_owned());
                item.line = Some(number);
            }
        }
        self.open_item(item);
        Some(text)
    }

    /// Numbered steps within a finding that opens with its place are not further findings.
    fn is_next_in_list(&self, line: &str) -> bool {
        let is_placed = self.open.as_ref().is_some_and(|open| open.item.line.is_some());
        !is_placed && after_number(line).is_some()
    }

    fn open_item(&mut self, item: Item) {
        self.close_item();
        let section_grade = self.section.as_ref().and_then(|section| section.grade);
        self.open = Some(OpenItem { item, folds: self.folds, lines: 0, section_grade });
        if let Some(section) = &mut self.section {
            section.awaited = section.awaited.saturating_sub(1);
        }
    }

    fn append(&mut self, line: &str) {
        if let Some(open) = &mut self.open {
            open.lines += usize::from(!line.trim().is_empty());
            open.item.text.extend([line, "\n"]);
        }
    }

    fn close_item(&mut self) {
        let Some(OpenItem { mut item, section_grade, .. }) = self.open.take() else { return };
        item.grade = item.grade.or(section_grade);
        item.link = item.text.lines().next().and_then(linked_comment);
        if item.path.is_none()
            && let Some((path, number)) = place_in(&item.text)
        {
            item.path = Some(path.to_owned());
            item.line = Some(number);
        }
        item.text = item.text.trim().to_owned();
        self.listing.items.push(item);
    }
}

fn section_grade(heading: &str) -> Option<Grade> {
    let graded = pattern!(r"(?:(?<word>Critical|Major|Minor)|Nitpick) comments");
    let found = graded.captures(heading.as_bytes())?;
    group(&found, "word").map_or(Some(Grade::Word(SeverityWord::Nit)), Grade::parse)
}

fn file_heading(line: &str) -> Option<&str> {
    let heading = pattern!(r"<summary>(?<path>[^<>]+?)(?:-\d+-\d+)? \(\d+\)</summary><blockquote>");
    group(&heading.captures(line.as_bytes())?, "path")
}

fn is_bug_heading(line: &str) -> bool {
    line.contains("Bug: ") && pattern!(r"(?:<h\d>|^#+ )Bug: ").is_match(line.as_bytes())
}

fn without_list_marker(line: &str) -> &str {
    let after_bullet = || line.strip_prefix("- ").or(line.strip_prefix("* "));
    after_number(line).or_else(after_bullet).unwrap_or(line)
}

/// The words after the number that opens `line`, which may be a heading or bold.
fn after_number(line: &str) -> Option<&str> {
    let number = pattern!(r"^(?:#+ |\*\*)?(?:Issue )?\d+[.):] ").find(line.as_bytes())?;
    line.get(number.end()..)
}

/// The path and line that open a finding, and the words after them.
fn opening_place(line: &str) -> Option<(Option<&str>, u64, &str)> {
    let place = pattern!(
        r"^(?:\*\*(?<path>[^*]+):(?<line>\d+)(?:-\d+)?\*\*\s*$|",
        r"(?:Line range hint )?`(?<first>\d+)(?:-\d+)?`: ?)",
    );
    let found = place.captures(line.as_bytes())?;
    let number = group(&found, "line").or(group(&found, "first"))?.parse().ok()?;
    Some((group(&found, "path"), number, line.get(found.get_match().end()..)?))
}

/// The first path and line that `text` names or links to.
fn place_in(text: &str) -> Option<(&str, u64)> {
    let place = pattern!(
        r"/blob/[0-9a-f]{7,40}/(?<linked>[^\s#?)]+)(?:\?plain=1)?#L(?<anchor>\d+)|",
        r"`(?<path>[^`\s:]*[./][^`\s:]*)(?::|`, line )(?<line>\d+)",
    );
    let found = place.captures(text.as_bytes())?;
    let path = group(&found, "linked").or(group(&found, "path"))?;
    Some((path, group(&found, "anchor").or(group(&found, "line"))?.parse().ok()?))
}

fn linked_comment(line: &str) -> Option<u64> {
    let (_, rest) = line.split_once("#discussion_r")?;
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
