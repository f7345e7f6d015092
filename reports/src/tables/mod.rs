//! Results as tidy tables: one observation a row, with numbers left as numbers.
//!
//! Each table has a row struct, whose fields are its columns.

mod calibration;
mod common;
mod diff;
mod gate;
mod replay;
mod row;
mod sweep;

use retrial_replay::findings::FindingList;
use serde_json::Value;

use self::row::CsvRow;
pub(crate) use self::{
    calibration::calibration, diff::diff, gate::gate, replay::replay, sweep::sweep,
};

/// A table may gain columns at its end, and must still know the file of an earlier version.
const SIGNATURE_COLUMNS: usize = 8;

pub(crate) struct CsvTable {
    /// The file's name, without `.csv`.
    pub(crate) name: &'static str,
    /// Text that every such file has in its header.
    pub(crate) signature: String,
    pub(crate) columns: Vec<String>,
    pub(crate) rows: Vec<Vec<Value>>,
}

/// A row for each finding.
pub(crate) fn findings(list: &FindingList) -> CsvTable {
    CsvTable::new("findings", list.findings.iter().cloned())
}

impl CsvTable {
    fn new<R: CsvRow>(name: &'static str, rows: impl Iterator<Item = R>) -> Self {
        let columns = R::columns();
        let rows = rows.map(|row| {
            let mut cells = Vec::with_capacity(columns.len());
            row.append_cells(&mut cells);
            cells
        });
        let signature = columns[..columns.len().min(SIGNATURE_COLUMNS)].join(",");
        Self { name, signature, rows: rows.collect(), columns }
    }
}
