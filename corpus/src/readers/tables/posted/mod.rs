//! Rows of findings that name their reviewer, as CSV or as JSON Lines.

mod assemble;
mod row;

use std::{borrow::Cow, collections::BTreeSet};

use serde_json::{Map, Value};

pub(super) use self::row::{COMMENT_COLUMNS, comment};
use self::{assemble::assemble, row::PostedRow};
use crate::{
    InputError,
    files::{Blocks, Source},
    json::{self, Outline},
    model::SourceNote,
    reading::{Batch, Detector, Emit, Holds, ReadCases, ReadOptions, Reader},
    table::{Column, InputTable},
};

pub(crate) const JSON_LINES: Reader = Reader {
    holds: Holds::CasesOfItsOwn,
    read_cases: ReadCases::EachFile(read_json_lines),
    ..Reader::new("finding_lines", "findings as JSON Lines", Detector::JsonKeys(detect))
};

fn detect(outline: &Outline) -> bool {
    let row = outline.first_object();
    row.has("case") && (row.has("reviewer") || row.has("finding") && row.has("confidence"))
}

pub(super) fn read_table(
    table: &InputTable,
    reader: &Reader,
    file: &str,
    options: &ReadOptions,
) -> Result<Batch, InputError> {
    let places = table.places(row::COLUMNS)?;
    let mut rows = Vec::new();
    table.each(|row| {
        let text = |column| {
            let position = row::COLUMNS.iter().position(|&listed| listed == column);
            position.map_or(Cow::Borrowed(""), |position| row.text(places[position]))
        };
        rows.push(PostedRow::parse(text, options)?);
        Ok(())
    })?;
    let origin = reader.origin(file).of_posted_findings(table.is_titled_synthetic());
    let mut batch = assemble(rows, origin, options)?;
    batch.notes.extend(note_on_ignored(table.headings_apart_from(&row::COLUMNS)));
    Ok(batch)
}

/// One bad row refuses the file: leaving it out would bias every figure.
fn read_json_lines(blocks: &Blocks, options: &ReadOptions, emit: Emit) -> Result<(), InputError> {
    let source = Source::load(blocks)?;
    let mut rows = Vec::new();
    let mut ignored = BTreeSet::new();
    json::each_object(&source.name, source.bytes(), |object| {
        let place = format!("row {}", rows.len() + 1);
        let members: Map<String, Value> = json::value(object)
            .map_err(|malformed| malformed.within(&source.name, "").at(&place))?;
        let mut cells = Vec::new();
        for (key, value) in &members {
            match Column::of(key.as_bytes()).filter(|column| row::COLUMNS.contains(column)) {
                Some(column) => cells.push((column, value)),
                None => drop(ignored.insert(key.clone())),
            }
        }
        let text = |column| match cells.iter().find(|(own, _)| *own == column) {
            None | Some((_, Value::Null)) => Cow::Borrowed(""),
            Some((_, Value::String(text))) => Cow::Borrowed(text.trim()),
            Some((_, other)) => Cow::Owned(other.to_string()),
        };
        let row = PostedRow::parse(text, options);
        rows.push(row.map_err(|message| InputError::new(&source.name, message).at(place))?);
        Ok(())
    })?;
    let mut origin = JSON_LINES.origin(&source.name);
    if rows.iter().any(|row| row.reviewer.is_some()) {
        origin = origin.of_posted_findings(false);
    }
    let mut batch = assemble(rows, origin, options)?;
    batch.notes.extend(note_on_ignored(Vec::from_iter(ignored)));
    emit(batch);
    Ok(())
}

pub(super) fn note_on_ignored(names: Vec<String>) -> Option<SourceNote> {
    (!names.is_empty()).then_some(SourceNote::IgnoredColumns { names })
}
