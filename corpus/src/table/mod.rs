//! CSV and TSV as spreadsheets save them.

pub(crate) mod cell;
mod formula;
mod header;
mod parts;
pub(crate) mod rows;

pub use self::formula::{defuse, restore};
pub(crate) use self::{
    header::{Column, TableKind, detect, detect_labels, near_miss},
    rows::InputTable,
};
