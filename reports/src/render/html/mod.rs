//! One self-contained HTML page. It loads nothing, and reads without its script.

pub mod dashboard;
mod svg;

use std::io::{self, Write};

use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::text::inert;
use crate::{
    chart::Chart,
    document::{Answer, Block, CaseEntry, Document, Section, Slider, Table, Tone},
    words::{clipped, count},
};

pub(crate) const SIGNATURE: &str = r#"<meta name="generator" content="retrial">"#;
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";
/// The markup for the list of cases, and for any one other list or section.
const CASES_BYTES: usize = 2_000_000;
const LIST_BYTES: usize = 300_000;
const CASE_BYTES: usize = 20_000;
const MOST_CHARACTERS: usize = 600;

pub(crate) fn write(out: &mut dyn Write, document: &Document) -> io::Result<()> {
    let body = html! { (content(document, "")) script { (PreEscaped(include_str!("page.js"))) } };
    let synthetic = if document.synthetic { " (synthetic data)" } else { "" };
    out.write_all(page(&format!("{}{synthetic}", text(&document.title)), POLICY, body).as_bytes())
}

fn page(title: &str, policy: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                (PreEscaped(SIGNATURE))
                meta http-equiv="Content-Security-Policy" content=(policy);
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { (title) " · retrial" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body { (body) }
        }
    };
    page.into_string()
}

/// `proof` is what a form must carry to be accepted.
fn content(document: &Document, proof: &str) -> Markup {
    let sections = || document.sections.iter().enumerate();
    let named = sections().filter(|(_, section)| !section.heading.is_empty()).collect_vec();
    html! {
        header {
            p.brand { "retrial" }
            h1 { (text(&document.title)) }
            @if document.synthetic {
                p.synthetic { "Synthetic data. A simulator made some or all of these cases." }
            }
        }
        main {
            @for (index, own) in sections() {
                (section(index, own, proof))
                @if index == 0 && named.len() > 2 {
                    nav aria-label="Sections" {
                        @for (index, own) in &named { a href={ "#part-" (index) } { (text(&own.heading)) } }
                    }
                }
            }
        }
    }
}

fn text(text: &str) -> String {
    inert(&clipped(text, MOST_CHARACTERS)).into_owned()
}

/// Prose, in which backticks mark a command.
fn prose(words: &str) -> Markup {
    let words = text(words);
    html! { @for (index, part) in words.split('`').enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } }
}

/// As many of `items` as fit in `bytes`, and a remark on the rest.
fn within<T>(
    bytes: usize,
    items: &[T],
    noun: &str,
    render: impl Fn(&T) -> Markup,
) -> (Markup, Markup) {
    let mut markup = String::new();
    let mut rest = items.iter();
    while markup.len() < bytes
        && let Some(item) = rest.next()
    {
        markup += &render(item).0;
    }
    let remark = html! { @if rest.len() > 0 { p.wanting { "This page leaves out " (count(rest.len(), noun)) ". report.json has everything." } } };
    (PreEscaped(markup), remark)
}

fn section(index: usize, section: &Section, proof: &str) -> Markup {
    let (blocks, rest) = within(2 * LIST_BYTES, &section.blocks, "more item", |own| match own {
        Block::Choice(choice) => dashboard::choice(choice, proof),
        _ => block(own, LIST_BYTES),
    });
    html! { section id={ "part-" (index) } { @if !section.heading.is_empty() { h2 { (text(&section.heading)) } } (blocks) (rest) } }
}

fn block(block: &Block, bytes: usize) -> Markup {
    match block {
        Block::Paragraph(words) => html! { p { (prose(words)) } },
        Block::Omission(words) => html! { p.wanting { (prose(words)) } },
        Block::Code(code) => html! { pre { (code.lines().map(inert).join("\n")) } },
        Block::Bullets(items) => {
            let (items, rest) =
                within(bytes, items, "more item", |item| html! { li { (prose(item)) } });
            html! { ul { (items) } (rest) }
        }
        Block::Diff(lines) => {
            let (lines, rest) = within(CASE_BYTES, lines, "more line", |line| {
                html! { span.added[line.starts_with('+')].removed[line.starts_with('-')] { (text(line)) } }
            });
            html! { pre.diff { (lines) } (rest) }
        }
        Block::Table(own) => table(own, bytes, |_| None),
        Block::Answers(answers) => html! { div.answers { @for own in answers { (answer(own)) } } },
        Block::Charts(charts) => {
            html! { div.charts.small[charts.iter().any(Chart::is_small)].single[charts.len() == 1] { @for chart in charts { (svg::figure(chart)) } } }
        }
        Block::Slider(own) => slider(own),
        Block::Cases(entries) => cases(entries),
        Block::Links(links) => dashboard::links(links),
        Block::Patches(patches) => dashboard::patches(patches),
        Block::Finding(finding) => dashboard::finding(finding),
        Block::Choice(choice) => dashboard::choice(choice, ""),
    }
}

fn answer(Answer { subject, verdict, tone, because }: &Answer) -> Markup {
    let tone = match tone {
        Tone::Act => "act",
        Tone::Keep => "keep",
        Tone::Caution => "caution",
        Tone::Unknown => "unknown",
    };
    html! {
        div class={ "answer " (tone) } {
            div { h3 { (text(subject)) } p.verdict { (text(&verdict.replace("->", "→"))) } }
            p { (prose(because)) }
        }
    }
}

/// `state` gives a row its states along a slider, and whether it starts switched on.
fn table<'a>(
    table: &Table,
    bytes: usize,
    state: impl Fn(usize) -> Option<(&'a str, bool)>,
) -> Markup {
    let numeric = (0..table.columns.len())
        .map(|column| table.is_numeric(column).then_some("number"))
        .collect_vec();
    let (rows, rest) = within(
        bytes,
        &table.rows.iter().enumerate().collect_vec(),
        "more row",
        |&(index, row)| {
            let state = state(index);
            html! {
                tr data-on=[state.map(|(states, _)| states)] hidden[state.is_some_and(|(_, on)| !on)] {
                    @for (cell, class) in row.iter().zip(&numeric) { td class=[class] { (text(cell)) } }
                }
            }
        },
    );
    html! {
        div.scroll tabindex="0" { table {
            thead { tr { @for (name, class) in table.columns.iter().zip(&numeric) { th scope="col" class=[class] { (text(name)) } } } }
            tbody { (rows) }
        } }
        (rest)
    }
}

fn slider(Slider { label, stops, start, table: rows, states }: &Slider) -> Markup {
    let state = |row: usize| {
        states
            .get(row)
            .map(|states| (states.as_str(), states.as_bytes().get(*start) == Some(&b'1')))
    };
    html! {
        div.slider {
            h3 { "What each threshold publishes, least confident first" }
            label.scripted hidden { (label) input type="range" min="0" max=(stops.len().saturating_sub(1)) value=(start); }
            div aria-live="polite" {
                @for (index, (value, effect)) in stops.iter().enumerate() {
                    p.stop hidden[index != *start] { strong { (text(value)) } " " (text(effect)) }
                }
            }
            (table(rows, 2 * LIST_BYTES, state))
        }
    }
}

fn cases(entries: &[CaseEntry]) -> Markup {
    let (list, rest) = within(CASES_BYTES, entries, "more case", |entry| {
        html! {
            details data-kind=(entry.kind) data-status=(entry.status) {
                summary { span { (text(&entry.id)) } span { (entry.kind) } span { strong { (entry.status) } " " (text(&entry.summary)) } }
                div { @for own in &entry.blocks { (block(own, CASE_BYTES)) } }
            }
        }
    });
    let choice = |name: &str, label: &str, value: fn(&CaseEntry) -> &String| {
        html! { label { (label) select name=(name) { option value="" { "any" } @for value in entries.iter().map(value).sorted().dedup() { option { (value) } } } } }
    };
    html! {
        div.cases {
            div.filters.scripted hidden {
                label { "Search" input type="search" placeholder="case, file, title or rule"; }
                (choice("kind", "Kind", |entry| &entry.kind))
                (choice("status", "Outcome", |entry| &entry.status))
                output {}
            }
            div.list { (list) }
        }
        (rest)
    }
}
