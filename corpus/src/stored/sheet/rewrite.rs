//! Changes some rows of a sheet, and leaves every other byte as it was saved.

use std::{fs, io, ops::Range, path::Path};

use csv::ByteRecord;
use encoding_rs::Encoding;
use itertools::Itertools;

use super::v2::COLUMNS;
use crate::{
    InputError,
    files::{atomic, decode},
    table::{
        Column, InputTable, TableKind,
        rows::{self, InputRow},
    },
};

/// A copy of a sheet's text in which some records are replaced.
pub(super) struct Rewrite<'a> {
    table: &'a InputTable<'a>,
    /// The sheet's headings, followed by any of our own that it lacked.
    pub(super) headings: ByteRecord,
    /// The rows to put at the end.
    pub(super) added: Vec<ByteRecord>,
    text: Vec<u8>,
    copied: usize,
}

/// Saves the sheet at `path` as `change` leaves it. A new one gets the `context` columns.
pub(super) fn rewrite<T>(
    path: &Path,
    context: &[&str],
    change: impl FnOnce(&InputTable, &mut Rewrite) -> Result<T, InputError>,
) -> Result<T, InputError> {
    let _lock =
        lock(path).map_err(|error| InputError::new(path, format!("cannot lock: {error}")))?;
    let saved = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        saved => saved.map_err(|error| InputError::unreadable(path, &error))?,
    };
    let mut text = decode(&saved).into_owned();
    if text.trim_ascii().is_empty() {
        let separator = if path.extension().is_some_and(|end| end == "tsv") { "\t" } else { "," };
        let own = COLUMNS.map(|(_, heading)| heading);
        text = own.iter().chain(context).join(separator).into();
    }
    let file = path.display().to_string();
    let table = InputTable::open(&file, &text).ok();
    let table = table.filter(|table| table.header.kind() == TableKind::Labels);
    let refusal = || InputError::new(path, "this file is not a label sheet; choose another name");
    let table = table.ok_or_else(refusal)?;

    let mut sheet = Rewrite::new(&table);
    let result = change(&table, &mut sheet)?;
    let sheet = sheet.finish();
    // Without the mark, Excel reads UTF-8 as the local code page.
    let needs_mark = Encoding::for_bom(&saved).is_some() || (saved.is_ascii() && !sheet.is_ascii());
    atomic::write(path, |out| {
        out.write_all(if needs_mark { "\u{feff}" } else { "" }.as_bytes())?;
        out.write_all(&sheet)
    })?;
    Ok(result)
}

/// Waits until no other run is adding to `sheet`, and keeps them waiting while the result is open.
///
/// The sheet itself cannot be locked, since writing it puts another file in its place.
fn lock(sheet: &Path) -> io::Result<fs::File> {
    let sheet = fs::canonicalize(sheet).or_else(|_| std::path::absolute(sheet))?;
    let folder = sheet.parent().unwrap_or(&sheet);
    fs::create_dir_all(folder)?;
    // Only Unix can lock a folder, which leaves no file behind.
    let lock = if cfg!(unix) {
        fs::File::open(folder)?
    } else {
        fs::File::create(folder.join(".retrial-label.lock"))?
    };
    lock.lock()?;
    Ok(lock)
}

impl<'a> Rewrite<'a> {
    fn new(table: &'a InputTable<'a>) -> Self {
        let header = &table.header;
        let mut headings = header.headings.clone();
        let lacking = COLUMNS.iter().filter(|(column, _)| header.position(*column).is_none());
        headings.extend(lacking.map(|(_, heading)| heading));
        let mut sheet = Self { table, headings, added: Vec::new(), text: Vec::new(), copied: 0 };
        if sheet.headings.len() > header.headings.len() {
            sheet.replace(header.span.clone(), &sheet.headings.clone());
        }
        sheet
    }

    /// Gives `row` these cells. Rows must be changed from the top down.
    pub(super) fn set_cells(&mut self, row: &InputRow, cells: &[(Column, &str)]) {
        let record = self.headings.iter().enumerate().map(|(index, heading)| {
            let new = cells.iter().find(|(column, _)| Some(*column) == Column::of(heading));
            new.map_or(row.cells.get(index).unwrap_or_default(), |(_, text)| text.as_bytes())
        });
        self.replace(rows::trimmed(self.table.bytes, row.span.clone()), &record.collect());
    }

    fn replace(&mut self, span: Range<usize>, record: &ByteRecord) {
        self.text.extend(&self.table.bytes[self.copied..span.start]);
        self.push(record);
        self.copied = span.end;
    }

    fn push(&mut self, record: &ByteRecord) {
        let mut builder = csv::WriterBuilder::new();
        let mut writer = builder.delimiter(self.table.header.separator).from_writer(&mut self.text);
        writer.write_byte_record(record).expect("writing to memory cannot fail");
        drop(writer);
        self.text.pop();
    }

    fn finish(mut self) -> Vec<u8> {
        let line_end: &[u8] = match self.table.bytes[self.table.header.span.end..] {
            [b'\r', b'\n', ..] => b"\r\n",
            [b'\r', ..] => b"\r",
            _ => b"\n",
        };
        self.text.extend(&self.table.bytes[self.copied..]);
        if !matches!(self.text.last(), Some(b'\r' | b'\n')) {
            self.text.extend(line_end);
        }
        for record in std::mem::take(&mut self.added) {
            self.push(&record);
            self.text.extend(line_end);
        }
        self.text
    }
}
