//! CSV and TSV as spreadsheets save them: findings, loops and label sheets.

mod cell;
mod findings;
mod formula;
mod groups;
mod header;
mod loops;
mod rows;
mod sheet;

pub(crate) use self::{
    findings::read as read_findings,
    header::{detect, detect_labels, near_miss},
    loops::read as read_loops,
    sheet::read as read_labels,
};
pub use self::{
    formula::{defuse, restore},
    sheet::{SheetChange, SheetRow, add_to_label_sheet},
};
