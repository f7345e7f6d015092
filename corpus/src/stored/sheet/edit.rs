//! Adds findings to a sheet, and fills in their labels.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use super::{
    rewrite::rewrite,
    v2::{self, COLUMNS, LabelCells},
};
use crate::{
    InputError,
    model::labels::{FindingLabel, Labeller, Targets},
    table::{Column, defuse},
};

/// A sheet, which need not exist yet.
///
/// What is there stays as it was saved, and new rows follow its columns, separator and line ends.
/// A row that a model labelled is never changed: a person's label goes in a row of its own.
pub struct LabelSheet<'a> {
    pub path: &'a Path,
    /// The columns that help to judge a row, for a new sheet.
    pub context: &'a [&'a str],
    /// Says which finding a row is about, if its ids are no longer spelt as they were written.
    pub targets: &'a Targets,
}

/// A finding to be labelled.
#[derive(Clone, Debug)]
pub struct SheetRow {
    /// The case's [name](crate::Case::name).
    pub case: String,
    /// The finding's key.
    pub finding: String,
    /// Its label, which is usually still empty, and how it was selected.
    pub label: FindingLabel,
    /// A cell for each context column.
    pub context: Vec<String>,
}

/// Who is to label the rows that are added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FilledBy {
    /// A finding gets a second row if a model labelled its first.
    Person,
    /// Perhaps the model that filled in the sheet so far, which must not get its findings twice.
    Anyone,
}

/// What [`LabelSheet::add`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SheetChange {
    /// The rows that it added.
    pub added: usize,
    /// The rows that were there before.
    pub kept: usize,
}

impl LabelSheet<'_> {
    /// Adds `rows`. A finding that has a row is not added again, but is marked as now drawn.
    pub fn add(&self, rows: &[SheetRow], filled_by: FilledBy) -> Result<SheetChange, InputError> {
        let key_of = |row: &SheetRow| self.key(&row.case, &row.finding);
        let draws: HashMap<_, _> = rows.iter().map(|row| (key_of(row), row.label.draw)).collect();
        rewrite(self.path, self.context, |table, sheet| {
            let [case, finding, label_cells @ ..] = table.places(COLUMNS.map(|it| it.0))?;
            let mut present = HashSet::new();
            let mut kept = 0;
            // New rows spell a case as the sheet does, since two spellings would be read as two cases.
            let mut spellings = HashMap::new();
            table.each(|row| {
                let written = row.name(case)?;
                let key = self.key(&written, &row.name(finding)?);
                if written == key.0 || !spellings.contains_key(&key.0) {
                    spellings.insert(key.0.clone(), written.to_string());
                }
                kept += 1;
                let label = v2::label_in(row, label_cells)?;
                if label.by_model().is_some() {
                    present.extend((filled_by == FilledBy::Anyone).then_some(key));
                    return Ok(());
                }
                let draw = draws.get(&key).copied().flatten();
                // A sample of 0.1.0 stands only while all of its rows say so.
                if draw > label.draw && !label.sampled {
                    let cells = LabelCells::from(FindingLabel { draw, ..label });
                    sheet.set_cells(row, &[(Column::Selection, cells.selection)]);
                }
                present.insert(key);
                Ok(())
            })?;

            let columns: Vec<_> = sheet.headings.iter().map(|it| self.column(it)).collect();
            let new = rows.iter().filter(|row| present.insert(key_of(row)));
            let new = new.map(|row| {
                let case = spellings.get(&row.case).unwrap_or(&row.case);
                columns.iter().map(|column| column.cell(row, case)).collect()
            });
            sheet.added = new.collect();
            Ok(SheetChange { added: sheet.added.len(), kept })
        })
    }

    /// Records a person's answer for a finding that has been added. `None` takes an answer back.
    pub fn answer(&self, case: &str, finding: &str, real: Option<bool>) -> Result<(), InputError> {
        let wanted = self.key(case, finding);
        let by = if real.is_some() { Labeller::Person } else { Labeller::Unstated };
        let new = LabelCells::from(FindingLabel { real, by, ..FindingLabel::default() });
        let cells = [(Column::Label, new.label), (Column::LabelledBy, new.labelled_by)];
        rewrite(self.path, self.context, |table, sheet| {
            let [case, finding, label_cells @ ..] = table.places(COLUMNS.map(|it| it.0))?;
            let mut is_saved = false;
            table.each(|row| {
                let is_wanted = self.key(&row.name(case)?, &row.name(finding)?) == wanted;
                if is_wanted && v2::label_in(row, label_cells)?.by_model().is_none() {
                    sheet.set_cells(row, &cells);
                    is_saved = true;
                }
                Ok(())
            })?;
            let why = "this finding's row has been removed meanwhile; run `retrial label` again";
            is_saved.then_some(()).ok_or_else(|| InputError::new(self.path, why))
        })
    }

    fn key(&self, case: &str, finding: &str) -> (String, String) {
        let (case, finding) = self.targets.finding(case, finding);
        (case.trim().to_owned(), finding.trim().to_owned())
    }

    fn column(&self, heading: &[u8]) -> SheetColumn {
        let wanted = v2::context_column(heading);
        let in_context = self.context.iter().position(|&column| column == wanted);
        SheetColumn { known_as: Column::of(heading), in_context }
    }
}

/// What the heading of a column asks for.
struct SheetColumn {
    known_as: Option<Column>,
    in_context: Option<usize>,
}

impl SheetColumn {
    fn cell(&self, row: &SheetRow, case: &str) -> String {
        let cells = LabelCells::from(row.label);
        match self.known_as {
            Some(Column::Case) => defuse(case).into(),
            Some(Column::Finding) => defuse(&row.finding).into(),
            Some(Column::Label) => cells.label.into(),
            Some(Column::LabelledBy) => cells.labelled_by.into(),
            Some(Column::Selection) => cells.selection.into(),
            _ => {
                let cell = self.in_context.and_then(|index| row.context.get(index));
                cell.map(|cell| defuse(cell).into()).unwrap_or_default()
            }
        }
    }
}
