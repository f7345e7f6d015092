//! `cut`.

use std::ops::RangeInclusive;

use crate::review::tools::terminal::{
    options::{
        self,
        Effect::{Flag, Text},
        Options,
    },
    output::{Output, lines, without_newline},
    refusal::Refusal,
    stage::{Filter, Shell, Stage},
};

const OPTIONS: &Options<Settings> = &[
    ("-f --fields", Text(|s, list| s.lists.push((Unit::Fields, list)))),
    ("-c --characters", Text(|s, list| s.lists.push((Unit::Bytes, list)))),
    ("-b --bytes", Text(|s, list| s.lists.push((Unit::Bytes, list)))),
    ("-d --delimiter", Text(|s, delimiter| s.delimiter = Some(delimiter))),
    ("-s --only-delimited", Flag(|s| s.only_delimited = true)),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Unit {
    Fields,
    Bytes,
}

#[derive(Default)]
struct Settings {
    lists: Vec<(Unit, String)>,
    delimiter: Option<String>,
    only_delimited: bool,
}

struct Cut {
    unit: Unit,
    kept: Vec<RangeInclusive<usize>>,
    delimiter: u8,
    only_delimited: bool,
}

pub(super) fn plan(arguments: &[String], shell: &mut Shell) -> Result<Stage, Refusal> {
    let (settings, paths) = options::read(arguments, &[OPTIONS])?;
    let Settings { lists, delimiter, only_delimited } = settings;
    let [(unit, list)] = &lists[..] else {
        return Err(Refusal::Usage("cut takes exactly one of -f, -c and -b."));
    };
    if *unit == Unit::Bytes && (delimiter.is_some() || only_delimited) {
        return Err(Refusal::Usage("cut takes -d and -s only with -f."));
    }
    let delimiter = delimiter.as_deref().unwrap_or("\t");
    let &[delimiter] = delimiter.as_bytes() else {
        return Err(Refusal::value(delimiter, "a delimiter of one ASCII character"));
    };
    let kept: Option<_> = list.split(',').map(range).collect();
    let kept = kept.ok_or_else(|| Refusal::value(list, "positions from 1, such as 1,3-5,7-"))?;
    Ok(Stage::new(shell.files(&paths)?, Cut { unit: *unit, kept, delimiter, only_delimited }))
}

fn range(text: &str) -> Option<RangeInclusive<usize>> {
    let (from, to) = match text.split_once('-').unwrap_or((text, text)) {
        ("", to) => (1, to.parse().ok()?),
        (from, "") => (from.parse().ok()?, usize::MAX),
        (from, to) => (from.parse().ok()?, to.parse().ok()?),
    };
    (1 <= from && from <= to).then_some(from..=to)
}

impl Cut {
    fn keep<T>(&self, parts: impl Iterator<Item = T>) -> Vec<T> {
        let is_kept = |position| self.kept.iter().any(|range| range.contains(&position));
        parts.zip(1..).filter(|&(_, position)| is_kept(position)).map(|(part, _)| part).collect()
    }
}

impl Filter for Cut {
    fn read(&mut self, text: &[u8], output: &mut Output) {
        for line in lines(text).map(without_newline) {
            if self.unit == Unit::Bytes {
                output.write_line(self.keep(line.iter().copied()));
            } else if line.contains(&self.delimiter) {
                let fields = line.split(|&byte| byte == self.delimiter);
                output.write_line(self.keep(fields).join(&self.delimiter));
            } else if !self.only_delimited {
                output.write_line(line);
            }
        }
    }
}
