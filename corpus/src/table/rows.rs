//! The rows under a header.

use std::{borrow::Cow, io::Read, ops::Range};

use csv::ByteRecord;
use itertools::Itertools;
use rayon::prelude::*;

use super::{
    formula,
    header::{Column, HeaderRow},
    parts,
};
use crate::{InputError, files::limits};

const PART_BYTES: usize = 128 << 10;
const PARTS_AT_ONCE: usize = 16;

pub(crate) struct InputTable<'a> {
    file: &'a str,
    pub(crate) bytes: &'a [u8],
    pub(crate) header: HeaderRow,
}

/// A column, and where this table has it.
#[derive(Clone, Copy)]
pub(crate) struct ColumnPlace {
    column: Column,
    pub(crate) index: Option<usize>,
}

pub(crate) struct InputRow<'a> {
    pub(crate) cells: &'a ByteRecord,
    /// Where it is in the file, give or take line ends.
    pub(crate) span: Range<usize>,
}

impl<'a> InputTable<'a> {
    pub(crate) fn open(file: &'a str, bytes: &'a [u8]) -> Result<Self, InputError> {
        let header = HeaderRow::find(bytes);
        let header = header.ok_or_else(|| InputError::new(file, "no header row was found"))?;
        Ok(Self { file, bytes, header })
    }

    /// Where these columns are. Two columns with one heading are ambiguous.
    pub(crate) fn places<const N: usize>(
        &self,
        columns: [Column; N],
    ) -> Result<[ColumnPlace; N], InputError> {
        let mut repeated = self.header.columns.iter().flatten().filter(|c| columns.contains(c));
        let repeated = repeated.by_ref().map(Column::to_string).duplicates().next();
        if let Some(column) = repeated {
            let message = format!("two columns are headed `{column}`; rename one");
            return Err(self.error(self.header.span.start, message));
        }
        Ok(columns.map(|column| ColumnPlace { column, index: self.header.position(column) }))
    }

    /// The heading and the position of each column that is none of `columns`.
    pub(crate) fn columns_apart_from(&self, columns: &[Column]) -> Vec<(String, usize)> {
        let is_other = |heading: &[u8]| Column::of(heading).is_none_or(|it| !columns.contains(&it));
        let others = self.header.headings.iter().zip(0..).filter(|(heading, _)| is_other(heading));
        let named =
            others.map(|(heading, at)| (String::from_utf8_lossy(heading).trim().to_owned(), at));
        named.filter(|(name, _)| !name.is_empty()).sorted().collect()
    }

    /// The headings that are none of `columns`, in order.
    pub(crate) fn headings_apart_from(&self, columns: &[Column]) -> Vec<String> {
        self.columns_apart_from(columns).into_iter().map(|(heading, _)| heading).collect()
    }

    pub(crate) fn is_titled_synthetic(&self) -> bool {
        let title = String::from_utf8_lossy(&self.bytes[..self.header.span.start]);
        title.to_lowercase().contains("synthetic")
    }

    /// Has `read` take runs of rows side by side, and gives `keep` the results in order.
    pub(crate) fn read_in_parts<T: Send>(
        &self,
        read: impl Fn(Range<usize>) -> Result<T, InputError> + Sync,
        mut keep: impl FnMut(T),
    ) -> Result<(), InputError> {
        let all = parts::split(self.bytes, self.header.span.end, self.header.separator, PART_BYTES);
        for some in all.chunks(PARTS_AT_ONCE) {
            let results: Vec<_> = some.par_iter().map(|rows| read(rows.clone())).collect();
            for result in results {
                keep(result?);
            }
        }
        Ok(())
    }

    /// Visits every row that is neither blank nor the header again, up to the first bad one.
    pub(crate) fn each(
        &self,
        visit: impl FnMut(&InputRow) -> Result<(), String>,
    ) -> Result<(), InputError> {
        self.each_in(self.header.span.end..self.bytes.len(), visit)
    }

    pub(crate) fn each_in(
        &self,
        part: Range<usize>,
        mut visit: impl FnMut(&InputRow) -> Result<(), String>,
    ) -> Result<(), InputError> {
        let HeaderRow { separator, headings, .. } = &self.header;
        let mut reader = reader(self.bytes[part.clone()].take(limits::ROW.0), *separator);
        let mut cells = ByteRecord::new();
        let mut span = part.start..part.start;
        while reader.read_byte_record(&mut cells).map_err(|error| self.error(span.end, error))? {
            span = span.end..part.start + reader.position().byte() as usize;
            if span.len() as u64 >= limits::ROW.0 {
                let message = format!("this row is longer than the limit of {}", limits::ROW);
                return Err(self.error(span.start, message));
            }
            reader.get_mut().set_limit(limits::ROW.0);
            let is_filled = |cell: &[u8]| !cell.trim_ascii().is_empty();
            if cells.as_slice() == headings.as_slice() || !is_filled(cells.as_slice()) {
                continue;
            }
            let visited = if span.end == self.bytes.len() && self.leaves_a_quote_open(&span) {
                Err("a quotation mark is never closed, so the rows below it cannot be read".into())
            } else if cells.len() > headings.len()
                && cells.iter().skip(headings.len()).any(is_filled)
            {
                let separator = char::from(*separator);
                Err(format!(
                    "this row has more cells than the header; \
                     put quotation marks around a value that contains {separator:?}"
                ))
            } else {
                visit(&InputRow { cells: &cells, span: span.clone() })
            };
            visited.map_err(|message| self.error(span.start, message))?;
        }
        Ok(())
    }

    fn leaves_a_quote_open(&self, span: &Range<usize>) -> bool {
        // Only an open quotation swallows a row that is added after it.
        let extended = [&self.bytes[span.clone()], b"\nnext"].concat();
        reader(extended.as_slice(), self.header.separator).byte_records().count() == 1
    }

    /// An error in the row that starts at or after `offset`.
    pub(crate) fn error(&self, offset: usize, message: impl std::fmt::Display) -> InputError {
        let before = &self.bytes[..trimmed(self.bytes, offset..self.bytes.len()).start];
        let ends = |end| memchr::memchr_iter(end, before).count();
        let line = ends(b'\n').max(ends(b'\r')) + 1;
        InputError::new(self.file, message).at(format!("line {line}"))
    }
}

impl InputRow<'_> {
    /// The cell without surrounding space. It is empty if the table or the row lacks it.
    #[inline]
    pub(crate) fn text(&self, place: ColumnPlace) -> Cow<'_, str> {
        place.index.map_or("".into(), |index| self.text_at(index))
    }

    #[inline]
    pub(crate) fn text_at(&self, index: usize) -> Cow<'_, str> {
        let Some(cell) = self.cells.get(index) else {
            return "".into();
        };
        match str::from_utf8(cell) {
            Ok(text) => unpadded(text).into(),
            Err(_) => unpadded(&String::from_utf8_lossy(cell)).to_owned().into(),
        }
    }

    /// The text of a cell as it was before it was made safe for a spreadsheet.
    pub(crate) fn undefused_at(&self, index: usize) -> String {
        formula::restore(&self.text_at(index)).to_owned()
    }

    /// A cell that names something, and so must be filled in.
    #[inline]
    pub(crate) fn name(&self, place: ColumnPlace) -> Result<Cow<'_, str>, String> {
        match self.text(place) {
            name if name.is_empty() => Err(format!("`{}` is empty; fill it in", place.column)),
            name if name.starts_with('\'') => Ok(formula::restore(&name).to_owned().into()),
            name => Ok(name),
        }
    }

    /// The value of a cell. `parse` fails with what it expected.
    pub(crate) fn parse<T>(
        &self,
        place: ColumnPlace,
        parse: impl FnOnce(&str) -> Result<T, &'static str>,
    ) -> Result<T, String> {
        let text = self.text(place);
        parse(&text).map_err(|expected| {
            let found = retrial_harness::text::clip(&text, 60);
            format!("`{}` is {found:?}; expected {expected}", place.column)
        })
    }
}

/// The csv crate keeps the quotation marks of a cell that has a space before them.
fn unpadded(cell: &str) -> &str {
    let text = cell.trim();
    let quoted = || text.strip_prefix('"')?.strip_suffix('"');
    if cell.starts_with(' ') { quoted().unwrap_or(text) } else { text }
}

pub(crate) fn reader<R: Read>(bytes: R, separator: u8) -> csv::Reader<R> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).from_reader(bytes)
}

/// `span` without the line ends around it.
pub(crate) fn trimmed(bytes: &[u8], span: Range<usize>) -> Range<usize> {
    let is_text = |byte: &u8| !b"\r\n".contains(byte);
    let text = &bytes[span.clone()];
    let start = span.start + text.iter().position(is_text).unwrap_or(0);
    start..text.iter().rposition(is_text).map_or(start, |last| span.start + last + 1)
}
