//! Grouping tables, a row for each file: `file,loop,round,verdict`.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    fs,
    path::{Path, PathBuf},
};

use super::{GroupedFile, Grouping};
use crate::{
    InputError,
    files::{File, Source, absolute, atomic, natural_order, read_text},
    readers::codex::{
        loop_files::{common_folder, slashed},
        verdict::StatedVerdict,
    },
    reading::{Detector, Reader},
    table::{self, Column, InputTable, TableKind, cell, defuse},
};

pub(crate) const READER: Reader =
    Reader::new("grouping_table", "grouping table", Detector::TableHeader(TableKind::Grouping));

const COLUMNS: [Column; 4] = [Column::File, Column::Loop, Column::Round, Column::Verdict];
/// In place of a verdict, it leaves the file out.
const IGNORE: &str = "ignore";

/// The rows of all grouping tables among the inputs, by the real path of each one's file.
#[derive(Default)]
pub(crate) struct Listing {
    pub(super) rows: BTreeMap<PathBuf, Row>,
}

pub(crate) struct Row {
    /// The file, by way of the table's folder as the user named that.
    pub(crate) path: PathBuf,
    /// `None` if the file is left out.
    pub(super) place: Option<Place>,
    /// Tables in two folders may each have a loop of one name.
    pub(super) table_folder: PathBuf,
    /// An error at this row, without its message.
    location: InputError,
}

#[derive(PartialEq)]
pub(super) struct Place {
    pub(super) loop_id: String,
    pub(super) round: u64,
    pub(super) verdict: Option<StatedVerdict>,
}

impl Row {
    pub(crate) fn error(&self, fault: &str) -> InputError {
        InputError { message: format!("{} {fault}", self.path.display()), ..self.location.clone() }
    }

    pub(crate) fn is_left_out(&self) -> bool {
        self.place.is_none()
    }
}

impl Listing {
    pub(crate) fn read(mut tables: Vec<&File>) -> Result<Self, InputError> {
        tables.sort_by(|a, b| natural_order(&absolute(&a.path), &absolute(&b.path)));
        let mut listing = Self::default();
        tables.into_iter().try_for_each(|table| listing.add_table(table))?;
        Ok(listing)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Each row, with the real path of its file.
    pub(crate) fn rows(&self) -> impl Iterator<Item = (&PathBuf, &Row)> {
        self.rows.iter()
    }

    /// What a file is known by, however its path is written.
    pub(crate) fn key(path: &Path) -> PathBuf {
        fs::canonicalize(path).unwrap_or_else(|_| match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) => Self::key(folder).join(name),
            _ => absolute(&Path::new(".").join(path)),
        })
    }

    fn add_table(&mut self, file: &File) -> Result<(), InputError> {
        let source = Source::load(&file.blocks()?)?;
        let table = InputTable::open(&source.name, source.bytes())?;
        let [name, loop_id, round, verdict] = table.places(COLUMNS)?;
        let folder = file.path.parent().unwrap_or(Path::new(""));
        let table_folder = Self::key(folder);
        table.each(|row| {
            let path = listed_path(folder, &row.name(name)?);
            let place = if row.text(verdict).eq_ignore_ascii_case(IGNORE) {
                None
            } else {
                let or_ignore = |fault| format!("{fault}, or set `verdict` to `{IGNORE}`");
                Some(Place {
                    loop_id: row.name(loop_id).map_err(or_ignore)?.into_owned(),
                    round: row.parse(round, cell::round_number)?,
                    verdict: row.parse(verdict, parse_verdict)?,
                })
            };
            let location = table.error(row.span.start, "");
            self.add_row(Row { path, place, table_folder: table_folder.clone(), location })
        })
    }

    fn add_row(&mut self, row: Row) -> Result<(), String> {
        match self.rows.entry(Self::key(&row.path)) {
            Entry::Occupied(earlier) if earlier.get().place != row.place => {
                let InputError { file, place, .. } = &earlier.get().location;
                let line = place.as_deref().unwrap_or_default();
                let path = row.path.display();
                Err(format!("{path} is listed differently at {line} of {file}; remove one row"))
            }
            entry => {
                entry.or_insert(row);
                Ok(())
            }
        }
    }
}

/// A backslash may be part of a name, and is otherwise how Windows writes a path.
fn listed_path(folder: &Path, cell: &str) -> PathBuf {
    let as_written = folder.join(cell);
    if as_written.exists() { as_written } else { folder.join(cell.replace('\\', "/")) }
}

fn parse_verdict(text: &str) -> Result<Option<StatedVerdict>, &'static str> {
    if ["", "-", "n/a", "na"].iter().any(|blank| text.eq_ignore_ascii_case(blank)) {
        return Ok(None);
    }
    StatedVerdict::parse(text).map(Some).ok_or("clean, blocking, unknown, ignore or nothing")
}

impl Grouping {
    /// Writes it as a table, over nothing but another such table.
    pub fn write(&self, path: &Path) -> Result<(), InputError> {
        if self.loops.is_empty() && self.left_out.is_empty() {
            return Err(InputError::new(path, "not written, since no input is a review file"));
        }
        if !can_be_replaced(path) {
            let message =
                "this file is not a grouping table, so it is not replaced; choose another name";
            return Err(InputError::new(path, message));
        }
        let rows = self.rows(&Listing::key(path.parent().unwrap_or(Path::new(""))))?;
        atomic::write(path, |out| {
            let mut writer = csv::Writer::from_writer(out);
            writer.write_record(COLUMNS.map(|column| column.to_string()))?;
            for row in &rows {
                writer.write_record(row.iter().map(|cell| defuse(cell).into_owned()))?;
            }
            writer.flush()
        })
    }

    fn rows(&self, folder: &Path) -> Result<Vec<[String; 4]>, InputError> {
        let mut rows = Vec::new();
        for found in &self.loops {
            for round in &found.rounds {
                for file in &round.files {
                    let name = file.path_from(folder)?;
                    let verdict = file.verdict.map_or("", StatedVerdict::word);
                    rows.push([name, found.id.clone(), round.round.to_string(), verdict.into()]);
                }
            }
        }
        for file in &self.left_out {
            rows.push([file.path_from(folder)?, String::new(), String::new(), IGNORE.into()]);
        }
        Ok(rows)
    }
}

fn can_be_replaced(path: &Path) -> bool {
    let is_table = |text: String| table::detect(text.as_bytes()) == Some(TableKind::Grouping);
    !path.is_file() || read_text(path).is_ok_and(is_table)
}

impl GroupedFile {
    /// `folder` is a real path, since `..` leads out of where a link points.
    fn path_from(&self, folder: &Path) -> Result<String, InputError> {
        let is_a_stream = self.path == Path::new("-") || !self.path.is_file();
        if is_a_stream && !self.is_listed {
            let message = "a grouping table can list only files; save this review in one";
            return Err(InputError::new(&self.path, message));
        }
        // A link keeps its own name, which may be all that says its round.
        let own_folder = Listing::key(self.path.parent().unwrap_or(Path::new("")));
        let file = own_folder.join(self.path.file_name().unwrap_or_default());
        let common = common_folder(folder, &own_folder);
        let up = "../".repeat(folder.iter().count() - common.iter().count());
        let path = up + &slashed(file.strip_prefix(common).unwrap_or(&file));
        // Space around a cell is not read.
        Ok(if path.starts_with(char::is_whitespace) { format!("./{path}") } else { path })
    }
}
