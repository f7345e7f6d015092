//! Markdown, for a job summary or a pull-request comment.

use std::io::{self, Write};

use itertools::Itertools;
use textwrap::core::display_width;

use super::text::inert;
use crate::{
    document::{Answer, Block, Document, SectionRole, Table},
    words::clipped,
};

/// It also lets a workflow find and replace its own earlier comment.
pub const SIGNATURE: &str = "<!-- retrial report -->";
/// GitHub takes 65,536 characters in a comment. Counting bytes leaves room for the last lines.
const MOST_BYTES: usize = 60_000;
/// No one section may crowd out those after it.
const SECTION_BYTES: usize = 16_000;
const MOST_ROWS: usize = 40;
const MOST_CHARACTERS: usize = 600;
/// A space of no width.
const BREAK: &str = "&#8203;";

pub(crate) fn write(out: &mut dyn Write, document: &Document) -> io::Result<()> {
    let synthetic = if document.synthetic { " (synthetic data)" } else { "" };
    let mut text = format!("{SIGNATURE}\n## {}{synthetic}\n", escaped(&document.title));
    for section in document.sections.iter().filter(|section| section.printable().next().is_some()) {
        let is_folded = !section.heading.is_empty();
        if is_folded {
            let open = match section.role {
                SectionRole::Checks => " open",
                SectionRole::Grounds => "",
            };
            let heading = maud::html! { (section.heading) }.into_string();
            text += &format!("\n<details{open}><summary>{heading}</summary>\n");
        }
        let limit = MOST_BYTES.min(text.len() + SECTION_BYTES);
        for block in section.printable().map(block) {
            if text.len() + block.len() > limit {
                text += "\n*The rest of this part is in report.html and report.json.*\n";
                break;
            }
            text += &format!("\n{block}\n");
        }
        text += if is_folded { "\n</details>\n" } else { "" };
    }
    out.write_all(text.as_bytes())
}

fn block(block: &Block) -> String {
    match block {
        Block::Paragraph(text) => escaped(text),
        Block::Bullets(items) => first_of(items, |item| format!("- {}", escaped(item))),
        Block::Table(own) => table(own),
        Block::Code(code) => fenced("", &code.lines().map(inert).join("\n")),
        Block::Diff(lines) => fenced(
            "diff",
            &first_of(lines, |line| inert(&clipped(line, MOST_CHARACTERS)).into_owned()),
        ),
        Block::Answers(answers) => {
            first_of(answers, |Answer { subject, verdict, because, .. }| {
                format!(
                    "- **{}: {}.** {}",
                    escaped(subject),
                    escaped(&verdict.replace("->", "→")),
                    escaped(because)
                )
                .trim_end()
                .to_owned()
            })
        }
        Block::Charts(_)
        | Block::Omission(_)
        | Block::Slider(_)
        | Block::Cases(_)
        | Block::CaseLinks(_)
        | Block::Links(_)
        | Block::Finding(_)
        | Block::Choice(_)
        | Block::Patches(_) => String::new(),
    }
}

/// The first lines of a long list, and how many more it has.
fn first_of<T>(items: &[T], line: impl Fn(&T) -> String) -> String {
    let mut bytes = 0;
    let fits = |line: &String| {
        bytes += line.len();
        bytes < SECTION_BYTES / 2
    };
    let lines = items.iter().take(MOST_ROWS).map(line).take_while(fits).collect_vec();
    match items.len() - lines.len() {
        0 => lines.join("\n"),
        more => format!("{}\n\n... and {more} more.", lines.join("\n")),
    }
}

fn table(table: &Table) -> String {
    let row = |cells: &Vec<String>| {
        format!("| {} |", cells.iter().map(|cell| escaped(cell)).format(" | "))
    };
    let rules =
        (0..table.columns.len()).map(|column| if table.is_numeric(column) { "--:" } else { "---" });
    format!("{}\n|{}|\n{}", row(&table.columns), rules.format("|"), first_of(&table.rows, row))
}

fn fenced(language: &str, code: &str) -> String {
    let longest = code.split(|c| c != '`').map(display_width).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{code}\n{fence}")
}

fn escaped(text: &str) -> String {
    escaped_within(text, MOST_CHARACTERS)
}

/// The text that [`escaped_within`] gave `markdown` for.
pub(super) fn unescaped(markdown: &str) -> String {
    let parts = markdown.split(r"\\").map(|part| part.replace(BREAK, "").replace('\\', ""));
    parts.format("\\").to_string()
}

/// `text` with no markup, and nothing that GitHub would turn into a mention, link or emoji.
pub(super) fn escaped_within(text: &str, most_characters: usize) -> String {
    let text = inert(&clipped(text, most_characters)).trim().to_owned();
    let mut out = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let before = &text[..at];
        let after = &text[at + c.len_utf8()..];
        let follows = |word: &str| {
            before
                .get(before.len().wrapping_sub(word.len())..)
                .is_some_and(|end| end.eq_ignore_ascii_case(word))
        };
        let is_inside_word =
            before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
        match c {
            '_' if is_inside_word => out.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '~' | '&' | '$' | '!' => {
                out.extend(['\\', c])
            }
            '#' => out.extend(["\\#", BREAK]),
            '@' => out.extend(["@", BREAK]),
            ':' if !after.starts_with(' ') && !after.is_empty() => out.extend([":", BREAK]),
            '.' if follows("www") => out.extend([BREAK, "."]),
            '-' if follows("gh") => out.extend([BREAK, "-"]),
            // At the start of a line these would open a list or underline a heading.
            '-' | '+' | '=' if at == 0 => out.extend(['\\', c]),
            '.' | ')' if after.starts_with(' ') && before.bytes().all(|b| b.is_ascii_digit()) => {
                out.extend(['\\', c])
            }
            _ => out.push(c),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::Section;

    #[test]
    fn a_strangers_text_has_no_mention_link_image_or_markup() {
        assert_eq!(
            escaped("@all ![x](https://a.example) www.b.example <b>#12 | GH-3 a_b\n# h"),
            "@&#8203;all \\!\\[x\\](https:&#8203;//a.example) www&#8203;.b.example \\<b\\>\\#&#8203;12 \\| GH&#8203;-3 a_b \\#&#8203; h"
        );
        assert_eq!(unescaped(&escaped(r"@a \* #1 b_: `c`")), r"@a \* #1 b_: `c`");
        assert_eq!(fenced("", "a ```` b"), "`````\na ```` b\n`````");
    }

    #[test]
    fn a_huge_report_fits_a_comment_and_says_that_it_was_cut() {
        let mut section = Section::new("part");
        (0..500).for_each(|_| section.list(vec!["@".repeat(5000); 100]));
        let mut out = Vec::new();
        write(&mut out, &Document::new("t", vec![section; 14])).unwrap();
        assert!(out.len() < 65_536);
        assert!(String::from_utf8(out).unwrap().contains("The rest of this part"));
    }
}
