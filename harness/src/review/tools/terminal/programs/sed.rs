//! `sed -n`.

use std::mem::take;

use super::sed_script::{self, Action, Address, Command, UNSUPPORTED};
use crate::review::tools::terminal::{
    options::{
        self,
        Effect::{Flag, Text},
        Options,
    },
    output::{Output, lines, without_newline},
    posix_regex::Syntax,
    refusal::Refusal,
    regex_cost,
    stage::{Filter, Shell, Stage},
};

const OPTIONS: &Options<Settings> = &[
    ("-n --quiet --silent", Flag(|s| s.is_quiet = true)),
    ("-e --expression", Text(|s, script| s.scripts.push(script))),
    ("-E -r --regexp-extended", Flag(|s| s.syntax = Syntax::Extended)),
];

#[derive(Default)]
struct Settings {
    is_quiet: bool,
    scripts: Vec<String>,
    syntax: Syntax,
}

#[derive(Default)]
struct Sed {
    rules: Vec<Rule>,
    wildcards: usize,
    line_number: usize,
    /// Only the next line shows that this one is not the last.
    waiting: Option<Vec<u8>>,
    /// A line that had no newline gets one only if more output follows.
    owes_newline: bool,
    has_quit: bool,
}

struct Rule {
    command: Command,
    /// The first line of its range, while that is open.
    open_since: Option<usize>,
}

struct Line<'a> {
    text: &'a [u8],
    number: usize,
    is_last: bool,
}

pub(super) fn plan(arguments: &[String], shell: &mut Shell) -> Result<Stage, Refusal> {
    let (mut settings, mut paths) = options::read(arguments, &[OPTIONS])?;
    if settings.scripts.is_empty() && !paths.is_empty() {
        settings.scripts.push(paths.remove(0));
    }
    if !settings.is_quiet || settings.scripts.is_empty() {
        return Err(UNSUPPORTED);
    }
    let commands = sed_script::read(&settings.scripts.join(";"), settings.syntax)?;
    let wildcards = regex_cost::wildcards(commands.iter().flat_map(Command::patterns))?;
    let rules = commands.into_iter().map(|command| Rule { command, open_since: None });
    Ok(Stage::new(
        shell.files(&paths)?,
        Sed { rules: rules.collect(), wildcards, ..Sed::default() },
    ))
}

impl Line<'_> {
    fn is_at(&self, address: &Address) -> bool {
        match address {
            Address::Line(number) => self.number == *number,
            Address::LastLine => self.is_last,
            Address::Matching(regex) => regex.is_match(self.text),
            Address::Following(_) => false,
        }
    }
}

impl Rule {
    fn selects(&mut self, line: &Line) -> bool {
        let Some(start) = &self.command.start else { return true };
        let Some(end) = &self.command.end else { return line.is_at(start) };
        let first = match self.open_since {
            Some(first) => first,
            None if line.is_at(start) => line.number,
            None => return false,
        };
        let ends_here = match end {
            Address::Line(last) => line.number >= *last,
            Address::Following(count) => line.number - first >= *count,
            _ => line.number > first && line.is_at(end),
        };
        self.open_since = (!ends_here).then_some(first);
        true
    }

    /// Whether it can select no line after `line_number`.
    fn is_spent(&self, line_number: usize) -> bool {
        let has_started =
            matches!(self.command.start, Some(Address::Line(first)) if first <= line_number);
        has_started && !self.command.is_negated && self.open_since.is_none()
    }
}

impl Sed {
    fn run_waiting_line(&mut self, is_last: bool, output: &mut Output) {
        let Some(text) = self.waiting.take().filter(|_| !self.has_quit) else { return };
        self.line_number += 1;
        let line = Line { text: without_newline(&text), number: self.line_number, is_last };
        for rule in &mut self.rules {
            if rule.selects(&line) == rule.command.is_negated {
                continue;
            }
            let printed = match rule.command.action {
                Action::Print => &text,
                Action::PrintNumber => &format!("{}\n", line.number).into_bytes(),
                Action::Quit => {
                    self.has_quit = true;
                    break;
                }
            };
            if take(&mut self.owes_newline) {
                output.write("\n");
            }
            output.write(printed);
            self.owes_newline = !printed.ends_with(b"\n");
        }
    }
}

impl Filter for Sed {
    fn read(&mut self, text: &[u8], output: &mut Output) {
        for line in lines(text) {
            self.run_waiting_line(false, output);
            self.waiting = Some(line.to_vec());
        }
    }

    fn finish(&mut self, output: &mut Output) {
        self.run_waiting_line(true, output);
    }

    fn is_done(&self) -> bool {
        self.has_quit || self.rules.iter().all(|rule| rule.is_spent(self.line_number))
    }

    fn wildcards(&self) -> usize {
        self.wildcards
    }

    fn exit_code(&self, failed_to_read: bool) -> u8 {
        if failed_to_read { 2 } else { 0 }
    }
}
