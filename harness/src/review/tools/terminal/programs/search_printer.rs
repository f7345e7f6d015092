//! Prints and counts the lines that a search finds. ripgrep's own printer would read the clock.

use std::io;

use grep_matcher::Matcher;
use grep_regex::RegexMatcher;
use grep_searcher::{Searcher, Sink, SinkContext, SinkMatch};

use super::search_options::{Program, Report, SearchSettings};
use crate::review::tools::terminal::output::{Output, lines, without_newline};

/// How far the search of one file, or of the pipe, has come.
#[derive(Default)]
pub(super) struct Input {
    pub(super) name: String,
    pub(super) lines_searched: usize,
    pub(super) matching_lines: usize,
    pub(super) matches: usize,
    pub(super) last_printed_line: Option<usize>,
}

pub(super) struct Printer<'a> {
    pub(super) program: Program,
    pub(super) settings: &'a SearchSettings,
    pub(super) matcher: &'a RegexMatcher,
    pub(super) input: &'a mut Input,
    pub(super) output: &'a mut Output,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Match,
    Context,
}

impl Printer<'_> {
    fn matches_in<'t>(&self, line: &'t [u8]) -> Vec<&'t [u8]> {
        let line = without_newline(line);
        let mut matches = Vec::new();
        // This matcher's error type has no values.
        let _ = self.matcher.find_iter(line, |found| {
            if !found.is_empty() || self.program == Program::Rg {
                matches.push(&line[found]);
            }
            true
        });
        matches
    }

    fn print(&mut self, number: usize, text: &[u8], role: Role) {
        let settings = self.settings;
        if settings.report != Report::Lines || settings.is_quiet {
            return;
        }
        let number = self.input.lines_searched + number;
        let is_after_gap = self.input.last_printed_line.is_none_or(|last| number > last + 1);
        if is_after_gap && self.separates_groups() && self.output.bytes_written() > 0 {
            self.output.write_line("--");
        }
        self.input.last_printed_line = Some(number);

        let (separator, omission) = match role {
            Role::Match => (":", "[Omitted long matching line]"),
            Role::Context => ("-", "[Omitted long context line]"),
        };
        if settings.shows_paths == Some(true) {
            self.output.write(&self.input.name);
            self.output.write(separator);
        }
        if settings.shows_line_numbers {
            self.output.write(format!("{number}{separator}"));
        }
        let is_long = settings.longest_line.is_some_and(|longest| text.len() > longest);
        self.output.write_line(if is_long { omission.as_bytes() } else { without_newline(text) });
    }

    fn separates_groups(&self) -> bool {
        let SearchSettings { before, after, around, .. } = self.settings;
        match self.program {
            Program::Rg => self.settings.has_context(),
            Program::Grep => before.or(*after).or(*around).is_some(),
        }
    }
}

impl Sink for Printer<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch) -> io::Result<bool> {
        let settings = self.settings;
        let first = found.line_number().unwrap_or(1) as usize;
        for (number, line) in (first..).zip(lines(found.bytes())) {
            let is_surplus =
                settings.most_matches.is_some_and(|most| self.input.matching_lines >= most);
            if is_surplus && self.program == Program::Grep {
                self.print(number, line, Role::Context);
                continue;
            }
            self.input.matching_lines += 1;
            if settings.report == Report::MatchCount {
                self.input.matches += self.matches_in(line).len();
            } else if settings.only_matching {
                self.matches_in(line).iter().for_each(|text| self.print(number, text, Role::Match));
            } else {
                self.print(number, line, Role::Match);
            }
        }
        let needs_only_one =
            matches!(settings.report, Report::FilesWithMatch | Report::FilesWithoutMatch);
        Ok(!needs_only_one && !self.output.is_full())
    }

    fn context(&mut self, _: &Searcher, context: &SinkContext) -> io::Result<bool> {
        self.print(context.line_number().unwrap_or(1) as usize, context.bytes(), Role::Context);
        Ok(true)
    }
}
