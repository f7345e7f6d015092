//! Which findings to label next: the choice behind `retrial label`.

mod card;
mod prose;
mod review;

use itertools::Itertools;
use retrial_corpus::{
    Inputs, ReadOptions,
    labels::{Draw, FindingLabel},
};
use retrial_harness::finding::CandidateId;

pub use self::{
    card::{CONTEXT, Code, FindingCard},
    review::LabelledReview,
};
use crate::{
    cases::{Evaluation, PullRequests, RatedCase},
    precision::WeightedOrder,
};

/// How many findings one sitting has, unless the user says. That takes about ten minutes.
pub const SITTING: usize = 60;

/// How many findings to list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Amount {
    /// Every one that lacks a person's label.
    All,
    /// The first so many of those.
    Unlabelled(usize),
    /// The first so many of the order, with a label or without.
    Sample(usize),
    /// The rest of what was drawn before, or else a new sitting.
    Sitting,
}

#[derive(Clone, Copy)]
struct Listed<'a> {
    case: RatedCase<'a>,
    index: usize,
    label: FindingLabel,
    /// False for a candidate that no threshold publishes, which only the funnel counts.
    is_in_order: bool,
}

impl Listed<'_> {
    fn is_unlabelled(&self) -> bool {
        self.label.checked().is_none()
    }

    fn is_answered_draw(&self) -> bool {
        self.label.draw.is_some() && !self.is_unlabelled()
    }
}

/// Findings to label, in the order to label them.
pub struct FindingsToLabel<'a> {
    evaluation: &'a Evaluation<'a>,
    findings: Vec<Listed<'a>>,
    pub draw: Draw,
    /// The findings that they were chosen from.
    pub out_of: usize,
}

impl<'a> FindingsToLabel<'a> {
    /// The start of the weighted random order, in which all reviewers' findings take turns.
    pub fn new(evaluation: &'a Evaluation, amount: Amount, seed: u64) -> Self {
        let all = in_order(evaluation, seed);
        let resume_at = all.iter().rposition(Listed::is_answered_draw).map(|last| last + 1);
        // Once answers have been seen, no further number is chosen beforehand.
        let draw =
            if amount == Amount::All || resume_at.is_some() { Draw::Open } else { Draw::Fixed };
        let unlabelled = || all.iter().copied().filter(Listed::is_unlabelled);
        let ordered = || all.iter().copied().filter(|it| it.is_in_order);
        let findings = match amount {
            Amount::All => unlabelled().collect(),
            Amount::Unlabelled(count) => unlabelled().take(count).collect(),
            Amount::Sample(count) => ordered().take(count).collect(),
            Amount::Sitting => unfinished(&all, resume_at)
                .unwrap_or_else(|| ordered().filter(Listed::is_unlabelled).take(SITTING).collect()),
        };
        let is_sample = matches!(amount, Amount::Sample(_));
        let out_of = if is_sample { ordered().count() } else { unlabelled().count() };
        Self { evaluation, findings, draw, out_of }
    }

    pub fn count(&self) -> usize {
        self.findings.len()
    }

    /// What each finding says. The inputs are read once more if the corpus lacks its prose.
    pub fn cards(&self, inputs: &Inputs, options: &ReadOptions) -> Vec<FindingCard> {
        let places = self.findings.iter().map(|it| (it.case, it.index)).collect_vec();
        let mut cards = FindingCard::all(&places, self.evaluation, inputs, options);
        for (card, listed) in cards.iter_mut().zip(&self.findings) {
            card.label.draw = listed.is_in_order.then_some(self.draw);
            card.needs_label = listed.is_unlabelled();
        }
        cards
    }
}

/// The drawn findings that have not been reached yet, and then those that were skipped.
fn unfinished<'a>(all: &[Listed<'a>], resume_at: Option<usize>) -> Option<Vec<Listed<'a>>> {
    let (passed, ahead) = all.split_at(resume_at.unwrap_or(0));
    let rest_of = |draw| {
        let is_due = |it: &&Listed| it.label.draw == Some(draw) && it.is_unlabelled();
        ahead.iter().find(is_due)?;
        Some(ahead.iter().chain(passed).filter(is_due).copied().collect())
    };
    // A list of everything that nobody has begun is no plan to finish.
    rest_of(Draw::Fixed).or_else(|| resume_at.and_then(|_| rest_of(Draw::Open)))
}

fn in_order<'a>(evaluation: &'a Evaluation, seed: u64) -> Vec<Listed<'a>> {
    let posted = evaluation.reviewers().into_iter();
    let posted = posted.map(|reviewer| PullRequests::posted(evaluation, Some(reviewer)));
    let of_each =
        posted.chain([PullRequests::new(evaluation)]).map(|it| WeightedOrder::of(&it, seed).1);
    let ordered = of_each.kmerge_by(|a, b| a.key < b.key).map(|found| Listed {
        case: found.case,
        index: found.row.index,
        label: found.row.label,
        is_in_order: true,
    });
    let unconfirmed = evaluation.reviews().iter().flat_map(|review| {
        let indexes = review.case.verified.candidates.iter().positions(|it| !it.is_confirmed());
        indexes.map(move |index| Listed {
            case: RatedCase::Review(review),
            index,
            label: review.case.labels_of(&[CandidateId::at(index)])[0],
            is_in_order: false,
        })
    });
    // One label serves a finding in every run that has it.
    ordered.chain(unconfirmed).unique_by(|it| it.case.label_key(it.index)).collect()
}
