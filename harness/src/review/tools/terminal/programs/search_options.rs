//! The settings of `rg` and `grep`, and the options that both spell the same way.

use crate::review::tools::terminal::{
    options::{
        Effect::{AlreadyOneOf, Flag, Number, Text},
        Options,
    },
    refusal::Refusal,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Program {
    Rg,
    Grep,
}

/// The settings of one of the two programs. `Own` is what the other does not have.
#[derive(Default)]
pub(super) struct Settings<Own> {
    pub(super) search: SearchSettings,
    pub(super) own: Own,
}

#[derive(Default)]
pub(super) struct SearchSettings {
    pub(super) patterns: Vec<String>,
    pub(super) is_literal: bool,
    pub(super) case: Case,
    pub(super) whole_words: bool,
    pub(super) whole_lines: bool,
    pub(super) is_inverted: bool,
    pub(super) is_multiline: bool,
    pub(super) report: Report,
    pub(super) is_quiet: bool,
    pub(super) only_matching: bool,
    pub(super) shows_line_numbers: bool,
    pub(super) shows_paths: Option<bool>,
    pub(super) most_matches: Option<usize>,
    pub(super) longest_line: Option<usize>,
    pub(super) before: Option<usize>,
    pub(super) after: Option<usize>,
    pub(super) around: Option<usize>,
    pub(super) hides_errors: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Case {
    #[default]
    Sensitive,
    Ignored,
    /// Ignored unless the pattern has a capital.
    Smart,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Report {
    #[default]
    Lines,
    LineCount,
    MatchCount,
    FilesWithMatch,
    FilesWithoutMatch,
}

pub(super) fn shared_options<Own>() -> Box<Options<Settings<Own>>> {
    Box::new([
        ("-e --regexp", Text(|s, pattern| s.search.patterns.push(pattern))),
        ("-F --fixed-strings", Flag(|s| s.search.is_literal = true)),
        ("-i --ignore-case", Flag(|s| s.search.case = Case::Ignored)),
        ("-w --word-regexp", Flag(|s| s.search.whole_words = true)),
        ("-x --line-regexp", Flag(|s| s.search.whole_lines = true)),
        ("-v --invert-match", Flag(|s| s.search.is_inverted = true)),
        ("-n --line-number", Flag(|s| s.search.shows_line_numbers = true)),
        ("-H --with-filename", Flag(|s| s.search.shows_paths = Some(true))),
        ("-o --only-matching", Flag(|s| s.search.only_matching = true)),
        ("-l --files-with-matches", Flag(|s| s.search.report = Report::FilesWithMatch)),
        ("-q --quiet", Flag(|s| s.search.is_quiet = true)),
        ("-m --max-count", Number(|s, count| s.search.most_matches = Some(count))),
        ("-A --after-context", Number(|s, lines| s.search.after = Some(lines))),
        ("-B --before-context", Number(|s, lines| s.search.before = Some(lines))),
        ("-C --context", Number(|s, lines| s.search.around = Some(lines))),
        ("--color --colour", AlreadyOneOf("never or auto")),
    ])
}

impl SearchSettings {
    /// Without `-e`, the first operand is the pattern.
    pub(super) fn take_pattern(&mut self, operands: &mut Vec<String>) -> Result<(), Refusal> {
        if self.patterns.is_empty() {
            if operands.is_empty() {
                return Err(Refusal::Usage("A search needs a pattern."));
            }
            self.patterns.push(operands.remove(0));
        }
        Ok(())
    }

    pub(super) fn lines_before(&self) -> usize {
        self.before.or(self.around).unwrap_or(0)
    }

    pub(super) fn lines_after(&self) -> usize {
        self.after.or(self.around).unwrap_or(0)
    }

    pub(super) fn has_context(&self) -> bool {
        self.lines_before() > 0 || self.lines_after() > 0
    }
}
