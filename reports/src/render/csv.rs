//! CSV, for spreadsheets and data frames.

use std::io::{self, Write};

use retrial_corpus::table::defuse;
use retrial_replay::{findings::FindingList, sweep::Sweep};
use serde_json::Value;

use super::text::inert;
use crate::tables::{self, CsvTable};

/// Writes a row for each policy of a sweep.
pub fn write_sweep(out: &mut dyn Write, sweep: &Sweep) -> io::Result<()> {
    write(out, &tables::sweep(sweep), sweep.context.synthetic)
}

/// Writes a row for each finding.
pub fn write_findings(out: &mut dyn Write, list: &FindingList) -> io::Result<()> {
    write(out, &tables::findings(list), list.context.synthetic)
}

/// Synthetic data gets a column that says so, since rows are copied without their file.
pub(crate) fn write(out: &mut dyn Write, table: &CsvTable, synthetic: bool) -> io::Result<()> {
    // In memory first, since the csv crate would hide a closed pipe in an error of its own.
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(
        table.columns.iter().map(String::as_str).chain(synthetic.then_some("synthetic")),
    )?;
    let mut number = Vec::new();
    for row in &table.rows {
        for cell in row.iter().chain(synthetic.then_some(&Value::Bool(true))) {
            number.clear();
            match cell {
                Value::Null => csv.write_field(""),
                Value::String(text) => csv.write_field(defuse(&inert(text)).as_bytes()),
                other => {
                    serde_json::to_writer(&mut number, other).map(|()| csv.write_field(&number))?
                }
            }?;
        }
        csv.write_record(None::<&[u8]>)?;
    }
    out.write_all(&csv.into_inner().map_err(|error| error.into_error())?)
}
