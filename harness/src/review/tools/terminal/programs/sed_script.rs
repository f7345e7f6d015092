//! Reads the part of `sed`'s language that picks lines.

use regex::bytes::{Regex, RegexBuilder};

use crate::review::tools::terminal::{
    posix_regex::{self, Syntax},
    refusal::Refusal,
    regex_cost::LARGEST_REGEX,
};

pub(super) const UNSUPPORTED: Refusal = Refusal::Usage(
    "sed works only as `sed -n` with the commands p, = and q, separated by `;`. Each may have an \
     address (12, $, /regex/), a range (10,20 or /regex/,+5 or /start/,/end/) and `!`.",
);

const MOST_COMMANDS: usize = 50;

pub(super) enum Address {
    Line(usize),
    LastLine,
    Matching(Regex),
    /// This many lines after the start of the range.
    Following(usize),
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    Print,
    PrintNumber,
    Quit,
}

pub(super) struct Command {
    pub(super) start: Option<Address>,
    pub(super) end: Option<Address>,
    pub(super) is_negated: bool,
    pub(super) action: Action,
}

impl Command {
    pub(super) fn patterns(&self) -> impl Iterator<Item = &str> {
        self.start.iter().chain(&self.end).filter_map(|address| match address {
            Address::Matching(regex) => Some(regex.as_str()),
            _ => None,
        })
    }
}

pub(super) fn read(script: &str, syntax: Syntax) -> Result<Vec<Command>, Refusal> {
    let mut reader = Reader { rest: script, syntax };
    let mut commands = Vec::new();
    while !reader.is_at_end() {
        if !reader.skip(';') {
            commands.push(reader.command()?);
        }
        if commands.len() > MOST_COMMANDS {
            return Err(Refusal::TooMany(MOST_COMMANDS, "sed commands"));
        }
    }
    Ok(commands)
}

struct Reader<'a> {
    rest: &'a str,
    syntax: Syntax,
}

impl Reader<'_> {
    fn command(&mut self) -> Result<Command, Refusal> {
        let start = self.address()?;
        if matches!(start, Some(Address::Line(0))) {
            return Err(Refusal::Usage("sed counts lines from 1."));
        }
        let end = if start.is_some() && self.skip(',') { Some(self.range_end()?) } else { None };
        let is_negated = self.skip('!');
        let actions = [('p', Action::Print), ('=', Action::PrintNumber), ('q', Action::Quit)];
        let action = actions.into_iter().find(|&(letter, _)| self.skip(letter));
        let (_, action) = action.ok_or(UNSUPPORTED)?;
        if !self.skip(';') && !self.is_at_end() {
            return Err(UNSUPPORTED);
        }
        Ok(Command { start, end, is_negated, action })
    }

    fn range_end(&mut self) -> Result<Address, Refusal> {
        let end =
            if self.skip('+') { self.number().map(Address::Following) } else { self.address()? };
        end.ok_or(UNSUPPORTED)
    }

    fn address(&mut self) -> Result<Option<Address>, Refusal> {
        if self.skip('$') {
            Ok(Some(Address::LastLine))
        } else if self.skip('/') {
            Ok(Some(Address::Matching(self.regex()?)))
        } else {
            Ok(self.number().map(Address::Line))
        }
    }

    fn number(&mut self) -> Option<usize> {
        let digits = self.rest.bytes().take_while(u8::is_ascii_digit).count();
        let number = self.rest[..digits].parse().ok()?;
        self.rest = &self.rest[digits..];
        Some(number)
    }

    fn regex(&mut self) -> Result<Regex, Refusal> {
        let mut pattern = String::new();
        let mut chars = self.rest.chars();
        loop {
            match chars.next().ok_or(UNSUPPORTED)? {
                // An empty regex would stand for the previous one.
                '/' if pattern.is_empty() => return Err(UNSUPPORTED),
                '/' => break,
                '\\' => match chars.next().ok_or(UNSUPPORTED)? {
                    '/' => pattern.push('/'),
                    't' => pattern.push('\t'),
                    other => pattern.extend(['\\', other]),
                },
                other => pattern.push(other),
            }
        }
        self.rest = chars.as_str();
        RegexBuilder::new(&posix_regex::translate(&pattern, self.syntax)?)
            .case_insensitive(self.skip('I'))
            .unicode(false)
            .size_limit(LARGEST_REGEX)
            .build()
            .map_err(Refusal::pattern)
    }

    /// Passes over any spaces, and then over `wanted` if that is next.
    fn skip(&mut self, wanted: char) -> bool {
        self.rest = self.rest.trim_start();
        let after = self.rest.strip_prefix(wanted);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn is_at_end(&self) -> bool {
        self.rest.trim_start().is_empty()
    }
}
