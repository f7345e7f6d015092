//! The list of cases, its filters, and the links that set them.

use std::collections::HashSet;

use itertools::Itertools;
use maud::{Markup, html};

use super::{CASE_BYTES, Surroundings, block, fitting, left_out, text};
use crate::{
    document::{Block, CaseEntry, CaseGroup, Document},
    words::{clipped, count},
};

const CASES_BYTES: usize = 2_500_000;
const MOST_NAMES: usize = 40;
const LONGEST_NAME: usize = 80;

/// The groups that `document` links to, in the order of their first links.
pub(super) fn linked_groups(document: &Document) -> Vec<&CaseGroup> {
    let mut groups = Vec::new();
    for block in document.sections.iter().flat_map(|section| &section.blocks) {
        match block {
            Block::CaseLinks(linked) => groups.extend(linked),
            Block::Table(table) => groups.extend(table.links.values()),
            _ => {}
        }
    }
    groups.into_iter().unique_by(|group| &group.key).collect()
}

pub(super) fn link(group: &CaseGroup, words: &str) -> Markup {
    html! { a href={ "?group=" (group.key) "#" (group.key) } data-group=(group.key) { (text(words)) } }
}

pub(super) fn links(groups: &[CaseGroup]) -> Markup {
    html! { p.case-links { span { "See the cases:" } @for group in groups { (link(group, &counted(group))) } } }
}

fn counted(group: &CaseGroup) -> String {
    format!("{} ({})", group.name, group.count)
}

/// A case's kind and id.
type CaseName<'a> = (&'a str, &'a str);

fn names(group: &CaseGroup) -> impl Iterator<Item = CaseName<'_>> {
    group.cases.iter().map(|(kind, id)| (kind.as_str(), id.as_str()))
}

fn name(entry: &CaseEntry) -> CaseName<'_> {
    (&entry.kind, &entry.id)
}

pub(super) fn list(entries: &[CaseEntry], around: Surroundings) -> Markup {
    // Groups count from 1, as their options do after "any".
    let numbered = around.groups.iter().zip(1..);
    let groups_of =
        numbered.flat_map(|(group, number)| names(group).map(move |case| (case, number)));
    let groups_of = groups_of.into_group_map();
    let shown = fitting(CASES_BYTES, entries, |entry| {
        case(entry, groups_of.get(&name(entry)).map(Vec::as_slice), around)
    });
    let listed = &entries[..shown.len()];
    let on_page: HashSet<_> = listed.iter().map(name).collect();
    html! {
        div.cases {
            (filters(listed, around.groups))
            @for group in around.groups { (members(group, &on_page)) }
            div.list role="region" aria-label="List of cases" tabindex="0" { @for own in &shown { (own) } }
        }
        (left_out(entries.len() - shown.len(), "more case"))
    }
}

fn case(entry: &CaseEntry, groups: Option<&[usize]>, around: Surroundings) -> Markup {
    let inside = Surroundings { heading: &entry.id, bytes: CASE_BYTES, ..around };
    html! {
        details data-kind=(entry.kind) data-outcome=(entry.status) data-groups=[groups.map(|all| all.iter().join(" "))] {
            summary { span { (text(&entry.id)) } span { (entry.kind) } span { strong { (entry.status) } " " (text(&entry.summary)) } }
            div { @for own in &entry.blocks { (block(own, inside)) } }
        }
    }
}

fn filters(entries: &[CaseEntry], groups: &[&CaseGroup]) -> Markup {
    let choice = |name: &str, label: &str, options: Markup| {
        html! { label { (label) select name=(name) autocomplete="off" { option value="" { "any" } (options) } } }
    };
    let values = |value: fn(&CaseEntry) -> &String| {
        html! { @for value in entries.iter().map(value).sorted().dedup() { option { (value) } } }
    };
    html! {
        div.filters.scripted hidden {
            label { "Search" input type="search" name="search" placeholder="case, file, title or rule" autocomplete="off"; }
            (choice("kind", "Kind", values(|entry| &entry.kind)))
            (choice("outcome", "Outcome", values(|entry| &entry.status)))
            @if !groups.is_empty() {
                (choice("group", "Group", html! { @for group in groups { option value=(group.key) { (text(&counted(group))) } } }))
            }
            output {}
        }
    }
}

/// Names the cases of `group`, and says how many of them the list lacks.
fn members(group: &CaseGroup, on_page: &HashSet<CaseName>) -> Markup {
    let ids = names(group).take(MOST_NAMES).map(|(_, id)| text(&clipped(id, LONGEST_NAME)));
    let ids = ids.collect_vec();
    let unnamed = group.count - ids.len() as u64;
    let unlisted = group.count - names(group).filter(|it| on_page.contains(it)).count() as u64;
    html! {
        p.group.incomplete[unlisted > 0] id=(group.key) {
            strong { (text(&counted(group))) ":" } " " (ids.join(", "))
            @if unnamed > 0 { " and " (unnamed) " more" }
            "."
            @if unlisted > 0 { " The list below has no room for " (count(unlisted, "case")) " of this group." }
        }
    }
}
