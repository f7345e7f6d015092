//! The views of a review that replay has. `load` chooses one for each case.

use retrial_corpus::{Naming, ToolScore, Usage, baseline::CaseKind, transcript::Transcript};

use super::{
    LoopCase, Named, RecordingCase, ReviewCase, SkippedCase, TableCase, order::put_in_order,
};

/// Some cases, each in the view that its source allows.
#[derive(Debug, Default)]
pub struct Cases {
    /// Reviews with candidates and verdicts, to which every rule applies.
    pub reviews: Vec<Named<ReviewCase>>,
    /// Reviews that list their findings, to which thresholds apply.
    pub tables: Vec<Named<TableCase>>,
    pub skipped: Vec<Named<SkippedCase>>,
    pub loops: Vec<Named<LoopCase>>,
    pub transcripts: Vec<Named<Box<Transcript>>>,
    /// What other tools' runs spent, whose transcripts hold no review.
    pub traces: Vec<Named<Usage>>,
    pub recordings: Vec<Named<RecordingCase>>,
    pub scores: Vec<Named<Vec<ToolScore>>>,
}

impl Cases {
    pub(crate) fn append(&mut self, more: Self) {
        let Self { reviews, tables, skipped, loops, transcripts, traces, recordings, scores } =
            more;
        self.reviews.extend(reviews);
        self.tables.extend(tables);
        self.skipped.extend(skipped);
        self.loops.extend(loops);
        self.transcripts.extend(transcripts);
        self.traces.extend(traces);
        self.recordings.extend(recordings);
        self.scores.extend(scores);
    }

    pub(crate) fn put_in_order(&mut self, naming: &Naming) {
        let Self { reviews, tables, skipped, loops, transcripts, traces, recordings, scores } =
            self;
        put_in_order(reviews, CaseKind::Review, naming);
        put_in_order(tables, CaseKind::Review, naming);
        put_in_order(skipped, CaseKind::Review, naming);
        put_in_order(loops, CaseKind::Loop, naming);
        put_in_order(transcripts, CaseKind::Transcript, naming);
        put_in_order(traces, CaseKind::Transcript, naming);
        put_in_order(recordings, CaseKind::Review, naming);
        put_in_order(scores, CaseKind::Review, naming);
    }
}
