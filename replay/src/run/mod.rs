//! Every case under one policy: the result of `retrial replay`.

mod benchmark;
mod loops;
mod overview;
mod review;
mod rows;
mod traces;
mod transcript;

use retrial_corpus::Inputs;
use retrial_harness::policy::Settings;
use schemars::JsonSchema;
use serde::Serialize;

pub use self::{
    benchmark::ToolRow,
    loops::{LoopEnding, LoopRow},
    overview::Overview,
    review::{CandidateOutcome, ReviewChange, ReviewRow},
    rows::{Rows, SkippedRow, TableRow, Totals},
    traces::TraceRow,
    transcript::TranscriptRow,
};
use crate::{
    cases::{Cases, Corpus, LoadOptions},
    context::Context,
    stats::Level,
};

/// What happens to each case.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Replay {
    /// The inputs and policy.
    #[serde(flatten)]
    pub context: Context,
    /// The sums over the rows below.
    pub totals: Totals,
    /// What the rows show when they are taken together.
    pub overview: Overview,
    /// The rows, by kind and in the order of their ids.
    #[serde(flatten)]
    pub rows: Rows,
    /// The tools of a benchmark.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<ToolRow>,
    /// The cases themselves, if [`ReplayOptions::keeps_corpus`] asked for them.
    #[serde(skip)]
    pub corpus: Option<Corpus>,
}

/// How to replay.
#[derive(Clone, Debug, Default)]
pub struct ReplayOptions {
    pub load: LoadOptions,
    pub order: RowOrder,
    /// Whether to keep the cases, to explain them. Otherwise only their rows stay in memory.
    pub keeps_corpus: bool,
}

/// The order of the rows of each kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RowOrder {
    /// That of their ids, which depends on the cases alone.
    #[default]
    ById,
    /// That of the file, which Gaston's own output keeps.
    AsRead,
}

impl Replay {
    /// Replays the cases of `inputs` as they are read.
    pub fn new(
        inputs: &Inputs,
        options: &ReplayOptions,
        overrides: &Settings,
        progress: &dyn Fn(u64),
    ) -> Self {
        let replay_chunk = |cases: Cases| {
            let rows = Rows::of(&cases, overrides);
            if options.keeps_corpus {
                return (rows, cases);
            }
            // These give their rows only once all of them have been read.
            let Cases { recordings, scores, .. } = cases;
            (rows, Cases { recordings, scores, ..Cases::default() })
        };
        let keep = |(all_rows, all_cases): &mut (Rows, Cases), (rows, cases)| {
            all_rows.append(rows);
            all_cases.append(cases);
        };
        let ((mut rows, cases), loaded) = options.load.read(inputs, progress, replay_chunk, keep);
        let corpus = loaded.with_cases(cases);
        if options.order == RowOrder::ById {
            rows.put_in_order(&corpus.inventory.naming);
        }
        rows.add_recordings(&corpus.cases.recordings, overrides);
        let scores = corpus.cases.scores.iter().flat_map(|scores| &scores.case);
        Self {
            context: Context::new(corpus.inventory.clone(), &corpus.recorded, overrides),
            totals: rows.totals(),
            overview: Overview::of(&rows),
            rows,
            tools: ToolRow::all(scores, Level::default()),
            corpus: options.keeps_corpus.then_some(corpus),
        }
    }
}
