//! Every case under one policy: the result of `retrial replay`.

mod benchmark;
mod loops;
mod review;
mod transcript;

use rayon::prelude::*;
use retrial_corpus::{Inputs, Naming, ToolScore, baseline::Kind};
use retrial_harness::policy::Settings;
use schemars::JsonSchema;
use serde::Serialize;

pub use self::{
    benchmark::ToolRow,
    loops::{LoopEnding, LoopRow},
    review::{Fate, ReviewChange, ReviewRow},
    transcript::TranscriptRow,
};
use crate::{
    cases::{
        Basis, Corpus, LoadOptions, LoopTotals, Named, RecordingCase, ReviewTotals, SkippedCase,
        Subject, TableCase, Tally, TranscriptTotals,
        order::{HasId, put_in_order, tell_apart},
    },
    context::Context,
    stats::Level,
};

/// What happens to each case.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Replay {
    /// The inputs and policy.
    #[serde(flatten)]
    pub context: Context,
    /// The sums over the rows below.
    pub totals: Totals,
    /// The rows, by kind and in the order of their ids.
    #[serde(flatten)]
    pub rows: Rows,
    /// The tools of a benchmark.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<ToolRow>,
}

/// A row for each case.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Rows {
    /// Reviews.
    pub reviews: Vec<ReviewRow>,
    /// Agent phases.
    pub transcripts: Vec<TranscriptRow>,
    /// Loops.
    pub loops: Vec<LoopRow>,
    /// Cases that cannot be replayed.
    pub skipped: Vec<SkippedRow>,
    /// The cases of findings tables.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<TableRow>,
    #[serde(skip)]
    scores: Vec<ToolScore>,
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

/// One case's row, as a worker hands it over.
enum Row {
    Review(ReviewRow),
    Transcript(Box<TranscriptRow>),
    Loop(LoopRow),
    Table(TableRow),
    Skipped(SkippedRow),
    Scores(Named<Vec<ToolScore>>),
    Recording(Named<RecordingCase>),
}

/// The order of the rows of each kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowOrder {
    /// That of their ids, which depends on the cases alone.
    ById,
    /// That of the file, which Gaston's own output keeps.
    AsRead,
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

impl Replay {
    /// Replays cases as they are read, so that only their rows stay in memory.
    pub fn stream(
        inputs: &Inputs,
        options: &LoadOptions,
        overrides: &Settings,
        progress: &dyn Fn(u64),
    ) -> Self {
        Self::stream_in_order(inputs, options, overrides, RowOrder::ById, progress)
    }

    /// Like [`Self::stream`], with a choice of the rows' order.
    pub fn stream_in_order(
        inputs: &Inputs,
        options: &LoadOptions,
        overrides: &Settings,
        order: RowOrder,
        progress: &dyn Fn(u64),
    ) -> Self {
        let row = |subject| match subject {
            Subject::Review(case) => {
                Row::Review(ReviewRow::new(&case, &case.policy(overrides).verification))
            }
            Subject::Transcript(case) => {
                Row::Transcript(Box::new(TranscriptRow::new(&case, overrides)))
            }
            Subject::Loop(case) => Row::Loop(LoopRow::new(&case, &case.policy(overrides))),
            Subject::Table(case) => Row::Table(TableRow::new(&case, overrides)),
            Subject::Skipped(case) => Row::Skipped(SkippedRow::new(&case)),
            Subject::Scores(case) => Row::Scores(case),
            Subject::Recording(case) => Row::Recording(case),
        };
        let keep = |(rows, rest): &mut (Rows, Corpus), row| match row {
            Row::Review(row) => rows.reviews.push(row),
            Row::Transcript(row) => rows.transcripts.push(*row),
            Row::Loop(row) => rows.loops.push(row),
            Row::Table(row) => rows.tables.push(row),
            Row::Skipped(row) => rows.skipped.push(row),
            Row::Scores(scores) => rest.scores.push(scores),
            Row::Recording(case) => rest.recordings.push(case),
        };
        let ((mut rows, mut rest), loaded) = options.read(inputs, progress, row, keep);
        rest.inventory = loaded.inventory;
        if order == RowOrder::ById {
            rows.put_in_order(&rest.inventory.naming);
            rest.put_in_order();
        }
        rest.run_recordings(overrides);
        tell_apart(&mut rest.loops, &rows.loops);
        rows.add(&rest, overrides);
        Self::from_rows(Context::new(rest.inventory, &loaded.recorded, overrides), rows)
    }

    /// Replays a corpus that is already in memory.
    pub fn new(corpus: &Corpus, overrides: &Settings) -> Self {
        let mut rows = Rows::default();
        rows.add(corpus, overrides);
        Self::from_rows(Context::of(corpus, overrides), rows)
    }

    fn from_rows(context: Context, rows: Rows) -> Self {
        let tools = ToolRow::all(rows.scores.iter(), Level::default());
        Self { context, totals: rows.totals(), rows, tools }
    }
}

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

    fn put_in_order(&mut self, naming: &Naming) {
        put_in_order(&mut self.reviews, Kind::Review, naming);
        put_in_order(&mut self.tables, Kind::Review, naming);
        put_in_order(&mut self.skipped, Kind::Review, naming);
        put_in_order(&mut self.loops, Kind::Loop, naming);
        put_in_order(&mut self.transcripts, Kind::Transcript, naming);
        for row in &mut self.transcripts {
            if let Some((evaluation, _)) = &mut row.evaluation {
                evaluation.name.clone_from(&row.id);
            }
        }
    }

    /// Adds the cases of `corpus`.
    fn add(&mut self, corpus: &Corpus, overrides: &Settings) {
        let review = |case: &Named<_>| ReviewRow::new(case, &case.policy(overrides).verification);
        self.reviews.par_extend(corpus.reviews.par_iter().map(review));
        self.transcripts.par_extend(
            corpus.transcripts.par_iter().map(|case| TranscriptRow::new(case, overrides)),
        );
        self.loops.par_extend(
            corpus.loops.par_iter().map(|case| LoopRow::new(case, &case.policy(overrides))),
        );
        self.tables.par_extend(corpus.tables.par_iter().map(|case| TableRow::new(case, overrides)));
        self.transcripts.par_extend(
            corpus
                .recordings
                .par_iter()
                .flat_map_iter(|case| TranscriptRow::phases(case, overrides)),
        );
        self.skipped.extend(corpus.skipped.iter().map(SkippedRow::new));
        self.scores.extend(corpus.scores.iter().flat_map(|scores| scores.case.clone()));
    }

    fn totals(&self) -> Totals {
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
        Self { id: case.id.clone(), reason: case.case.skipped.reason.clone() }
    }
}

impl TableRow {
    fn new(table: &Named<TableCase>, overrides: &Settings) -> Self {
        let published = table.case.tally(&table.policy(overrides).verification, Basis::All);
        Self { id: table.id.clone(), findings: table.case.findings.len(), published }
    }
}
