//! Label sheets, which `retrial label` writes and people fill in.

mod edit;
mod rewrite;
mod v2;

pub use self::edit::{FilledBy, LabelSheet, SheetChange, SheetRow};
use self::v2::COLUMNS;
use crate::{
    InputError,
    files::{Blocks, Source},
    model::{Comment, Finding, labels::Labels},
    reading::{Detector, Reader},
    table::{Column, InputTable, TableKind, cell},
};

pub(crate) const READER: Reader = Reader {
    read_labels: Some(read),
    ..Reader::new("label_sheet", "label sheet", Detector::TableHeader(TableKind::Labels))
};

fn read(blocks: &Blocks) -> Result<Labels, InputError> {
    let source = Source::load(blocks)?;
    let table = InputTable::open(&source.name, source.bytes())?;
    let [case, finding, label_cells @ ..] = table.places(COLUMNS.map(|(column, _)| column))?;
    let describing = [Column::Path, Column::Line, Column::Title, Column::Body];
    let describing = describing.map(|column| table.header.position(column));
    let mut labels = Labels::default();
    table.each(|row| {
        let label = v2::label_in(row, label_cells)?;
        let case = row.name(case)?;
        let [path, line, title, body] = describing.map(|at| Some(row.undefused_at(at?)));
        let comment = Comment {
            title: title.unwrap_or_default(),
            body: body.unwrap_or_default(),
            path: path.filter(|path| !path.is_empty()),
            line: line.and_then(|line| cell::first_line(&line)),
            ..Comment::default()
        };
        // A table of findings serves as a sheet. It has rows for clean reviews, and needs no ids.
        let finding = match row.text(finding).is_empty() {
            true if comment != Comment::default() => {
                Finding::posted(comment.clone(), None, None).id
            }
            true if label.real.is_none() => return Ok(()),
            _ => row.name(finding)?.into_owned(),
        };
        if let Some(description) = comment.place_and_title().filter(|_| label.real.is_some()) {
            labels.describe(&case, &finding, &description);
        }
        if let Some(gist) = comment.gist(&finding) {
            labels.add_gist(&case, &finding, gist);
        }
        labels.add_finding(&case, &finding, label).map_err(|conflict| conflict.to_string())
    })?;
    Ok(labels)
}
