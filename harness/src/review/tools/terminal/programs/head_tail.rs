//! `head` and `tail`, which keep what lies before and after one point of their input.

use std::mem::take;

use crate::review::tools::terminal::{
    options::{
        self,
        Effect::{Flag, Text},
        Options,
    },
    output::{Output, lines},
    refusal::Refusal,
    stage::{Filter, Shell, Stage},
};

const OPTIONS: &Options<Settings> = &[
    ("-n --lines -NUM", Text(|s, count| s.count = Some((Unit::Lines, count)))),
    ("-c --bytes", Text(|s, count| s.count = Some((Unit::Bytes, count)))),
    ("-q --quiet --silent", Flag(|s| s.has_headers = Some(false))),
    ("-v --verbose", Flag(|s| s.has_headers = Some(true))),
];

#[derive(Default)]
struct Settings {
    count: Option<(Unit, String)>,
    has_headers: Option<bool>,
}

#[derive(Clone, Copy)]
enum Unit {
    Lines,
    Bytes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Keep {
    Before,
    After,
}

#[derive(Clone, Copy)]
enum Point {
    FromStart(usize),
    FromEnd(usize),
}

struct Part {
    keep: Keep,
    point: Point,
    unit: Unit,
    has_headers: bool,
    has_one_input: bool,
    is_first_input: bool,
    /// Lines or bytes of this input so far, up to a point that counts from the start.
    passed: usize,
    /// This input so far, for a point that counts from the end.
    held: Vec<u8>,
}

pub(super) fn plan_head(arguments: &[String], shell: &mut Shell) -> Result<Stage, Refusal> {
    plan(Keep::Before, arguments, shell)
}

pub(super) fn plan_tail(arguments: &[String], shell: &mut Shell) -> Result<Stage, Refusal> {
    plan(Keep::After, arguments, shell)
}

fn plan(keep: Keep, arguments: &[String], shell: &mut Shell) -> Result<Stage, Refusal> {
    let (settings, paths) = options::read(arguments, &[OPTIONS])?;
    let (unit, count) = settings.count.unwrap_or((Unit::Lines, "10".into()));
    let amount = options::number(count.strip_prefix('-').unwrap_or(&count))?;
    let point = match keep {
        Keep::Before if count.starts_with('-') => Point::FromEnd(amount),
        Keep::Before => Point::FromStart(amount),
        Keep::After if count.starts_with('+') => Point::FromStart(amount.saturating_sub(1)),
        Keep::After => Point::FromEnd(amount),
    };
    let part = Part {
        keep,
        point,
        unit,
        has_headers: settings.has_headers.unwrap_or(paths.len() > 1),
        has_one_input: paths.len() <= 1,
        is_first_input: true,
        passed: 0,
        held: Vec::new(),
    };
    Ok(Stage::new(shell.files(&paths)?, part))
}

impl Part {
    fn write(&self, text: &[u8], point: usize, output: &mut Output) {
        let (before, after) = text.split_at(point);
        output.write(if self.keep == Keep::Before { before } else { after });
    }
}

impl Filter for Part {
    fn open(&mut self, name: &str, _: bool, output: &mut Output) {
        if self.has_headers {
            let gap = if take(&mut self.is_first_input) { "" } else { "\n" };
            output.write_line(format!("{gap}==> {name} <=="));
        }
        self.passed = 0;
    }

    fn read(&mut self, text: &[u8], output: &mut Output) {
        let Point::FromStart(amount) = self.point else { return self.held.extend(text) };
        let left = amount - self.passed;
        let (passed, point) = match self.unit {
            Unit::Bytes => (left.min(text.len()), left.min(text.len())),
            Unit::Lines => {
                (lines(text).take(left).count(), lines(text).take(left).map(<[u8]>::len).sum())
            }
        };
        self.passed += passed;
        self.write(text, point, output);
    }

    fn close(&mut self, output: &mut Output) {
        let Point::FromEnd(amount) = self.point else { return };
        let text = take(&mut self.held);
        let length = match self.unit {
            Unit::Bytes => amount.min(text.len()),
            Unit::Lines => lines(&text).rev().take(amount).map(<[u8]>::len).sum(),
        };
        self.write(&text, text.len() - length, output);
    }

    fn is_done(&self) -> bool {
        let is_past_point = matches!(self.point, Point::FromStart(amount) if amount == self.passed);
        self.keep == Keep::Before && self.has_one_input && is_past_point
    }
}
