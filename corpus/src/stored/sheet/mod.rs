//! Label sheets, which `retrial label` writes and people fill in.

mod v1;

use std::{
    collections::{HashMap, HashSet},
    fs, io,
    ops::Range,
    path::Path,
};

use csv::ByteRecord;
use encoding_rs::Encoding;
use itertools::Itertools;

use self::v1::COLUMNS;
use crate::{
    InputError,
    files::{Blocks, Source, atomic, decode},
    model::labels::{FindingLabel, Labels, Targets},
    reading::{Detector, Reader},
    table::{Column, InputTable, TableKind, defuse, rows},
};

pub(crate) const READER: Reader = Reader {
    read_labels: Some(read),
    ..Reader::new("label_sheet", "label sheet", Detector::TableHeader(TableKind::Labels))
};

/// A finding to be labelled.
#[derive(Clone, Debug)]
pub struct SheetRow {
    /// The case's [name](crate::Case::name).
    pub case: String,
    /// The finding's key.
    pub finding: String,
    /// Its label, which is usually still empty, and whether it was drawn at random.
    pub label: FindingLabel,
    /// A cell for each context column.
    pub context: Vec<String>,
}

/// What [`add_to_label_sheet`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SheetChange {
    /// The rows that it added.
    pub added: usize,
    /// The rows that were there before.
    pub kept: usize,
}

fn read(blocks: &Blocks) -> Result<Labels, InputError> {
    let source = Source::load(blocks)?;
    let table = InputTable::open(&source.name, source.bytes())?;
    let [case, finding, label_cells @ ..] = table.places(COLUMNS.map(|(column, _)| column))?;
    let mut labels = Labels::default();
    table.each(|row| {
        let label = v1::label_in(row, label_cells)?;
        let added = labels.add_finding(&row.name(case)?, &row.name(finding)?, label);
        added.map_err(|conflict| conflict.to_string())
    })?;
    Ok(labels)
}

/// Adds `rows` to the sheet at `path`, or starts one with the `context` columns.
///
/// What is there stays as it was saved, and new rows follow its columns, separator and line ends.
/// A finding that has a row is not added again, but is marked if it has now been drawn at random.
/// `targets` says which finding a row is about if its ids are no longer spelt as they were written.
pub fn add_to_label_sheet(
    path: &Path,
    context: &[&str],
    rows: &[SheetRow],
    targets: &Targets,
) -> Result<SheetChange, InputError> {
    let _lock =
        lock(path).map_err(|error| InputError::new(path, format!("cannot lock: {error}")))?;
    let saved = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        saved => saved.map_err(|error| InputError::unreadable(path, &error))?,
    };
    let mut text = decode(&saved).into_owned();
    let is_new = text.trim_ascii().is_empty();
    if is_new {
        let separator = if path.extension().is_some_and(|end| end == "tsv") { "\t" } else { "," };
        let own = COLUMNS.map(|(_, heading)| heading);
        text = own.iter().chain(context).join(separator).into();
    }
    let file = path.display().to_string();
    let table = InputTable::open(&file, &text).ok();
    let table = table.filter(|table| table.header.kind() == TableKind::Labels);
    let refusal = || InputError::new(path, "this file is not a label sheet; choose another name");
    let (sheet, change) = extended(&table.ok_or_else(refusal)?, context, rows, targets)?;
    // Without the mark, Excel reads UTF-8 as the local code page.
    let needs_mark = Encoding::for_bom(&saved).is_some() || (saved.is_ascii() && !sheet.is_ascii());
    atomic::write(path, |out| {
        out.write_all(if needs_mark { "\u{feff}" } else { "" }.as_bytes())?;
        out.write_all(&sheet)
    })?;
    Ok(change)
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

fn extended(
    table: &InputTable,
    context: &[&str],
    rows: &[SheetRow],
    targets: &Targets,
) -> Result<(Vec<u8>, SheetChange), InputError> {
    let [case, finding, ..] = table.places(COLUMNS.map(|(column, _)| column))?;
    let mut headings = table.header.headings.clone();
    let lacking = COLUMNS.iter().filter(|(column, _)| table.header.position(*column).is_none());
    headings.extend(lacking.map(|(_, heading)| heading));
    let mut sheet = Rewrite { table, text: Vec::new(), copied: 0 };
    if headings.len() > table.header.headings.len() {
        sheet.replace(table.header.span.clone(), &headings);
    }

    let key_of = |case: &str, finding: &str| {
        let (case, finding) = targets.finding(case, finding);
        (case.trim().to_owned(), finding.trim().to_owned())
    };
    let key = |row: &SheetRow| key_of(&row.case, &row.finding);
    let drawn: HashSet<_> = rows.iter().filter(|row| row.label.sampled).map(key).collect();
    let mut present = HashSet::new();
    let mut kept = 0;
    // New rows spell a case as the sheet does, since two spellings would be read as two cases.
    let mut spellings = HashMap::new();
    table.each(|row| {
        let written = row.name(case)?;
        let key = key_of(&written, &row.name(finding)?);
        if written == key.0 || !spellings.contains_key(&key.0) {
            spellings.insert(key.0.clone(), written.to_string());
        }
        if drawn.contains(&key) {
            let cells =
                headings.iter().enumerate().map(|(index, heading)| match Column::of(heading) {
                    Some(Column::Selection) => v1::SAMPLED.as_bytes(),
                    _ => row.cells.get(index).unwrap_or_default(),
                });
            sheet.replace(rows::trimmed(table.bytes, row.span.clone()), &cells.collect());
        }
        present.insert(key);
        kept += 1;
        Ok(())
    })?;

    let context: HashMap<_, _> = context.iter().map(|name| name.to_lowercase()).zip(0..).collect();
    let new = rows.iter().filter(|row| present.insert(key(row)));
    let new = new.map(|row| {
        let case = spellings.get(&row.case).unwrap_or(&row.case).clone();
        SheetRow { case, ..row.clone() }
    });
    let new = new.map(|row| headings.iter().map(|heading| row.cell(heading, &context)).collect());
    let new: Vec<ByteRecord> = new.collect();
    Ok((sheet.finish(&new), SheetChange { added: new.len(), kept }))
}

impl SheetRow {
    fn cell(&self, heading: &[u8], context: &HashMap<String, usize>) -> String {
        let cells = v1::LabelCells::from(self.label);
        match Column::of(heading) {
            Some(Column::Case) => defuse(&self.case).into(),
            Some(Column::Finding) => defuse(&self.finding).into(),
            Some(Column::Label) => cells.label.into(),
            Some(Column::LabelledBy) => cells.labelled_by.into(),
            Some(Column::Selection) => cells.selection.into(),
            _ => {
                let index = context.get(&String::from_utf8_lossy(heading).trim().to_lowercase());
                let cell = index.and_then(|&index| self.context.get(index));
                cell.map(|cell| defuse(cell).into()).unwrap_or_default()
            }
        }
    }
}

/// A copy of a table's text in which some records are replaced.
struct Rewrite<'a> {
    table: &'a InputTable<'a>,
    text: Vec<u8>,
    copied: usize,
}

impl Rewrite<'_> {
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

    fn finish(mut self, new: &[ByteRecord]) -> Vec<u8> {
        let line_end: &[u8] = match self.table.bytes[self.table.header.span.end..] {
            [b'\r', b'\n', ..] => b"\r\n",
            [b'\r', ..] => b"\r",
            _ => b"\n",
        };
        self.text.extend(&self.table.bytes[self.copied..]);
        if !matches!(self.text.last(), Some(b'\r' | b'\n')) {
            self.text.extend(line_end);
        }
        for record in new {
            self.push(record);
            self.text.extend(line_end);
        }
        self.text
    }
}
