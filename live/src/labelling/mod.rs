//! Labelling findings one at a time: the use case behind `retrial label --interactive`.

mod code;
mod recorded;

use retrial_corpus::{InputError, stored::sheet::LabelSheet};
use retrial_replay::label::FindingCard;

pub use self::{code::Checkout, recorded::RecordedReview};

/// One sitting. Every answer is on disk before the next finding is shown.
pub struct Sitting<'a> {
    sheet: LabelSheet<'a>,
    cards: Vec<&'a FindingCard>,
    /// One for each finding so far. `None` is a skip.
    answers: Vec<Option<bool>>,
}

impl<'a> Sitting<'a> {
    /// Asks about those of `cards` that need a label. They must be in `sheet` already.
    pub fn new(sheet: LabelSheet<'a>, cards: &'a [FindingCard]) -> Self {
        let cards = cards.iter().filter(|card| card.needs_label).collect();
        Self { sheet, cards, answers: Vec::new() }
    }

    /// The finding to ask about, unless all have been asked.
    pub fn current(&self) -> Option<&'a FindingCard> {
        self.cards.get(self.answers.len()).copied()
    }

    /// The findings still to ask about, with the current one.
    pub fn left(&self) -> usize {
        self.cards.len() - self.answers.len()
    }

    pub fn answers(&self) -> &[Option<bool>] {
        &self.answers
    }

    /// Says whether the current finding is real, or skips it.
    pub fn answer(&mut self, real: Option<bool>) -> Result<(), InputError> {
        let Some(card) = self.current() else { return Ok(()) };
        if real.is_some() {
            self.sheet.answer(&card.case, &card.finding.id, real)?;
        }
        self.answers.push(real);
        Ok(())
    }

    /// Takes back the last answer of this sitting. False if there is none.
    pub fn undo(&mut self) -> Result<bool, InputError> {
        let Some(answer) = self.answers.pop() else { return Ok(false) };
        if let Some(card) = self.current().filter(|_| answer.is_some()) {
            self.sheet.answer(&card.case, &card.finding.id, None)?;
        }
        Ok(true)
    }
}
