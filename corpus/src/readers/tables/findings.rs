//! Tables of findings, a row each: `case,finding,confidence,label`.

use std::{collections::BTreeSet, ops::Range, sync::Arc};

use rayon::prelude::*;

use super::{groups::Groups, posted, repeats};
use crate::{
    InputError,
    files::{Blocks, Source},
    model::{Case, Finding, Findings, Origin, Review, SourceNote, labels::Labeller},
    reading::{Batch, Detector, Emit, Holds, ReadCases, ReadOptions, Reader},
    table::{Column, InputTable, TableKind, cell},
};

pub(crate) const READER: Reader = Reader {
    holds: Holds::CasesOfItsOwn,
    read_cases: ReadCases::EachFile(read),
    ..Reader::new("findings_table", "table of findings", Detector::TableHeader(TableKind::Findings))
};

const COLUMNS: [Column; 6] = [
    Column::Case,
    Column::Finding,
    Column::Confidence,
    Column::Label,
    Column::Severity,
    Column::LabelledBy,
];

/// The rows of one part of the table.
#[derive(Default)]
struct TablePart {
    findings: Vec<Finding>,
    /// The case of each run of rows, and the length of the run.
    runs: Vec<(String, usize)>,
    unknown_severities: BTreeSet<String>,
}

impl TablePart {
    fn read(
        table: &InputTable,
        rows: Range<usize>,
        percent_scale: bool,
    ) -> Result<Self, InputError> {
        let [case, finding, confidence, label, severity, labelled_by] = table.places(COLUMNS)?;
        let comment_cells = table.places(posted::COMMENT_COLUMNS)?;
        let has_comments = comment_cells.iter().any(|place| place.index.is_some());
        let mut part = Self::default();
        table.each_in(rows, |row| {
            let case = row.name(case)?;
            let is_empty = |place| row.text(place).is_empty();
            // A row with only its case stands for a review that found nothing.
            let is_finding =
                ![finding, confidence, label].into_iter().chain(comment_cells).all(is_empty);
            match part.runs.last_mut() {
                Some((last, length)) if *last == case => *length += usize::from(is_finding),
                _ => part.runs.push((case.into_owned(), usize::from(is_finding))),
            }
            if !is_finding {
                return Ok(());
            }
            let comment =
                has_comments.then(|| posted::comment(comment_cells.map(|it| row.text(it))));
            part.findings.push(Finding {
                id: row.name(finding)?.into_owned(),
                confidence: Some(
                    row.parse(confidence, |text| cell::confidence(text, percent_scale))?,
                ),
                label: row.parse(label, cell::label)?,
                grade: severity.index.and_then(|_| {
                    let word = row.text(severity);
                    cell::grade(&word).unwrap_or_else(|_| {
                        part.unknown_severities.insert(word.into_owned());
                        None
                    })
                }),
                labelled_by: row.parse(labelled_by, cell::labeller)?,
                model_label: None,
                comment: comment.flatten().map(Box::new),
            });
            Ok(())
        })?;
        Ok(part)
    }
}

/// One bad row refuses the table: leaving it out would bias every figure.
fn read(blocks: &Blocks, options: &ReadOptions, emit: Emit) -> Result<(), InputError> {
    let source = Source::load(blocks)?;
    let table = InputTable::open(&source.name, source.bytes())?;
    let of_reviews = [Column::Reviewer, Column::Round, Column::Run, Column::CostUsd];
    if of_reviews.into_iter().any(|column| table.header.has_all(&[column])) {
        return posted::read_table(&table, &READER, &source.name, options).map(emit);
    }
    let mut synthetic = table.is_titled_synthetic();
    let mut cases = Groups::default();
    let mut unknown_severities = BTreeSet::new();
    let read_part = |rows| TablePart::read(&table, rows, options.percent_confidence);
    table.read_in_parts(read_part, |part| {
        synthetic |= part.findings.iter().any(|rated| rated.labelled_by == Labeller::Simulator);
        unknown_severities.extend(part.unknown_severities);
        let mut findings = part.findings.into_iter();
        for (case, length) in part.runs {
            cases.of(case).extend(findings.by_ref().take(length));
        }
    })?;

    let first_spellings = cases.first_spellings();
    let mut cases = cases.in_order;
    let repeats = cases.par_iter_mut().map(|(case, findings)| repeats::join(case, findings));
    let repeats: Result<usize, _> = repeats.collect::<Vec<_>>().into_iter().sum();
    let repeats = repeats.map_err(|conflict| InputError::new(&source.name, conflict))?;
    let known = [&COLUMNS[..], &posted::COMMENT_COLUMNS].concat();
    let mut notes = Vec::from_iter(posted::note_on_ignored(table.headings_apart_from(&known)));
    notes.extend(SourceNote::on_labels(
        cases.iter().flat_map(|(_, rows)| rows).map(Finding::labels),
    ));
    if repeats > 0 {
        notes.push(SourceNote::RepeatedRows { count: repeats });
    }
    if !table.header.has_all(&[Column::Label]) {
        notes.push(SourceNote::NoLabelColumn);
    }
    if !unknown_severities.is_empty() {
        notes.push(SourceNote::UnknownSeverities { words: Vec::from_iter(unknown_severities) });
    }
    let mut confidences = cases.iter().flat_map(|(_, rows)| rows).filter_map(|row| row.confidence);
    if options.percent_confidence && confidences.all(|confidence| confidence.get() <= 0.01) {
        notes.push(SourceNote::ConfidenceScaleInDoubt);
    }
    let origin = Arc::new(Origin { synthetic, ..READER.origin(&source.name) });
    let case = |(id, findings)| {
        let body = Review::complete(Findings::Listed(findings)).into();
        Case { id, origin: Arc::clone(&origin), body }
    };
    let cases = cases.into_iter().map(case).collect();
    emit(Batch { cases, notes, first_spellings, bytes: source.bytes().len(), ..Batch::default() });
    Ok(())
}
