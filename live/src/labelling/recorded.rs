//! Labels the findings of one recording, in whatever order a person comes across them.

use std::path::{Path, PathBuf};

use retrial_corpus::{
    InputError, Inputs,
    labels::Targets,
    stored::sheet::{FilledBy, LabelSheet},
};
use retrial_replay::{
    cases::{Corpus, LoadOptions},
    label::{CONTEXT, LabelledReview},
};

pub struct RecordedReview {
    pub review: LabelledReview,
    sheet: PathBuf,
    targets: Targets,
}

impl RecordedReview {
    /// The sheet need not exist yet.
    pub fn open(recording: &Path, sheet: &Path) -> Result<Self, InputError> {
        let sheets = Vec::from_iter(sheet.exists().then(|| sheet.to_owned()));
        let inputs = Inputs::open(&[recording.into()], &sheets)?;
        let corpus = Corpus::load(&inputs, &LoadOptions::default(), &|_| ());
        if let Some(error) = corpus.inventory.errors.first() {
            return Err(error.clone());
        }
        let review = LabelledReview::new(&corpus, &inputs);
        let review = review.ok_or_else(|| InputError::new(recording, "it is no recording"))?;
        Ok(Self { review, sheet: sheet.into(), targets: corpus.label_fit.targets })
    }

    /// Saves a person's answer, or takes it back. False if the review has no such finding.
    ///
    /// The person chose the finding, so the row does not claim to be part of a random sample.
    pub fn label(&self, finding: &str, real: Option<bool>) -> Result<bool, InputError> {
        let Some(card) = self.review.cards.iter().find(|card| card.finding.id == finding) else {
            return Ok(false);
        };
        let sheet = LabelSheet { path: &self.sheet, context: &CONTEXT, targets: &self.targets };
        sheet.add(&[card.sheet_row()], FilledBy::Person)?;
        sheet.answer(&card.case, finding, real)?;
        Ok(true)
    }
}
