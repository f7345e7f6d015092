//! Rows of findings that name their reviewer, as CSV or as JSON Lines.

mod assemble;
mod ignored;
mod row;

use std::{borrow::Cow, collections::BTreeSet};

use serde_json::{Map, Value};

pub(super) use self::row::{COMMENT_COLUMNS, comment};
use self::{assemble::assemble, ignored::IgnoredCells, row::PostedRow};
use crate::{
    InputError,
    files::{Blocks, Source},
    json::{self, Outline},
    model::{Origin, SourceNote},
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
        || row.is_only_text("case")
}

pub(super) fn read_table(
    table: &InputTable,
    reader: &Reader,
    file: &str,
    options: &ReadOptions,
) -> Result<Batch, InputError> {
    let places = table.places(row::COLUMNS)?;
    let others = table.columns_apart_from(&row::COLUMNS);
    let read_part = |part| {
        let mut ignored_cells = IgnoredCells::default();
        let mut rows = Vec::new();
        table.each_in(part, |row| {
            let text = |column| {
                let position = row::COLUMNS.iter().position(|&listed| listed == column);
                position.map_or(Cow::Borrowed(""), |position| row.text(places[position]))
            };
            let parsed = PostedRow::parse(text, options)?;
            for (column, index) in &others {
                ignored_cells.add(rows.len(), &parsed, column, &row.text_at(*index));
            }
            rows.push(parsed);
            Ok(())
        })?;
        Ok((rows, ignored_cells))
    };
    let mut ignored_cells = IgnoredCells::default();
    let mut rows = Vec::new();
    table.read_in_parts(read_part, |(more_rows, more_cells)| {
        ignored_cells.append(more_cells, rows.len());
        rows.extend(more_rows);
    })?;
    ignored_cells.mark(&mut rows);
    let synthetic = table.is_titled_synthetic();
    let mut origin = Origin { synthetic, ..reader.origin(file) };
    if table.header.has_all(&[Column::Reviewer]) {
        origin = origin.of_posted_findings(synthetic);
    }
    let mut batch = assemble(rows, origin, options)?;
    batch.notes.extend(note_on_ignored(table.headings_apart_from(&row::COLUMNS)));
    Ok(batch)
}

/// One bad row refuses the file: leaving it out would bias every figure.
fn read_json_lines(blocks: &Blocks, options: &ReadOptions, emit: Emit) -> Result<(), InputError> {
    let source = Source::load(blocks)?;
    let mut rows = Vec::new();
    let mut ignored = BTreeSet::new();
    let mut ignored_cells = IgnoredCells::default();
    json::each_object(&source.name, source.bytes(), |object| {
        let place = format!("row {}", rows.len() + 1);
        let members: Map<String, Value> = json::value(object)
            .map_err(|malformed| malformed.within(&source.name, "").at(&place))?;
        let mut cells = Vec::new();
        let mut others = Vec::new();
        for (key, value) in &members {
            match Column::of(key.as_bytes()).filter(|column| row::COLUMNS.contains(column)) {
                Some(column) => cells.push((column, value)),
                None => others.push((key, value)),
            }
        }
        let text = |column| {
            cells.iter().find(|(own, _)| *own == column).map_or("".into(), |(_, value)| cell(value))
        };
        let row = PostedRow::parse(text, options);
        let row = row.map_err(|message| InputError::new(&source.name, message).at(place))?;
        for (key, value) in others {
            ignored.insert(key.clone());
            ignored_cells.add(rows.len(), &row, key, &cell(value));
        }
        rows.push(row);
        Ok(())
    })?;
    ignored_cells.mark(&mut rows);
    let mut origin = JSON_LINES.origin(&source.name);
    if rows.iter().any(|row| row.reviewer.is_some()) {
        origin = origin.of_posted_findings(false);
    }
    let mut batch = assemble(rows, origin, options)?;
    batch.notes.extend(note_on_ignored(Vec::from_iter(ignored)));
    emit(batch);
    Ok(())
}

/// A JSON value as a table would have it.
fn cell(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::Array(items) if items.is_empty() => "".into(),
        Value::String(text) => text.trim().into(),
        other => other.to_string().into(),
    }
}

pub(super) fn note_on_ignored(names: Vec<String>) -> Option<SourceNote> {
    (!names.is_empty()).then_some(SourceNote::IgnoredColumns { names })
}
