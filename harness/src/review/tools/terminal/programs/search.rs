//! The search that `rg` and `grep` share.

use std::mem::take;

use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{Searcher, SearcherBuilder};

use super::{
    search_options::{Case, Program, Report, SearchSettings},
    search_printer::{Input, Printer},
};
use crate::review::tools::terminal::{
    output::{Output, count_newlines},
    refusal::Refusal,
    regex_cost::{self, LARGEST_REGEX},
    stage::Filter,
};

const REGEX_CACHE_BYTES: usize = 16 << 20;
/// No input has more lines, and the searcher adds to the number that it is given.
const MOST_CONTEXT: usize = 1 << 24;

pub(super) struct Search {
    program: Program,
    settings: SearchSettings,
    matcher: RegexMatcher,
    wildcards: usize,
    searcher: Searcher,
    is_piped: bool,
    input: Input,
    /// The pipe so far, when a line cannot be searched without its neighbours.
    held: Vec<u8>,
    has_succeeded: bool,
}

impl Search {
    pub(super) fn new(
        program: Program,
        settings: SearchSettings,
        is_piped: bool,
    ) -> Result<Self, Refusal> {
        let picks_matches = settings.only_matching || settings.report == Report::MatchCount;
        if picks_matches && (settings.is_inverted || settings.has_context()) {
            return Err(Refusal::Usage("-o and --count-matches cannot go with -v, -A, -B or -C."));
        }
        if settings.is_multiline && (picks_matches || settings.report == Report::LineCount) {
            return Err(Refusal::Usage("-U cannot go with -o, -c or --count-matches."));
        }
        let matcher = RegexMatcherBuilder::new()
            .fixed_strings(settings.is_literal)
            .case_insensitive(settings.case == Case::Ignored)
            .case_smart(settings.case == Case::Smart)
            .word(settings.whole_words)
            .whole_line(settings.whole_lines)
            .unicode(program == Program::Rg)
            .multi_line(true)
            .line_terminator((!settings.is_multiline).then_some(b'\n'))
            .size_limit(LARGEST_REGEX)
            .dfa_size_limit(REGEX_CACHE_BYTES)
            .build_many(&settings.patterns)
            .map_err(Refusal::pattern)?;
        let regexes = if settings.is_literal { &[] } else { settings.patterns.as_slice() };
        let wildcards = regex_cost::wildcards(regexes.iter().map(String::as_str))?;
        let searcher = SearcherBuilder::new()
            .invert_match(settings.is_inverted)
            .multi_line(settings.is_multiline)
            .before_context(settings.lines_before().min(MOST_CONTEXT))
            .after_context(settings.lines_after().min(MOST_CONTEXT))
            .max_matches(settings.most_matches.map(|count| count as u64))
            .bom_sniffing(false)
            .build();
        Ok(Self {
            program,
            settings,
            matcher,
            wildcards,
            searcher,
            is_piped,
            input: Input::default(),
            held: Vec::new(),
            has_succeeded: false,
        })
    }

    fn needs_whole_input(&self) -> bool {
        let settings = &self.settings;
        settings.has_context() || settings.is_multiline || settings.most_matches.is_some()
    }

    fn search(&mut self, mut text: &[u8], output: &mut Output) {
        if self.program == Program::Rg && self.input.lines_searched == 0 {
            text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        }
        let Self { program, settings, matcher, input, .. } = self;
        let printer = Printer { program: *program, settings, matcher, input, output };
        // Text in memory has nothing to fail on, and the printer returns no error.
        let _ = self.searcher.search_slice(&*matcher, text, printer);
        if self.is_piped {
            self.input.lines_searched += count_newlines(text);
        }
    }

    fn summary(&self) -> Option<String> {
        let Input { name, matching_lines, matches, .. } = &self.input;
        let has_match = *matching_lines > 0;
        let count = match self.settings.report {
            Report::Lines => return None,
            Report::FilesWithMatch => return has_match.then(|| name.clone()),
            Report::FilesWithoutMatch => return (!has_match).then(|| name.clone()),
            Report::LineCount => matching_lines,
            Report::MatchCount => matches,
        };
        let is_shown = has_match || self.program == Program::Grep;
        is_shown.then(|| match self.settings.shows_paths {
            Some(true) => format!("{name}:{count}"),
            _ => count.to_string(),
        })
    }
}

impl Filter for Search {
    fn open(&mut self, name: &str, _: bool, _: &mut Output) {
        let name = if self.is_piped && self.program == Program::Rg { "<stdin>" } else { name };
        self.input = Input { name: name.to_owned(), ..Input::default() };
    }

    fn read(&mut self, text: &[u8], output: &mut Output) {
        if self.is_piped && self.needs_whole_input() {
            self.held.extend(text);
        } else {
            self.search(text, output);
        }
    }

    fn close(&mut self, output: &mut Output) {
        let held = take(&mut self.held);
        if !held.is_empty() {
            self.search(&held, output);
        }
        let seeks_absence =
            self.program == Program::Rg && self.settings.report == Report::FilesWithoutMatch;
        self.has_succeeded |= (self.input.matching_lines > 0) != seeks_absence;
        if let Some(summary) = self.summary().filter(|_| !self.settings.is_quiet) {
            output.write_line(summary);
        }
    }

    fn is_done(&self) -> bool {
        self.settings.is_quiet && self.has_succeeded
    }

    fn wildcards(&self) -> usize {
        self.wildcards
    }

    fn exit_code(&self, failed_to_read: bool) -> u8 {
        if failed_to_read && !self.is_done() { 2 } else { (!self.has_succeeded).into() }
    }
}
