//! The lines that a unified diff adds and removes.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{finding::Side, text::trim};

/// The changed lines of one file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileLines {
    /// Removed lines, by their old numbers.
    pub left: BTreeSet<u64>,
    /// Added lines, by their new numbers.
    pub right: BTreeSet<u64>,
}

impl FileLines {
    pub fn on(&self, side: Side) -> &BTreeSet<u64> {
        match side {
            Side::Left => &self.left,
            Side::Right => &self.right,
        }
    }

    /// Adds another set of lines for the same file.
    pub fn unite(&mut self, other: Self) {
        self.left.extend(other.left);
        self.right.extend(other.right);
    }
}

/// One file's part of a diff. A path is `None` where the file does not exist.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileDiff {
    pub old_path: Option<String>,
    pub new_path: Option<String>,
    pub lines: FileLines,
}

/// Changed lines by path. Both sides are filed under the new path, or the old if there is none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ChangedLines(BTreeMap<String, FileLines>);

impl From<BTreeMap<String, FileLines>> for ChangedLines {
    fn from(by_path: BTreeMap<String, FileLines>) -> Self {
        Self(by_path)
    }
}

impl From<ChangedLines> for BTreeMap<String, FileLines> {
    fn from(changed: ChangedLines) -> Self {
        changed.0
    }
}

impl ChangedLines {
    pub fn from_diff(diff: &str) -> Self {
        let mut changed = Self::default();
        for file in files(diff) {
            if let Some(path) = file.new_path.or(file.old_path) {
                changed.0.entry(path).or_default().unite(file.lines);
            }
        }
        changed
    }

    /// Adds one file's hunks, which come without file headers as GitHub lists them.
    pub fn add_patch(&mut self, path: &str, patch: &str) {
        for file in files(patch) {
            self.0.entry(path.into()).or_default().unite(file.lines);
        }
    }

    /// Whether the diff adds or removes this line.
    pub fn contains(&self, path: &str, side: Side, line: u64) -> bool {
        self.0.get(path).is_some_and(|lines| lines.on(side).contains(&line))
    }
}

/// The files of a diff that have a `+++` header or a hunk.
pub fn files(diff: &str) -> Vec<FileDiff> {
    let mut files: Vec<FileDiff> = Vec::new();
    let mut old_path = None;
    let mut cursor = HunkCursor::default();
    for line in diff.split('\n') {
        if line.starts_with("diff --git ") {
            old_path = None;
            cursor = HunkCursor::default();
            continue;
        }
        match cursor.read(line) {
            PatchLine::Header if files.is_empty() => files.push(FileDiff::default()),
            PatchLine::Added(number) => files.last_mut().into_iter().for_each(|file| {
                file.lines.right.insert(number);
            }),
            PatchLine::Removed(number) => files.last_mut().into_iter().for_each(|file| {
                file.lines.left.insert(number);
            }),
            PatchLine::Outside => {
                if let Some(header) = line.strip_prefix("--- ") {
                    old_path = header_path(header, "a/");
                } else if let Some(header) = line.strip_prefix("+++ ") {
                    let old_path = old_path.take();
                    let new_path = header_path(header, "b/");
                    files.push(FileDiff { old_path, new_path, lines: FileLines::default() });
                }
            }
            PatchLine::Header | PatchLine::Context { .. } | PatchLine::Remark => {}
        }
    }
    files
}

/// What one line of a patch is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PatchLine {
    /// `@@ ... @@`.
    Header,
    /// An added line, with its new number.
    Added(u64),
    /// A removed line, with its old number.
    Removed(u64),
    Context {
        /// Its number before the change.
        old: u64,
        /// Its number after it.
        new: u64,
    },
    /// Something else inside a hunk, such as `\ No newline at end of file`.
    Remark,
    /// A line that belongs to no hunk.
    Outside,
}

/// The lines of `patch` that lead up to a changed `line`, and that line, as a forge shows them
/// above a comment.
pub fn lines_up_to(patch: &str, side: Side, line: u64) -> Option<String> {
    let wanted = if side == Side::Left { PatchLine::Removed(line) } else { PatchLine::Added(line) };
    let mut cursor = HunkCursor::default();
    let end = patch.lines().position(|text| cursor.read(text) == wanted)?;
    Some(end_of_hunk(&patch.lines().take(end + 1).collect::<Vec<_>>().join("\n")).to_owned())
}

/// The last few lines of a hunk that stops at a commented line. It may begin a whole file earlier.
pub fn end_of_hunk(hunk: &str) -> &str {
    const LINES: usize = 12;
    let start = hunk.rmatch_indices('\n').nth(LINES - 1).map_or(0, |(at, _)| at + 1);
    &hunk[start..]
}

/// Numbers the lines of a patch. A hunk ends when it has as many lines as its header says.
#[derive(Clone, Copy, Debug, Default)]
pub struct HunkCursor {
    old: Span,
    new: Span,
}

impl HunkCursor {
    /// Classifies the next line.
    pub fn read(&mut self, line: &str) -> PatchLine {
        if let Some(opened) = Self::open(line) {
            *self = opened;
            return PatchLine::Header;
        }
        if self.old.remaining == 0 && self.new.remaining == 0 {
            return PatchLine::Outside;
        }
        match line.as_bytes() {
            [b'+', ..] => PatchLine::Added(self.new.advance()),
            [b'-', ..] => PatchLine::Removed(self.old.advance()),
            // Editors and mailers strip the space from an empty context line.
            [b' ', ..] | [] | [b'\r'] => {
                PatchLine::Context { old: self.old.advance(), new: self.new.advance() }
            }
            _ => PatchLine::Remark,
        }
    }

    fn open(line: &str) -> Option<Self> {
        let (spans, _) = line.strip_prefix("@@ -")?.split_once(" @@")?;
        let (old, new) = spans.split_once(" +")?;
        Some(Self { old: Span::parse(old)?, new: Span::parse(new)? })
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Span {
    next: u64,
    remaining: u64,
}

impl Span {
    fn parse(text: &str) -> Option<Self> {
        let (start, length) = text.split_once(',').unwrap_or((text, "1"));
        Some(Self { next: start.parse().ok()?, remaining: length.parse().ok()? })
    }

    fn advance(&mut self) -> u64 {
        let line = self.next;
        self.next = line.saturating_add(1);
        self.remaining = self.remaining.saturating_sub(1);
        line
    }
}

fn header_path(header: &str, prefix: &str) -> Option<String> {
    // A tab ends the path: git adds one after a name with spaces, and diff puts a date there.
    let path = unquote(trim(header.split('\t').next().unwrap_or(header)));
    (path != "/dev/null").then(|| path.strip_prefix(prefix).unwrap_or(&path).to_owned())
}

/// Undoes git's C-style quoting of a path.
pub fn unquote(path: &str) -> String {
    let Some(quoted) = path.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
        return path.to_owned();
    };
    let mut rest = quoted.as_bytes();
    let mut bytes = Vec::new();
    loop {
        let (byte, tail) = match rest {
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', tail @ ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), tail)
            }
            // The C escapes for the bytes 7 to 13, in order.
            [b'\\', escaped, tail @ ..] => match b"abtnvfr".iter().position(|c| c == escaped) {
                Some(offset) => (7 + offset as u8, tail),
                None => (*escaped, tail),
            },
            [byte, tail @ ..] => (*byte, tail),
        };
        bytes.push(byte);
        rest = tail;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn octal_escapes_and_escaped_backslashes_are_decoded() {
        assert_eq!(unquote(r#""\303\274.ts""#), "ü.ts");
        assert_eq!(unquote(r#""a\\tb\tc""#), "a\\tb\tc");
    }

    #[test]
    fn hunk_lengths_separate_files_without_git_headers() {
        let diff =
            "--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n\n-a\n+b\n--- a/y\n+++ b/y\n@@ -0,0 +1 @@\n+c\n";
        let expected = serde_json::json!({
            "x": {"left": [2], "right": [2]},
            "y": {"left": [], "right": [1]},
        });
        assert_eq!(serde_json::to_value(ChangedLines::from_diff(diff)).unwrap(), expected);
    }
}
