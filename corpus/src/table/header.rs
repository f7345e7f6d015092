//! Finds a table's header, and from it the separator and the kind of table.

use std::ops::Range;

use csv::ByteRecord;
use itertools::Itertools;
use strum::{Display, EnumString};

use super::rows;

const SEPARATORS: [u8; 4] = *b",;\t|";
/// A title above the header may take this many lines.
const TITLE_LINES: usize = 20;
const PREFIX: usize = 64 << 10;

/// What a table's columns say that it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TableKind {
    Findings,
    Labels,
    Loops,
    Grouping,
}

/// The columns that mean something. Headings are compared by their letters and digits alone.
#[derive(Clone, Copy, Debug, Display, EnumString, PartialEq, Eq)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Column {
    #[strum(to_string = "case", serialize = "caseid")]
    Case,
    #[strum(to_string = "finding", serialize = "findingid")]
    Finding,
    Confidence,
    Label,
    Severity,
    #[strum(to_string = "labelled_by", serialize = "labelledby", serialize = "labeledby")]
    LabelledBy,
    Selection,
    #[strum(to_string = "loop", serialize = "loopid")]
    Loop,
    Round,
    P0,
    P1,
    P2,
    P3,
    Verdict,
    Source,
    Reviewer,
    Title,
    Body,
    Path,
    Line,
    Run,
    #[strum(to_string = "cost_usd", serialize = "costusd")]
    CostUsd,
    File,
}

use Column::{Case, Confidence, Finding, Label, Loop, P0, P1, P2, P3, Round, Selection};

pub(crate) const FINDINGS: &[Column] = &[Case, Finding, Confidence];
pub(crate) const POSTED_FINDINGS: &[Column] = &[Case, Column::Reviewer];
pub(crate) const LABELS: &[Column] = &[Case, Finding, Label];
pub(crate) const LOOPS: &[Column] = &[Loop, Round, P0, P1, P2, P3];
const GROUPING: &[Column] = &[Column::File, Loop, Round];

impl Column {
    pub(crate) fn of(heading: &[u8]) -> Option<Self> {
        let letters = heading.iter().filter(|byte| byte.is_ascii_alphanumeric());
        letters.map(|byte| byte.to_ascii_lowercase() as char).collect::<String>().parse().ok()
    }
}

pub(crate) struct HeaderRow {
    pub(crate) separator: u8,
    pub(crate) headings: ByteRecord,
    pub(crate) columns: Vec<Option<Column>>,
    /// Where it is in the file. What comes before is a title.
    pub(crate) span: Range<usize>,
}

impl HeaderRow {
    /// The first line that has the columns of some kind of table.
    pub(crate) fn find(content: &[u8]) -> Option<Self> {
        let kinds = [FINDINGS, POSTED_FINDINGS, LABELS, LOOPS];
        Self::candidates(content)
            .find(|line| line.is_grouping() || kinds.iter().any(|kind| line.has_all(kind)))
    }

    fn candidates(content: &[u8]) -> impl Iterator<Item = Self> {
        let prefix = &content[..content.len().min(PREFIX)];
        let mut next = 0;
        let lines = prefix.split(|&byte| byte == b'\n' || byte == b'\r').map(move |line| {
            let start = next;
            next += line.len() + 1;
            start..start + line.len()
        });
        let lines = lines.filter(|span| prefix[span.clone()].iter().any(u8::is_ascii_alphabetic));
        lines.take(TITLE_LINES + 1).flat_map(move |span| {
            let line = &prefix[span.clone()];
            // A row of a Markdown table is prose about a table, not data.
            let is_used = move |separator: &u8| line.contains(separator) && line[0] != b'|';
            let names_columns = line.split(|byte| SEPARATORS.contains(byte)).find_map(Column::of);
            let separators = names_columns.into_iter().flat_map(|_| SEPARATORS).filter(is_used);
            separators.filter_map(move |separator| {
                let mut reader = rows::reader(&prefix[span.start..], separator);
                let mut headings = ByteRecord::new();
                reader.read_byte_record(&mut headings).ok()?;
                let columns = headings.iter().map(Column::of).collect();
                let span = span.start..span.start + reader.position().byte() as usize;
                Some(Self { separator, headings, columns, span: rows::trimmed(content, span) })
            })
        })
    }

    pub(crate) fn position(&self, column: Column) -> Option<usize> {
        self.columns.iter().position(|&other| other == Some(column))
    }

    pub(crate) fn has_all(&self, columns: &[Column]) -> bool {
        columns.iter().all(|&column| self.position(column).is_some())
    }

    /// A table of findings or of counts may name files too.
    fn is_grouping(&self) -> bool {
        let of_other_kinds = [Case, Finding, P0, P1, P2, P3];
        self.has_all(GROUPING) && !of_other_kinds.iter().any(|&column| self.has_all(&[column]))
    }

    pub(crate) fn kind(&self) -> TableKind {
        let has_findings = self.has_all(FINDINGS) || self.has_all(POSTED_FINDINGS);
        if self.is_grouping() {
            TableKind::Grouping
        } else if self.has_all(LABELS) && (self.has_all(&[Selection]) || !has_findings) {
            TableKind::Labels
        } else if has_findings {
            TableKind::Findings
        } else {
            TableKind::Loops
        }
    }
}

pub(crate) fn detect(content: &[u8]) -> Option<TableKind> {
    HeaderRow::find(content).map(|header| header.kind())
}

/// Whether `content` is a table that can be read as labels, whatever else it holds.
pub(crate) fn detect_labels(content: &[u8]) -> bool {
    HeaderRow::find(content).is_some_and(|header| {
        header.has_all(LABELS) || header.has_all(POSTED_FINDINGS) && header.has_all(&[Label])
    })
}

/// What a table lacks, if its header is close to a known one.
pub(crate) fn near_miss(content: &[u8]) -> Option<String> {
    const WHOLE_FINDINGS: &[Column] = &[Case, Finding, Confidence, Label];
    const WHOLE_GROUPING: &[Column] = &[Column::File, Loop, Round, Column::Verdict];
    let kinds =
        [("findings", WHOLE_FINDINGS, 2), ("loops", LOOPS, 2), ("review files", WHOLE_GROUPING, 1)];
    HeaderRow::candidates(content).find_map(|line| {
        kinds.into_iter().find_map(|(kind, columns, most_missing)| {
            let missing = columns.iter().filter(|&&column| !line.has_all(&[column])).collect_vec();
            (1..=most_missing).contains(&missing.len()).then(|| {
                let columns = columns.iter().format(",");
                let missing = missing.iter().format(", ");
                format!(
                    "a table of {kind} has the columns `{columns}`; this header lacks {missing}"
                )
            })
        })
    })
}
