//! One self-contained HTML page. It loads nothing, and reads without its script.

mod cases;
pub mod dashboard;
mod prose;
mod slider;
mod svg;
mod table;

use std::io::{self, Write};

use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use self::prose::{prose, text};
use super::text::inert;
use crate::{
    chart::Chart,
    document::{Answer, Block, CaseGroup, Document, Section, Tone},
    words::count,
};

pub(crate) const SIGNATURE: &str = r#"<meta name="generator" content="retrial">"#;
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";
/// The most markup for a list or table, and for one inside a case.
const LIST_BYTES: usize = 300_000;
const CASE_BYTES: usize = 20_000;
/// A section with more blocks than this has some for each case, and so is a list itself.
const FEW_BLOCKS: usize = 12;

/// What a block needs to know of the page around it.
#[derive(Clone, Copy)]
struct Surroundings<'a> {
    /// The heading above it.
    heading: &'a str,
    /// The most markup that it may have.
    bytes: usize,
    /// Every group of cases that the page links to.
    groups: &'a [&'a CaseGroup],
    /// What a form must carry to be accepted.
    proof: &'a str,
}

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
    let groups = cases::linked_groups(document);
    let page = Surroundings { heading: &document.title, bytes: LIST_BYTES, groups: &groups, proof };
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
                (section(index, own, page))
                @if index == 0 && named.len() > 2 {
                    nav aria-label="Sections" {
                        @for (index, own) in &named { a href={ "#part-" (index) } { (text(&own.heading)) } }
                    }
                }
            }
        }
    }
}

/// As many of `items` as fit in `bytes`.
fn fitting<T>(
    bytes: usize,
    items: impl IntoIterator<Item = T>,
    render: impl Fn(T) -> Markup,
) -> Vec<Markup> {
    let mut used = 0;
    let has_room = |markup: &Markup| {
        let before = used;
        used += markup.0.len();
        before < bytes
    };
    items.into_iter().map(render).take_while(has_room).collect()
}

fn left_out(number: usize, noun: &str) -> Markup {
    html! { @if number > 0 { p.wanting { "This page leaves out " (count(number, noun)) ". report.json has everything." } } }
}

fn section(index: usize, section: &Section, page: Surroundings) -> Markup {
    let Section { heading, blocks, .. } = section;
    let around = if heading.is_empty() { page } else { Surroundings { heading, ..page } };
    let bytes = if blocks.len() > FEW_BLOCKS { 2 * LIST_BYTES } else { usize::MAX };
    let shown = fitting(bytes, blocks, |own| block(own, around));
    html! {
        section id={ "part-" (index) } {
            @if !heading.is_empty() { h2 { (text(heading)) } }
            @for own in &shown { (own) }
            (left_out(blocks.len() - shown.len(), "more item"))
        }
    }
}

fn block(block: &Block, around: Surroundings) -> Markup {
    match block {
        Block::Paragraph(words) => html! { p { (prose(words)) } },
        Block::Omission(words) => html! { p.wanting { (prose(words)) } },
        Block::Code(code) => html! {
            div.code {
                pre { (code.lines().map(inert).join("\n")) }
                button.scripted type="button" aria-live="polite" hidden { "Copy" }
            }
        },
        Block::Bullets(items) => {
            let shown = fitting(around.bytes, items, |item| html! { li { (prose(item)) } });
            html! { ul { @for item in &shown { (item) } } (left_out(items.len() - shown.len(), "more item")) }
        }
        Block::Diff(lines) => {
            let shown = fitting(CASE_BYTES, lines, |line| {
                html! { span.added[line.starts_with('+')].removed[line.starts_with('-')] { (text(line)) } }
            });
            html! { pre.diff { @for line in &shown { (line) } } (left_out(lines.len() - shown.len(), "more line")) }
        }
        Block::Table(own) => table::table(own, around, |_| None),
        Block::Answers(answers) => html! { div.answers { @for own in answers { (answer(own)) } } },
        Block::Charts(charts) => {
            html! { div.charts.small[charts.iter().any(Chart::is_small)].single[charts.len() == 1] { @for chart in charts { (svg::figure(chart, None)) } } }
        }
        Block::Slider(own) => slider::slider(own, around),
        Block::Cases(entries) => cases::list(entries, around),
        Block::CaseLinks(groups) => cases::links(groups),
        Block::Links(links) => dashboard::links(links),
        Block::Patches(patches) => dashboard::patches(patches),
        Block::Finding(finding) => dashboard::finding(finding),
        Block::Choice(choice) => dashboard::choice(choice, around.proof),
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
            div { h3 { (text(subject)) } p.verdict { (text(&verdict.replace(" -> ", " → "))) } }
            p { (prose(because)) }
        }
    }
}
