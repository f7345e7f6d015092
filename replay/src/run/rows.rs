//! A row for each case, and their sums.

use rayon::prelude::*;
use retrial_corpus::{Naming, baseline::CaseKind};
use retrial_harness::policy::Settings;
use schemars::JsonSchema;
use serde::Serialize;

use super::{LoopRow, ReviewRow, TraceRow, TranscriptRow};
use crate::cases::{
    Basis, Cases, LoopTotals, Named, RecordingCase, ReviewTotals, SkippedCase, TableCase, Tally,
    TranscriptTotals,
    order::{HasId, put_in_order},
};

/// A row for each case, under the keys that the JSON of `replay` has.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Rows {
    /// Reviews.
    pub reviews: Vec<ReviewRow>,
    /// Agent phases.
    pub transcripts: Vec<TranscriptRow>,
    /// What the runs of other tools spent.
    pub traces: Vec<TraceRow>,
    /// Loops.
    pub loops: Vec<LoopRow>,
    /// Cases that cannot be replayed.
    pub skipped: Vec<SkippedRow>,
    /// The cases of findings tables.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<TableRow>,
}

/// The sums over some rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, derive_more::AddAssign, Serialize, JsonSchema)]
pub struct Totals {
    /// Over reviews and findings tables.
    pub reviews: ReviewTotals,
    /// Over agent phases.
    pub transcripts: TranscriptTotals,
    /// Over loops.
    pub loops: LoopTotals,
}

/// A case that cannot be replayed.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SkippedRow {
    /// The case.
    pub id: String,
    /// Why not.
    pub reason: String,
}

/// What the thresholds do to one case of a findings table.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct TableRow {
    /// The case.
    pub id: String,
    /// Its findings.
    pub findings: usize,
    /// Those that are published, by label.
    pub published: Tally,
}

macro_rules! has_id {
    ($($row:ty),+) => {$(
        impl HasId for $row {
            fn id(&self) -> &str {
                &self.id
            }

            fn id_mut(&mut self) -> &mut String {
                &mut self.id
            }
        }
    )+};
}

has_id!(ReviewRow, TranscriptRow, LoopRow, SkippedRow, TableRow);

impl Rows {
    /// The cases that differ from their recorded outcome.
    pub fn changed(&self) -> impl Iterator<Item = &str> {
        (self.reviews.iter().filter(|row| row.changed.is_some()).map(|row| &row.id))
            .chain(
                self.transcripts.iter().filter(|row| row.changed_from.is_some()).map(|row| &row.id),
            )
            .chain(self.loops.iter().filter(|row| row.changed_from.is_some()).map(|row| &row.id))
            .map(String::as_str)
    }

    pub(super) fn put_in_order(&mut self, naming: &Naming) {
        put_in_order(&mut self.reviews, CaseKind::Review, naming);
        put_in_order(&mut self.tables, CaseKind::Review, naming);
        put_in_order(&mut self.skipped, CaseKind::Review, naming);
        put_in_order(&mut self.loops, CaseKind::Loop, naming);
        put_in_order(&mut self.transcripts, CaseKind::Transcript, naming);
        TraceRow::put_in_order(&mut self.traces, naming);
        for row in &mut self.transcripts {
            if let Some((evaluation, _)) = &mut row.evaluation {
                evaluation.name.clone_from(&row.id);
            }
        }
    }

    /// The rows of those cases that need no other to be replayed.
    pub(super) fn of(cases: &Cases, overrides: &Settings) -> Self {
        let review = |case: &Named<_>| ReviewRow::new(case, &case.policy(overrides).verification);
        let of_loop = |case: &Named<_>| LoopRow::new(case, &case.policy(overrides));
        Self {
            reviews: cases.reviews.iter().map(review).collect(),
            transcripts: cases
                .transcripts
                .iter()
                .map(|it| TranscriptRow::new(it, overrides))
                .collect(),
            traces: TraceRow::all(cases),
            loops: cases.loops.iter().map(of_loop).collect(),
            skipped: cases.skipped.iter().map(SkippedRow::new).collect(),
            tables: cases.tables.iter().map(|table| TableRow::new(table, overrides)).collect(),
        }
    }

    /// Adds the reviews, phases and loops of `recordings`.
    pub(super) fn add_recordings(
        &mut self,
        recordings: &[Named<RecordingCase>],
        overrides: &Settings,
    ) {
        let cases = Cases::of_recordings(recordings, overrides, &self.loops);
        self.append(Self::of(&cases, overrides));
        let phases = |recording| TranscriptRow::phases(recording, overrides);
        self.transcripts.par_extend(recordings.par_iter().flat_map_iter(phases));
    }

    pub(super) fn append(&mut self, more: Self) {
        self.reviews.extend(more.reviews);
        self.transcripts.extend(more.transcripts);
        self.traces.extend(more.traces);
        self.loops.extend(more.loops);
        self.skipped.extend(more.skipped);
        self.tables.extend(more.tables);
    }

    pub(super) fn totals(&self) -> Totals {
        let tables: Tally = self.tables.iter().map(|row| row.published).sum();
        let mut transcripts: TranscriptTotals = self.transcripts.iter().map(|row| row.totals).sum();
        transcripts.cost_usd = retrial_harness::number::round(transcripts.cost_usd, 8);
        Totals {
            reviews: self.reviews.iter().map(|row| row.totals).sum::<ReviewTotals>()
                + tables.into(),
            transcripts,
            loops: self.loops.iter().map(|row| row.totals).sum(),
        }
    }
}

impl SkippedRow {
    /// The row of `case`.
    pub fn new(case: &Named<SkippedCase>) -> Self {
        Self { id: case.id.clone(), reason: case.case.reason.clone() }
    }
}

impl TableRow {
    fn new(table: &Named<TableCase>, overrides: &Settings) -> Self {
        let published = table.case.tally(&table.verification(overrides), Basis::All);
        Self { id: table.id.clone(), findings: table.case.findings.len(), published }
    }
}
