//! Results as tidy tables: one observation a row, with numbers left as numbers.

/// The cells of one row, from values of any serialisable types.
macro_rules! cells {
    ($($cell:expr),* $(,)?) => { vec![$(serde_json::json!($cell)),*] };
}

mod calibration;
mod changes;
mod replay;
mod sweep;

use itertools::Itertools;
use retrial_replay::{
    cases::LoopTotals,
    run::{SkippedRow, ToolRow},
    stats::Interval,
};
use serde_json::Value;

pub(crate) use self::{
    calibration::calibration,
    changes::{diff, gate},
    replay::replay,
    sweep::{sweep, sweep_column_groups},
};

/// A table for a CSV file.
pub(crate) struct Tidy {
    pub(crate) name: &'static str,
    pub(crate) columns: Vec<String>,
    pub(crate) rows: Vec<Vec<Value>>,
}

const LOOP_TOTALS: &str = "converged escalated open undetermined rounds serious_missed";
const REVIEW_TOTALS: &str = "published tp fp unlabelled precision recall success neutral failure";

fn tidy(name: &'static str, columns: &str, rows: impl IntoIterator<Item = Vec<Value>>) -> Tidy {
    Tidy {
        name,
        columns: columns.split_whitespace().map_into().collect(),
        rows: rows.into_iter().collect(),
    }
}

fn ends(interval: Option<Interval>) -> Vec<Value> {
    cells![interval.map(|i| i.low), interval.map(|i| i.high)]
}

fn loop_totals(t: LoopTotals) -> Vec<Value> {
    cells![t.converged, t.escalated, t.open, t.undetermined, t.rounds, t.serious_missed]
}

fn skipped(rows: &[SkippedRow]) -> Tidy {
    tidy("skipped", "case reason", rows.iter().map(|row| cells![row.id, row.reason]))
}

fn tools(rows: &[ToolRow]) -> Tidy {
    let columns = "tool prs tp fp fn precision recall f1 precision_low precision_high recall_low recall_high f1_low f1_high";
    tidy(
        "tools",
        columns,
        rows.iter().map(|t| {
            let head = cells![
                t.tool,
                t.prs,
                t.tp,
                t.fp,
                t.missed,
                t.precision.rate,
                t.recall.rate,
                t.f1.rate
            ];
            [head, ends(t.precision.interval), ends(t.recall.interval), ends(t.f1.interval)]
                .concat()
        }),
    )
}
