//! The cells that are in no known column.
//!
//! A row without a finding stands for a clean review, unless such a cell may hold the finding or a failure.

use std::collections::BTreeSet;

use super::row::PostedRow;
use crate::readers::stated_outcome::StatedOutcome;

#[derive(Default)]
pub(super) struct IgnoredCells {
    /// The columns that some finding fills. They say something about any review, such as its date.
    beside_findings: BTreeSet<String>,
    /// The position of a row without a finding, a column that it fills, and whether with a bad outcome.
    in_empty_rows: Vec<(usize, String, bool)>,
}

impl IgnoredCells {
    /// `row` is at `position`, and has `text` in the ignored `column`.
    pub(super) fn add(&mut self, position: usize, row: &PostedRow, column: &str, text: &str) {
        if text.is_empty() {
            return;
        }
        if row.finding.is_none() {
            let is_bad = StatedOutcome::parse(text).is_some_and(|it| it != StatedOutcome::Accepted);
            self.in_empty_rows.push((position, column.to_owned(), is_bad));
        } else if !self.beside_findings.contains(column) {
            self.beside_findings.insert(column.to_owned());
        }
    }

    /// Adds the cells of further rows, the first of which is at `start`.
    pub(super) fn append(&mut self, further: Self, start: usize) {
        self.beside_findings.extend(further.beside_findings);
        for (position, column, is_bad) in further.in_empty_rows {
            self.in_empty_rows.push((start + position, column, is_bad));
        }
    }

    /// Marks each row that is not known to be clean.
    pub(super) fn mark(self, rows: &mut [PostedRow]) {
        for (position, column, is_bad) in self.in_empty_rows {
            if is_bad || !self.beside_findings.contains(&column) {
                rows[position].unread_column.get_or_insert(column);
            }
        }
    }
}
