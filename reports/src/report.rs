//! One result in every format.

use std::{
    io::{self, Write},
    rc::Rc,
};

use retrial_replay::{
    calibrate::Calibration, details::Details, diff::Diff, gate::Gate, run::Replay, sweep::Sweep,
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Document, render, tables, views};

/// The result of a command that has reports. This is the shape of `report.json`.
#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct Report<'a> {
    #[serde(flatten)]
    pub subject: CommandResult<'a>,
    /// Single cases behind it. Only `--out` adds them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<&'a Details>,
}

/// The results that have reports.
#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(tag = "command", rename_all = "snake_case")]
pub enum CommandResult<'a> {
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
        #[serde(flatten)]
        gate: &'a Gate,
        /// The command that accepts the cases as they are.
        accept: Option<&'a str>,
    },
}

impl<'a> Report<'a> {
    pub fn document(&self) -> Document {
        match self.subject {
            CommandResult::Replay(replay) => views::replay::document(replay, self.details),
            CommandResult::Calibrate(calibration) => {
                views::calibrate::document(calibration, self.details)
            }
            CommandResult::Sweep(sweep) => views::sweep::document(sweep, self.details),
            CommandResult::Diff(diff) => views::diff::document(diff, self.details),
            CommandResult::Gate { gate, accept } => {
                views::gate::document(gate, accept, self.details)
            }
        }
    }

    /// The files that `--out` writes.
    pub fn files(self) -> Vec<ReportFile<'a>> {
        let document = Rc::new(self.document());
        let page = Rc::clone(&document);
        let synthetic = document.synthetic;
        let mut files = vec![
            ReportFile::new("report.html", render::html::SIGNATURE, move |out| {
                render::html::write(out, &page)
            }),
            ReportFile::new("report.md", render::markdown::SIGNATURE, move |out| {
                render::markdown::write(out, &document)
            }),
            ReportFile::new("report.json", "{\n  \"command\": ", move |out| {
                render::json::write(out, &self)
            }),
        ];
        let tables = match self.subject {
            CommandResult::Replay(replay) => tables::replay(replay),
            CommandResult::Calibrate(calibration) => tables::calibration(calibration),
            CommandResult::Sweep(sweep) => vec![tables::sweep(sweep)],
            CommandResult::Diff(diff) => tables::diff(diff),
            CommandResult::Gate { gate, .. } => {
                files.push(ReportFile::new("junit.xml", "name=\"retrial gate", |out| {
                    render::junit::write(out, gate)
                }));
                tables::gate(gate)
            }
        };
        // Empty tables are written too, so that none is left over from an earlier run.
        files.extend(tables.into_iter().map(|table| {
            ReportFile::new(format!("{}.csv", table.name), table.signature.clone(), move |out| {
                render::csv::write(out, &table, synthetic)
            })
        }));
        files
    }
}

pub struct ReportFile<'a> {
    pub name: String,
    /// Text near the start of every such file, which tells an earlier report from a user's own file.
    pub signature: String,
    /// Writes its content.
    pub fill: WriteContent<'a>,
}

type WriteContent<'a> = Box<dyn Fn(&mut dyn Write) -> io::Result<()> + 'a>;

impl<'a> ReportFile<'a> {
    fn new(
        name: impl Into<String>,
        signature: impl Into<String>,
        fill: impl Fn(&mut dyn Write) -> io::Result<()> + 'a,
    ) -> Self {
        Self { name: name.into(), signature: signature.into(), fill: Box::new(fill) }
    }
}
