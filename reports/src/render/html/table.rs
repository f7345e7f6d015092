//! Tables. The style sheet stacks the cells of a wide one on a narrow screen.

use itertools::Itertools;
use maud::{Markup, html};
use textwrap::core::display_width;

use super::{Surroundings, cases, fitting, left_out, text};
use crate::document::Table;

// Widths, in characters.
const PHONE: usize = 30;
const HALF_PAGE: usize = 56;
const ONE_LINE: usize = 26;
const STACKED_CELL: usize = 12;
const PADDING: usize = 3;
/// A table with more rows than this scrolls within the page.
const MOST_UNSCROLLED_ROWS: usize = 64;

/// When a slider shows a row.
pub(super) struct Switch {
    /// A `1` or `0` for each position.
    pub(super) states: String,
    pub(super) starts_on: bool,
}

struct Column {
    name: String,
    width: usize,
    class: Option<&'static str>,
}

impl Column {
    fn new(table: &Table, index: usize) -> Self {
        let name = text(&table.columns[index]);
        let cells = table.rows.iter().filter_map(|row| row.get(index)).map(String::as_str);
        let width = cells.chain(name.split(' ')).map(display_width).max().unwrap_or(0);
        let class = match width {
            _ if table.is_numeric(index) => Some("number"),
            width if width > ONE_LINE => Some("long"),
            width if width > STACKED_CELL => Some("medium"),
            _ => None,
        };
        Self { name, width, class }
    }
}

pub(super) fn table(
    table: &Table,
    around: Surroundings,
    switch: impl Fn(usize) -> Option<Switch>,
) -> Markup {
    let columns = (0..table.columns.len()).map(|index| Column::new(table, index)).collect_vec();
    let width: usize = columns.iter().map(|column| column.width + PADDING).sum();
    let is_wide = width > PHONE;
    let rows = fitting(around.bytes, table.rows.iter().enumerate(), |(row, cells)| {
        let switch = switch(row);
        let is_hidden = switch.as_ref().is_some_and(|switch| !switch.starts_on);
        let class = table.marked.contains(&row).then_some("marked");
        html! {
            tr class=[class] data-on=[switch.map(|switch| switch.states)] hidden[is_hidden] {
                @for (index, (cell, column)) in cells.iter().zip(&columns).enumerate() {
                    td class=[column.class] data-label=[is_wide.then_some(&column.name)] {
                        @match table.links.get(&(row, index)) {
                            Some(group) => (cases::link(group, cell)),
                            None => (text(cell)),
                        }
                    }
                }
            }
        }
    });
    let names = columns.iter().map(|column| &column.name).filter(|name| !name.is_empty());
    let name = format!("{}: table of {}", text(around.heading), names.take(3).join(", "));
    html! {
        div.scroll.wide[is_wide].widest[width > HALF_PAGE].tall[rows.len() > MOST_UNSCROLLED_ROWS] role="region" aria-label=(name) tabindex="0" {
            table {
                thead { tr { @for column in &columns { th scope="col" class=[column.class] { (breakable(&column.name)) } } } }
                tbody { @for row in &rows { (row) } }
            }
        }
        (left_out(table.rows.len() - rows.len(), "more row"))
    }
}

/// The name of a setting may wrap after an underscore.
fn breakable(name: &str) -> Markup {
    html! { @for part in name.split_inclusive('_') { (part) @if part.ends_with('_') { wbr; } } }
}
