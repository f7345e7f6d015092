//! Version 1 of a label sheet: the headings and words that are written.
//!
//! People and spreadsheets edit a sheet, so it is read in any spelling that [`cell`] knows.

use crate::{
    model::labels::{FindingLabel, Labeller},
    table::{
        Column, cell,
        rows::{ColumnPlace, InputRow},
    },
};

/// The sheet's own columns, with their headings.
pub(super) const COLUMNS: [(Column, &str); 5] = [
    (Column::Case, "case"),
    (Column::Finding, "finding"),
    (Column::Label, "label"),
    (Column::LabelledBy, "labelled_by"),
    (Column::Selection, "selection"),
];

/// The selection of a finding that was drawn at random.
pub(super) const SAMPLED: &str = "sample";

/// The cells of a row that hold its label.
pub(super) struct LabelCells {
    pub(super) label: &'static str,
    pub(super) labelled_by: &'static str,
    pub(super) selection: &'static str,
}

impl From<FindingLabel> for LabelCells {
    fn from(FindingLabel { real, by, sampled }: FindingLabel) -> Self {
        Self {
            label: match real {
                Some(true) => "true",
                Some(false) => "false",
                None => "",
            },
            labelled_by: match by {
                Labeller::Person => "person",
                Labeller::Model => "model",
                Labeller::Simulator => "simulator",
                Labeller::Unstated => "",
            },
            selection: if sampled { SAMPLED } else { "priority" },
        }
    }
}

pub(super) fn label_in(row: &InputRow, places: [ColumnPlace; 3]) -> Result<FindingLabel, String> {
    let [label, labelled_by, selection] = places;
    Ok(FindingLabel {
        real: row.parse(label, cell::label)?,
        by: row.parse(labelled_by, cell::labeller)?,
        sampled: row.parse(selection, cell::is_sampled)?,
    })
}
