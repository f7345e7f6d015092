//! The table of a sweep. Its columns are the keys of the grid, a group for each kind of case that
//! the inputs have, and `pareto`.

use retrial_harness::policy::Setting;
use retrial_replay::{
    cases::TranscriptTotals,
    sweep::{Sweep, SweepRow},
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    CsvRow, CsvTable,
    common::{LoopColumns, ReviewColumns},
};

const PARETO: &str = "pareto";

#[derive(Serialize, JsonSchema)]
struct TranscriptColumns {
    completed: u64,
    failed: u64,
    budget_exhausted: u64,
    diverged: u64,
    model_requests: u64,
    cost_usd: f64,
}

impl TranscriptColumns {
    fn new(totals: TranscriptTotals) -> Self {
        Self {
            completed: totals.completed,
            failed: totals.failed,
            budget_exhausted: totals.budget_exhausted,
            diverged: totals.diverged,
            model_requests: totals.model_requests,
            cost_usd: totals.cost_usd,
        }
    }
}

pub(crate) fn sweep(sweep: &Sweep) -> CsvTable {
    let mut columns: Vec<_> = sweep.keys.iter().map(ToString::to_string).collect();
    columns.extend(column_groups(sweep).flatten());
    columns.push(PARETO.to_owned());
    let rows = sweep.policies.iter().map(|row| cells(row, columns.len())).collect();
    CsvTable { name: "sweep", signature: format!(",{PARETO}"), columns, rows }
}

fn column_groups(sweep: &Sweep) -> impl Iterator<Item = Vec<String>> {
    let row = &sweep.policies[0];
    let groups = [
        row.reviews.map(|_| ReviewColumns::columns()),
        row.transcripts.map(|_| TranscriptColumns::columns()),
        row.loops.map(|_| LoopColumns::columns()),
    ];
    groups.into_iter().flatten()
}

fn cells(row: &SweepRow, columns: usize) -> Vec<Value> {
    let mut cells = Vec::with_capacity(columns);
    cells.extend(row.settings.0.iter().map(setting_cell));
    if let Some(reviews) = row.reviews {
        ReviewColumns::new(reviews.totals, reviews.precision, reviews.recall)
            .append_cells(&mut cells);
    }
    if let Some(transcripts) = row.transcripts {
        TranscriptColumns::new(transcripts).append_cells(&mut cells);
    }
    if let Some(loops) = row.loops {
        LoopColumns::new(loops).append_cells(&mut cells);
    }
    cells.push(row.pareto.into());
    cells
}

/// A list or an unset value is spelt as `--set` takes it.
fn setting_cell(setting: &Setting) -> Value {
    match setting.value() {
        Value::Null | Value::Array(_) => {
            json!(setting.to_string().split_once('=').map(|(_, value)| value))
        }
        value => value.clone(),
    }
}
