//! Text for a terminal or a log. The layout never depends on the terminal.

use std::{
    borrow::Cow,
    io::{self, Write},
};

use textwrap::{Options, WordSplitter, core::display_width};

use crate::document::{Answer, Block, Document, Table, Tone};

const WIDTH: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Colour {
    On,
    Off,
}

/// A terminal's codes for how text looks. The words never rely on them.
#[derive(Clone, Copy)]
enum Look {
    Bold = 1,
    Red = 31,
    Green = 32,
    Yellow = 33,
    Cyan = 36,
}

impl Colour {
    fn apply(self, look: Option<Look>, text: &str) -> String {
        match look.filter(|_| self == Self::On) {
            Some(look) => format!("\x1b[{}m{text}\x1b[0m", look as u8),
            None => text.into(),
        }
    }
}

pub fn write(out: &mut dyn Write, document: &Document, colour: Colour) -> io::Result<()> {
    let synthetic = if document.synthetic { " (synthetic data)" } else { "" };
    let bold = |text: &str| colour.apply(Some(Look::Bold), text);
    writeln!(out, "{}{synthetic}", bold(&inert(&document.title)))?;
    for section in document.sections.iter().filter(|section| section.printable().next().is_some()) {
        if !section.heading.is_empty() {
            let heading = inert(&section.heading);
            writeln!(out, "\n{}\n{}", bold(&heading), "-".repeat(display_width(&heading)))?;
        }
        for (index, block) in section.printable().enumerate() {
            if index > 0 || section.heading.is_empty() {
                writeln!(out)?;
            }
            write_block(out, block, colour)?;
        }
    }
    Ok(())
}

/// `text` on one line, with nothing that a terminal or a CI runner would act on.
pub fn inert(text: &str) -> Cow<'_, str> {
    let acts =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(acts) && !text.contains("##") {
        return text.into();
    }
    let visible = text.chars().map(|c| match c {
        '\n' | '\r' | '\t' => " ".to_owned(),
        c if acts(c) => c.escape_unicode().to_string(),
        c => c.to_string(),
    });
    // Runners take `##[` and `##vso[` as a command anywhere in a line.
    visible.collect::<String>().replace("##[", "## [").replace("##vso[", "## vso[").into()
}

/// Writes a line that is already [`inert`]. A runner takes one that starts `::` as a command.
fn write_line(out: &mut dyn Write, line: &str) -> io::Result<()> {
    match line.trim_start().starts_with("::") {
        true => writeln!(out, "{}", line.replacen("::", "\\::", 1).trim_end()),
        false => writeln!(out, "{}", line.trim_end()),
    }
}

fn write_block(out: &mut dyn Write, block: &Block, colour: Colour) -> io::Result<()> {
    match block {
        Block::Paragraph(text) => write_wrapped(out, text, "", ""),
        Block::Bullets(items) => items.iter().try_for_each(|i| write_wrapped(out, i, "- ", "  ")),
        Block::Table(table) => write_table(out, table),
        Block::Answers(answers) => write_answers(out, answers, colour),
        Block::Diff(lines) => lines.iter().try_for_each(|line| {
            let look = match line.chars().next() {
                Some('+') => Some(Look::Green),
                Some('-') => Some(Look::Red),
                _ => None,
            };
            write_line(out, &format!("  {}", colour.apply(look, &inert(line))))
        }),
        Block::Charts(_)
        | Block::Omission(_)
        | Block::Slider(_)
        | Block::Cases(_)
        | Block::CaseLinks(_)
        | Block::Links(_)
        | Block::Finding(_)
        | Block::Choice(_)
        | Block::Patches(_) => Ok(()),
        Block::Code(text) => {
            text.lines().try_for_each(|line| write_line(out, &format!("    {}", inert(line))))
        }
    }
}

fn write_answers(out: &mut dyn Write, answers: &[Answer], colour: Colour) -> io::Result<()> {
    let width = answers.iter().map(|answer| answer.subject.len()).max().unwrap_or(0);
    for Answer { subject, verdict, tone, because } in answers {
        let look = match tone {
            Tone::Act => Some(Look::Cyan),
            Tone::Keep => Some(Look::Green),
            Tone::Caution => Some(Look::Yellow),
            Tone::Unknown => None,
        };
        let subject = colour.apply(Some(Look::Bold), &format!("{:width$}", inert(subject)));
        write_line(out, &format!("{subject}  {}", colour.apply(look, &inert(verdict))))?;
        if !because.is_empty() {
            write_wrapped(out, because, "    ", "    ")?;
        }
    }
    Ok(())
}

fn write_wrapped(out: &mut dyn Write, text: &str, first: &str, rest: &str) -> io::Result<()> {
    let options = Options::new(WIDTH).initial_indent(first).subsequent_indent(rest);
    let options = options.break_words(false).word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(&inert(text), options).iter().try_for_each(|line| write_line(out, line))
}

fn write_table(out: &mut dyn Write, table: &Table) -> io::Result<()> {
    let lines = || std::iter::once(&table.columns).chain(&table.rows);
    let mut widths = vec![0; table.columns.len()];
    for (column, cell) in lines().flat_map(|cells| cells.iter().enumerate()) {
        widths[column] = widths[column].max(display_width(&inert(cell)));
    }
    let numeric: Vec<_> = (0..widths.len()).map(|column| table.is_numeric(column)).collect();
    let mut line = String::new();
    for cells in lines() {
        line.clear();
        for ((cell, width), &numeric) in cells.iter().zip(&widths).zip(&numeric) {
            let cell = inert(cell);
            // One very long cell must not pad every other row to its length.
            let padding = " ".repeat(width.min(&WIDTH).saturating_sub(display_width(&cell)));
            line.extend(if numeric { ["  ", &padding, &cell] } else { ["  ", &cell, &padding] });
        }
        write_line(out, &line)?;
    }
    Ok(())
}
