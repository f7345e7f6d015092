//! Cases in the compact form that replay works on, joined with their labels.

mod labelling;
mod load;
mod loops;
pub(crate) mod order;
mod pull_requests;
mod recorded;
mod review;
mod settings;
mod table;
mod tally;

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use retrial_corpus::{
    Inputs, Inventory, Origin, Skipped, ToolScore,
    baseline::{Kind, Status},
    gaston::transcripts::Transcript,
    labels::Respelled,
};
use retrial_harness::policy::{Policy, Settings};

use self::order::{put_in_order, tell_apart};
pub(crate) use self::recorded::join;
pub use self::{
    labelling::{LabelFit, LabelsFingerprint},
    load::{LoadOptions, Loaded},
    loops::{LoopCase, LoopTotals},
    pull_requests::{PullRequests, Rated, RatedRow},
    recorded::RecordingCase,
    review::{Account, CaseLabels, ReviewCase, Truth},
    table::TableCase,
    tally::{Basis, MergeVerdicts, ReviewTotals, Tally, TranscriptTotals},
};
use crate::transcript::{self, TranscriptResult};

/// A case's identity, with what was recorded of it.
#[derive(Clone, Debug)]
pub struct Named<T> {
    /// The name that reports use.
    pub id: String,
    /// The file it came from.
    pub origin: Arc<Origin>,
    /// What was recorded.
    pub case: T,
}

impl<T> Named<T> {
    /// The policy that this case was recorded under.
    pub fn recorded_policy(&self) -> Policy {
        Policy::default().with(&self.origin.settings)
    }

    /// The policy that applies to this case: its own settings, then `overrides`.
    pub fn policy(&self, overrides: &Settings) -> Policy {
        self.recorded_policy().with(overrides)
    }

    /// The same identity for something derived from this case.
    pub fn with<U>(&self, case: U) -> Named<U> {
        Named { id: self.id.clone(), origin: Arc::clone(&self.origin), case }
    }
}

impl Named<Box<Transcript>> {
    /// Runs the agent phase under `overrides`.
    pub fn replay(&self, overrides: &Settings) -> TranscriptResult {
        transcript::replay(&self.case, &self.recorded_policy(), &self.policy(overrides))
    }
}

/// A case that cannot be replayed. Its known bugs still count as missed.
#[derive(Clone, Debug)]
pub struct SkippedCase {
    /// Why not.
    pub skipped: Skipped,
    /// Whether it failed, ran out of budget, diverged or was never replayable.
    pub status: Status,
    /// Its labels.
    pub labels: Option<CaseLabels>,
}

/// One case of any kind.
pub enum Subject {
    Review(Named<ReviewCase>),
    Transcript(Named<Box<Transcript>>),
    Loop(Named<LoopCase>),
    Recording(Named<RecordingCase>),
    Table(Named<TableCase>),
    Scores(Named<Vec<ToolScore>>),
    Skipped(Named<SkippedCase>),
}

/// Every case of the inputs, by kind and in the order of their ids.
#[derive(Default)]
pub struct Corpus {
    pub reviews: Vec<Named<ReviewCase>>,
    pub transcripts: Vec<Named<Box<Transcript>>>,
    pub loops: Vec<Named<LoopCase>>,
    pub recordings: Vec<Named<RecordingCase>>,
    pub tables: Vec<Named<TableCase>>,
    pub scores: Vec<Named<Vec<ToolScore>>>,
    pub skipped: Vec<Named<SkippedCase>>,
    pub recorded: Settings,
    pub respelled: Option<Respelled>,
    pub label_fit: LabelFit,
    pub inventory: Inventory,
    /// How many of the last reviews, loops and skipped cases come from the recordings.
    yielded: [usize; 3],
}

impl Corpus {
    /// Reads all of `inputs`, and runs the recordings under `overrides`.
    pub fn load(
        inputs: &Inputs,
        options: &LoadOptions,
        overrides: &Settings,
        progress: &dyn Fn(u64),
    ) -> Self {
        let keep = |corpus: &mut Self, subject| match subject {
            Subject::Review(case) => corpus.reviews.push(case),
            Subject::Transcript(case) => corpus.transcripts.push(case),
            Subject::Loop(case) => corpus.loops.push(case),
            Subject::Recording(case) => corpus.recordings.push(case),
            Subject::Table(case) => corpus.tables.push(case),
            Subject::Scores(case) => corpus.scores.push(case),
            Subject::Skipped(case) => corpus.skipped.push(case),
        };
        let (cases, Loaded { recorded, respelled, label_fit, inventory }) =
            options.read(inputs, progress, |case| case, keep);
        let mut corpus = Self { recorded, respelled, label_fit, inventory, ..cases };
        corpus.put_in_order();
        corpus.run_recordings(overrides);
        corpus
    }

    pub(crate) fn put_in_order(&mut self) {
        let naming = &self.inventory.naming;
        put_in_order(&mut self.reviews, Kind::Review, naming);
        put_in_order(&mut self.recordings, Kind::Review, naming);
        put_in_order(&mut self.tables, Kind::Review, naming);
        put_in_order(&mut self.scores, Kind::Review, naming);
        put_in_order(&mut self.skipped, Kind::Review, naming);
        put_in_order(&mut self.transcripts, Kind::Transcript, naming);
        put_in_order(&mut self.loops, Kind::Loop, naming);
    }

    /// Adds the reviews and loops that the recordings yield under `overrides`, in place of those
    /// that they yielded before.
    pub fn run_recordings(&mut self, overrides: &Settings) {
        let [reviews, loops, skipped] = self.yielded;
        self.reviews.truncate(self.reviews.len() - reviews);
        self.loops.truncate(self.loops.len() - loops);
        self.skipped.truncate(self.skipped.len() - skipped);
        let run = |case: &Named<RecordingCase>| case.to_case(case.replay(overrides));
        let mut yields: Vec<_> = self.recordings.par_iter().map(run).collect();
        let mut loops = join(&self.recordings, &mut yields, overrides);
        tell_apart(&mut loops, &self.loops);
        let (reviews, skipped): (Vec<_>, Vec<_>) = yields.into_iter().partition_result();
        self.yielded = [reviews.len(), loops.len(), skipped.len()];
        self.reviews.extend(reviews);
        self.loops.extend(loops);
        self.skipped.extend(skipped.into_iter().map(|case| *case));
    }

    /// The reviews and loops that do not come from recordings.
    pub(crate) fn as_read(&self) -> (&[Named<ReviewCase>], &[Named<LoopCase>]) {
        let [reviews, loops, _] = self.yielded;
        (&self.reviews[..self.reviews.len() - reviews], &self.loops[..self.loops.len() - loops])
    }

    /// Every labelled bug. Those of skipped and absent cases count, since they were not published.
    pub fn bugs(&self) -> u64 {
        let skipped = self.skipped.iter().filter_map(|case| case.case.labels.as_ref());
        self.reviews.iter().map(|review| review.case.bugs()).sum::<u64>()
            + self.tables.iter().map(|table| table.case.bugs()).sum::<u64>()
            + skipped.map(CaseLabels::bugs_apart_from_findings).sum::<u64>()
            + self.absent_cases().map(|(_, bugs)| bugs).sum::<u64>()
    }

    /// Each labelled case that the inputs lack, and the bugs that it would have if they had it.
    pub fn absent_cases(&self) -> impl Iterator<Item = (&str, u64)> {
        self.label_fit.absent_cases.iter().map(|(name, labels)| {
            let bugs = if self.is_tables_only() {
                let known = labels.known_bugs.as_ref().map_or(0, Vec::len);
                TableCase::bugs_among(known as u64, labels.true_elsewhere)
            } else {
                labels.bugs_apart_from_findings()
            };
            (name.as_str(), bugs)
        })
    }

    /// Whether all of its reviews are from findings tables. A table has no row for a review that
    /// found nothing, so a case that it lacks was missed and is not merely unknown.
    pub fn is_tables_only(&self) -> bool {
        !self.tables.is_empty() && self.reviews.is_empty() && self.skipped.is_empty()
    }

    /// The policy in force: the recordings' own settings, then `overrides`.
    pub fn policy(&self, overrides: &Settings) -> Policy {
        Policy::default().with(&self.recorded).with(overrides)
    }
}
