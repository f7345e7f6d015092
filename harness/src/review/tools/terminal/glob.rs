//! Wildcards as a shell, `find` and `grep` read them.

use globset::GlobBuilder;
use itertools::Itertools;
use regex::bytes::{Regex, RegexBuilder};

use super::refusal::Refusal;

/// A pattern in which `*` also matches a slash, and braces are plain text.
pub(super) struct Glob(Regex);

impl Glob {
    pub(super) fn new(pattern: &str) -> Result<Self, Refusal> {
        Self::build(pattern, false)
    }

    pub(super) fn ignoring_case(pattern: &str) -> Result<Self, Refusal> {
        Self::build(pattern, true)
    }

    pub(super) fn matches(&self, text: &str) -> bool {
        self.0.is_match(text.as_bytes())
    }

    fn build(pattern: &str, ignores_case: bool) -> Result<Self, Refusal> {
        if pattern.contains("[[:") {
            return Err(Refusal::value(pattern, "a range such as [a-z], or quote the regex"));
        }
        // globset gives `**` and braces meanings that these programs do not.
        let pattern: String = pattern.chars().dedup_by(|a, b| (*a, *b) == ('*', '*')).collect();
        let pattern = pattern.replace('{', "\\{").replace('}', "\\}");
        let glob = GlobBuilder::new(&pattern)
            .case_insensitive(ignores_case)
            .backslash_escape(true)
            .allow_unclosed_class(true)
            .build()
            .map_err(Refusal::pattern)?;
        let regex = RegexBuilder::new(glob.regex()).dot_matches_new_line(true).build();
        regex.map(Self).map_err(Refusal::pattern)
    }
}
