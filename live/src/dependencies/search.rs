//! Finds a query in files, and keeps account of where a match may have been missed.

use itertools::Itertools;

use super::archive::is_safe_path;

const CONTEXT_LINES: usize = 3;
/// Images and fonts are not source. Every other file is searched, whatever its language.
const NOT_SOURCE: &[&str] =
    &[".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico", ".ttf", ".otf", ".eot", ".woff", ".woff2"];

pub(super) struct Search {
    lowercase_query: String,
    limit: usize,
    pub matches: Vec<Match>,
    /// Whether there is a match beyond the limit.
    pub has_more: bool,
    pub skipped: Vec<Skipped>,
}

pub(super) struct Match {
    pub path: String,
    pub line: usize,
    /// About how many characters of that line come before the query.
    pub column: usize,
    /// That line and those around it, each with its number.
    pub context: Vec<(usize, String)>,
}

/// A file that may hold a match which is not shown.
pub(super) struct Skipped {
    pub path: String,
    pub reason: SkipReason,
}

#[derive(Clone, Copy, strum::Display)]
pub(super) enum SkipReason {
    #[strum(serialize = "too large")]
    TooLarge,
    #[strum(serialize = "not UTF-8 text")]
    NotText,
    #[strum(serialize = "unsafe path")]
    UnsafePath,
}

impl Search {
    pub fn new(query: &str, limit: usize) -> Self {
        Self {
            lowercase_query: query.to_lowercase(),
            limit,
            matches: Vec::new(),
            has_more: false,
            skipped: Vec::new(),
        }
    }

    /// `bytes` is `None` for a file that is too large to read.
    pub fn visit(&mut self, path: &str, bytes: Option<&[u8]>) {
        let lowercase_path = path.to_lowercase();
        if NOT_SOURCE.iter().any(|ending| lowercase_path.ends_with(ending)) {
            return;
        }
        let Some(bytes) = bytes else { return self.skip(path, SkipReason::TooLarge) };
        let text = String::from_utf8_lossy(bytes);
        let is_utf8 = str::from_utf8(bytes).is_ok();
        let is_utf16 = bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff");
        let is_binary = !is_utf8 && bytes.contains(&0);
        // In other encodings, only ASCII is spelt as it is in UTF-8.
        if is_utf16 || (!is_utf8 && !is_binary && !self.lowercase_query.is_ascii()) {
            return self.skip(path, SkipReason::NotText);
        }
        if !text.to_lowercase().contains(&self.lowercase_query) {
            return;
        }
        if is_binary {
            self.skip(path, SkipReason::NotText);
        } else if !is_safe_path(path) {
            self.skip(path, SkipReason::UnsafePath);
        } else {
            self.add_matches(path, &text);
        }
    }

    fn add_matches(&mut self, path: &str, text: &str) {
        let lines = text.split('\n').collect_vec();
        for (index, line) in lines.iter().enumerate() {
            let lowercase = line.to_lowercase();
            let Some(start) = lowercase.find(&self.lowercase_query) else { continue };
            if self.matches.len() == self.limit {
                self.has_more = true;
                return;
            }
            let around =
                index.saturating_sub(CONTEXT_LINES)..lines.len().min(index + CONTEXT_LINES + 1);
            self.matches.push(Match {
                path: path.into(),
                line: index + 1,
                column: lowercase[..start].chars().count(),
                context: around.map(|index| (index + 1, lines[index].into())).collect(),
            });
        }
    }

    fn skip(&mut self, path: &str, reason: SkipReason) {
        self.skipped.push(Skipped { path: path.into(), reason });
    }
}
