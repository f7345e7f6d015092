//! `wc`.

use itertools::Itertools;

use crate::review::tools::terminal::{
    options::{self, Effect::Flag, Options},
    output::{Output, count_newlines},
    refusal::Refusal,
    stage::{Filter, Shell, Stage},
};

const OPTIONS: &Options<Wc> = &[
    ("-l --lines", Flag(|wc| wc.columns.push(Column::Lines))),
    ("-w --words", Flag(|wc| wc.columns.push(Column::Words))),
    ("-m --chars", Flag(|wc| wc.columns.push(Column::Characters))),
    ("-c --bytes", Flag(|wc| wc.columns.push(Column::Bytes))),
];
/// How wide the real program makes a column when it cannot know the size of its input.
const PIPE_WIDTH: usize = 7;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Column {
    Lines,
    Words,
    Characters,
    Bytes,
}

#[derive(Default)]
struct Wc {
    columns: Vec<Column>,
    named_files: usize,
    /// Each input's name and its count for each column.
    rows: Vec<(String, Vec<usize>)>,
    file_bytes: usize,
    has_unsized_input: bool,
}

pub(super) fn plan(arguments: &[String], shell: &mut Shell) -> Result<Stage, Refusal> {
    let (mut wc, paths) = options::read(arguments, &[OPTIONS])?;
    if wc.columns.is_empty() {
        wc.columns = vec![Column::Lines, Column::Words, Column::Bytes];
    }
    wc.columns.sort();
    wc.columns.dedup();
    wc.named_files = if shell.reads_pipe(&paths) { 0 } else { paths.len() };
    let files = shell.files(&paths)?;
    wc.file_bytes = files.iter().map(|file| file.size).sum();
    Ok(Stage::new(files, wc))
}

impl Column {
    fn count(self, text: &[u8]) -> usize {
        match self {
            Self::Lines => count_newlines(text),
            Self::Words => {
                let words = text.split(|byte| matches!(byte, b' ' | b'\t'..=b'\r'));
                words.filter(|word| !word.is_empty()).count()
            }
            Self::Characters | Self::Bytes => text.len(),
        }
    }
}

impl Wc {
    fn width(&self) -> usize {
        if self.columns.len() == 1 && self.named_files <= 1 {
            return 1;
        }
        let least = if self.has_unsized_input { PIPE_WIDTH } else { 1 };
        self.file_bytes.to_string().len().max(least)
    }
}

impl Filter for Wc {
    fn open(&mut self, name: &str, is_file: bool, _: &mut Output) {
        self.has_unsized_input |= !is_file;
        self.rows.push((name.to_owned(), vec![0; self.columns.len()]));
    }

    fn read(&mut self, text: &[u8], _: &mut Output) {
        let Some((_, counts)) = self.rows.last_mut() else { return };
        for (count, column) in counts.iter_mut().zip(&self.columns) {
            *count += column.count(text);
        }
    }

    fn finish(&mut self, output: &mut Output) {
        if self.named_files > 1 {
            let total = |column: usize| self.rows.iter().map(|(_, counts)| counts[column]).sum();
            let totals = (0..self.columns.len()).map(total).collect();
            self.rows.push(("total".into(), totals));
        }
        let width = self.width();
        for (name, counts) in &self.rows {
            let counts = counts.iter().map(|count| format!("{count:width$}")).join(" ");
            output.write_line(match self.named_files {
                0 => counts,
                _ => format!("{counts} {name}"),
            });
        }
    }
}
