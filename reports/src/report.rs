//! One result in every format.

use std::io::{self, Write};

use retrial_replay::{
    calibrate::Calibration, details::Details, diff::Diff, gate::Gate, run::Replay, sweep::Sweep,
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Document, render, tables, views};

/// The result of a command that has reports. This is the shape of `report.json`.
#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct Report<'a> {
    /// The result.
    #[serde(flatten)]
    pub subject: Subject<'a>,
    /// Single cases behind it. Only `--out` adds them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<&'a Details>,
}

/// The results that have reports.
#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(tag = "command", rename_all = "snake_case")]
pub enum Subject<'a> {
    /// `retrial replay`.
    Replay(&'a Replay),
    /// `retrial calibrate`.
    Calibrate(&'a Calibration),
    /// `retrial sweep`.
    Sweep(&'a Sweep),
    /// `retrial diff`.
    Diff(&'a Diff),
    /// `retrial gate`.
    Gate {
        /// The result.
        #[serde(flatten)]
        gate: &'a Gate,
        /// The command that accepts the cases as they are.
        accept: Option<&'a str>,
    },
}

impl Report<'_> {
    /// The result in words.
    pub fn document(&self) -> Document {
        match self.subject {
            Subject::Replay(replay) => views::replay::document(replay, self.details),
            Subject::Calibrate(calibration) => {
                views::calibrate::document(calibration, self.details)
            }
            Subject::Sweep(sweep) => views::sweep::document(sweep, self.details),
            Subject::Diff(diff) => views::diff::document(diff, self.details),
            Subject::Gate { gate, accept } => views::gate::document(gate, accept, self.details),
        }
    }

    /// Calls `save` with the name and content of each file that `--out` writes.
    pub fn files<E>(
        &self,
        mut save: impl FnMut(&str, &dyn Fn(&mut dyn Write) -> io::Result<()>) -> Result<(), E>,
    ) -> Result<(), E> {
        let document = self.document();
        save("report.html", &|out| render::html::write(out, &document))?;
        save("report.md", &|out| render::markdown::write(out, &document))?;
        save("report.json", &|out| render::json::write(out, self))?;
        let tables = match self.subject {
            Subject::Replay(replay) => tables::replay(replay),
            Subject::Calibrate(calibration) => tables::calibration(calibration),
            Subject::Sweep(sweep) => vec![tables::sweep(sweep, sweep.policies.iter())],
            Subject::Diff(diff) => tables::diff(diff),
            Subject::Gate { gate, .. } => {
                save("junit.xml", &|out| render::junit::write(out, gate))?;
                tables::gate(gate)
            }
        };
        // Empty tables are written too, so that none is left over from an earlier run.
        let name = |table: &tables::Tidy| format!("{}.csv", table.name);
        tables.iter().try_for_each(|table| {
            save(&name(table), &|out| render::csv::write(out, table, document.synthetic))
        })
    }
}
