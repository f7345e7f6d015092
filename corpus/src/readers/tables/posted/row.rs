//! One row: a finding, or a review that found nothing.

use std::borrow::Cow;

use retrial_harness::finding::Grade;

use crate::{
    model::{Comment, Finding},
    reading::ReadOptions,
    table::{Column, cell},
};

pub(super) const COLUMNS: [Column; 14] = [
    Column::Case,
    Column::Reviewer,
    Column::Round,
    Column::Run,
    Column::CostUsd,
    Column::Finding,
    Column::Confidence,
    Column::Severity,
    Column::Label,
    Column::LabelledBy,
    Column::Title,
    Column::Body,
    Column::Path,
    Column::Line,
];

pub(crate) const COMMENT_COLUMNS: [Column; 4] =
    [Column::Title, Column::Body, Column::Path, Column::Line];

#[derive(Clone)]
pub(super) struct PostedRow {
    pub(super) case: String,
    pub(super) reviewer: Option<String>,
    pub(super) round: Option<u32>,
    pub(super) run: Option<String>,
    /// What the whole review cost.
    pub(super) cost_usd: Option<f64>,
    /// Its id is empty if the row gives neither one nor anything to make one from.
    pub(super) finding: Option<Finding>,
    pub(super) has_own_id: bool,
    pub(super) unknown_severity: Option<String>,
    /// For a row without a finding, an ignored column that may say why it is not clean.
    pub(super) unread_column: Option<String>,
}

impl PostedRow {
    /// `text` gives a column's cell, which is empty if there is no such column.
    pub(super) fn parse<'a>(
        text: impl Fn(Column) -> Cow<'a, str>,
        options: &ReadOptions,
    ) -> Result<Self, String> {
        let filled = |column| Some(text(column).into_owned()).filter(|cell| !cell.is_empty());
        let cells = Cells(&text);
        let id = filled(Column::Finding);
        let severity = filled(Column::Severity);
        let grade = severity.as_deref().and_then(Grade::parse).filter(|&it| it != Grade::UNRATED);
        let confidence = cells.parse(Column::Confidence, |text| {
            cell::optional(text, |text| cell::confidence(text, options.percent_confidence))
        })?;
        let comment = comment(COMMENT_COLUMNS.map(&text));
        let is_finding = id.is_some()
            || comment.is_some()
            || confidence.is_some()
            || severity.is_some()
            || !text(Column::Label).is_empty();
        let mut finding = match comment {
            Some(comment) => Finding::posted(comment, grade, confidence),
            None => Finding { grade, confidence, ..Finding::default() },
        };
        finding.label = cells.parse(Column::Label, cell::label)?;
        finding.labelled_by = cells.parse(Column::LabelledBy, cell::labeller)?;
        let has_own_id = id.is_some();
        finding.id = id.unwrap_or(finding.id);
        let round = cells.parse(Column::Round, |text| cell::optional(text, cell::round_number))?;
        Ok(Self {
            case: filled(Column::Case).ok_or("`case` is empty; give every row one")?,
            reviewer: filled(Column::Reviewer),
            round: round.map(|number| number as u32),
            run: filled(Column::Run),
            cost_usd: cells.parse(Column::CostUsd, |text| cell::optional(text, cell::dollars))?,
            finding: is_finding.then_some(finding),
            has_own_id,
            unknown_severity: severity.filter(|word| cell::grade(word).is_err()),
            unread_column: None,
        })
    }
}

struct Cells<F>(F);

impl<'a, F: Fn(Column) -> Cow<'a, str>> Cells<F> {
    fn parse<T>(
        &self,
        column: Column,
        parse: impl Fn(&str) -> Result<T, &'static str>,
    ) -> Result<T, String> {
        let text = self.0(column);
        parse(&text).map_err(|expected| format!("`{column}` is {text:?}; expected {expected}"))
    }
}

/// What the cells of [`COMMENT_COLUMNS`] say, unless all are empty.
pub(crate) fn comment([title, body, path, line]: [Cow<str>; 4]) -> Option<Comment> {
    let comment = Comment {
        title: title.into_owned(),
        body: body.into_owned(),
        path: Some(path.into_owned()).filter(|path| !path.is_empty()),
        line: cell::first_line(&line),
        ..Comment::default()
    };
    (comment != Comment::default()).then_some(comment)
}
