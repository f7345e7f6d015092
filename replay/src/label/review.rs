//! One recorded review, with each candidate's label.

use itertools::Itertools;
use retrial_corpus::{Inputs, ReadOptions, recording::RecordingHeader};
use retrial_harness::{policy::Settings, verification::EarlierReviews};

use super::FindingCard;
use crate::{
    cases::{Corpus, Evaluation, RatedCase},
    recording::{Conclusion, NoReview, RecordingResult},
};

pub struct LabelledReview {
    pub header: RecordingHeader,
    pub result: RecordingResult,
    /// It takes no account of the pull request's other reviews.
    pub conclusion: Result<Conclusion, NoReview>,
    /// One for each of the conclusion's candidates.
    pub cards: Vec<FindingCard>,
}

impl LabelledReview {
    /// The first recording of `corpus`, which was loaded from `inputs`. It may be unfinished.
    pub fn new(corpus: &Corpus, inputs: &Inputs) -> Option<Self> {
        let recorded = corpus.cases.recordings.first()?;
        let header = recorded.case.recording.header.clone();
        let own_settings = Settings::default();
        let result = recorded.replay(&own_settings);
        let conclusion = result.conclude(&header.policy, &EarlierReviews::default());
        let evaluation = Evaluation::new(corpus, &own_settings);
        let candidates = evaluation.reviews().iter().take(1).flat_map(|review| {
            (0..review.case.verified.candidates.len())
                .map(|index| (RatedCase::Review(review), index))
        });
        let cards = FindingCard::all(
            &candidates.collect_vec(),
            &evaluation,
            inputs,
            &ReadOptions::default(),
        );
        Some(Self { header, result, conclusion, cards })
    }
}
