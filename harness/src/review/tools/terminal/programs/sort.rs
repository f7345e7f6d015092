//! `sort`, in the C locale.

use std::cmp::Ordering;

use itertools::Itertools;

use super::sort_key::{Key, Order};
use crate::review::tools::terminal::{
    options::{
        self,
        Effect::{Flag, Text},
        Options,
    },
    output::{MOST_BYTES, Output, lines, without_newline},
    refusal::Refusal,
    stage::{Filter, Shell, Stage},
};

const OPTIONS: &Options<Settings> = &[
    ("-n --numeric-sort", Flag(|s| s.order.is_numeric = true)),
    ("-r --reverse", Flag(|s| s.order.is_reversed = true)),
    ("-f --ignore-case", Flag(|s| s.order.ignores_case = true)),
    ("-b --ignore-leading-blanks", Flag(|s| s.order.skips_blanks = true)),
    ("-u --unique", Flag(|s| s.is_unique = true)),
    ("-s --stable", Flag(|s| s.is_stable = true)),
    ("-k --key", Text(|s, key| s.keys.push(key))),
    ("-t --field-separator", Text(|s, separator| s.separator = Some(separator))),
];
const MOST_KEYS: usize = 8;

#[derive(Default)]
struct Settings {
    order: Order,
    is_unique: bool,
    is_stable: bool,
    keys: Vec<String>,
    separator: Option<String>,
}

struct Sort {
    keys: Vec<Key>,
    is_unique: bool,
    held: Vec<u8>,
}

pub(super) fn plan(arguments: &[String], shell: &mut Shell) -> Result<Stage, Refusal> {
    let (settings, paths) = options::read(arguments, &[OPTIONS])?;
    let Settings { order, is_unique, is_stable, keys, separator } = settings;
    if keys.len() > MOST_KEYS {
        return Err(Refusal::TooMany(MOST_KEYS, "sort keys"));
    }
    let separator = match separator {
        Some(text) if text.len() != 1 => {
            return Err(Refusal::value(&text, "a separator of one ASCII character"));
        }
        text => text.and_then(|text| text.bytes().next()),
    };
    let mut keys: Vec<_> = keys.iter().map(|key| Key::read(key, separator, order)).try_collect()?;
    if keys.is_empty() {
        keys.push(Key::whole_line(order));
    }
    if !is_unique && !is_stable {
        keys.push(Key::whole_line(Order { is_reversed: order.is_reversed, ..Order::default() }));
    }
    let mut files = shell.files(&paths)?;
    if !shell.is_piped && shell.problems.is_failure() {
        files.clear();
    }
    if files.iter().map(|file| file.size).sum::<usize>() > MOST_BYTES {
        return Err(Refusal::TooMany(MOST_BYTES, "bytes to sort"));
    }
    Ok(Stage::new(files, Sort { keys, is_unique, held: Vec::new() }))
}

impl Sort {
    fn compare(&self, a: &[u8], b: &[u8]) -> Ordering {
        let mut orderings = self.keys.iter().map(|key| key.compare(a, b));
        orderings.find(|ordering| ordering.is_ne()).unwrap_or(Ordering::Equal)
    }
}

impl Filter for Sort {
    fn read(&mut self, text: &[u8], _: &mut Output) {
        self.held.extend(text);
        if !text.is_empty() && !text.ends_with(b"\n") {
            self.held.push(b'\n');
        }
    }

    fn finish(&mut self, output: &mut Output) {
        let mut lines = lines(&self.held).map(without_newline).collect_vec();
        lines.sort_by(|a, b| self.compare(a, b));
        if self.is_unique {
            lines.dedup_by(|a, b| self.compare(a, b).is_eq());
        }
        lines.iter().for_each(|line| output.write_line(line));
    }

    fn exit_code(&self, failed_to_read: bool) -> u8 {
        if failed_to_read { 2 } else { 0 }
    }
}
