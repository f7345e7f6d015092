//! Version 2 of a label sheet: the headings and words that are written.
//!
//! Version 1 has no selection of the weighted order, and calls the `body` column `why`.
//! People and spreadsheets edit a sheet, so it is read in any spelling that [`cell`] knows.

use crate::{
    model::labels::{Draw, FindingLabel, Labeller},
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

/// Each word for how a finding was selected, whether that is an even sample, and its draw.
const SELECTIONS: [(&str, bool, Option<Draw>); 4] = [
    ("priority", false, None),
    ("sample", true, None),
    ("weighted", false, Some(Draw::Open)),
    ("weighted-sample", false, Some(Draw::Fixed)),
];

/// The context column that a heading stands for.
pub(super) fn context_column(heading: &[u8]) -> String {
    let name = String::from_utf8_lossy(heading).trim().to_lowercase();
    if name == "why" { "body".into() } else { name }
}

/// The cells of a row that hold its label.
pub(super) struct LabelCells {
    pub(super) label: &'static str,
    pub(super) labelled_by: &'static str,
    pub(super) selection: &'static str,
}

impl From<FindingLabel> for LabelCells {
    fn from(FindingLabel { real, by, sampled, draw, .. }: FindingLabel) -> Self {
        let selection = SELECTIONS.iter().find(|word| (word.1, word.2) == (sampled, draw));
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
            selection: selection.map_or("sample", |word| word.0),
        }
    }
}

pub(super) fn label_in(row: &InputRow, places: [ColumnPlace; 3]) -> Result<FindingLabel, String> {
    let [label, labelled_by, selection] = places;
    let real = row.parse(label, cell::label)?;
    let by = row.parse(labelled_by, cell::labeller)?;
    let (sampled, draw) = row.parse(selection, selected)?;
    // A draw says which findings a person was given, and a model may have been given others.
    let draw = draw.filter(|_| by != Labeller::Model);
    Ok(FindingLabel { real, by, model_label: None, sampled, draw })
}

fn selected(text: &str) -> Result<(bool, Option<Draw>), &'static str> {
    match SELECTIONS.iter().find(|(word, ..)| text.eq_ignore_ascii_case(word)) {
        Some(&(_, sampled, draw)) => Ok((sampled, draw)),
        None if cell::is_missing(text) => Ok((false, None)),
        None => Err("weighted, weighted-sample, sample, priority or nothing"),
    }
}
