//! The reviews of one pull request's successive heads.

use retrial_harness::{convergence::Round, finding::GradeCounts};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Findings, LoopNote, Review, ReviewStatus};

/// The reviews of one pull request's successive heads.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Loop {
    /// In order. Neighbours with the same `round_number` are one round.
    pub reviews: Vec<Review>,
    pub end: LoopEnd,
    /// The project or reviewer it came from, where one file mixes several.
    pub source: Option<String>,
    pub notes: Vec<LoopNote>,
}

/// Why the recording of a loop stops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LoopEnd {
    /// The file does not say.
    #[default]
    Unknown,
    /// The change was merged.
    Merged,
    /// The loop was still going.
    Running,
    /// The recording policy closed it.
    Converged,
    /// The recording policy's own window or bound stopped it.
    Escalated,
}

/// The other names of a loop that is named for where its files lie.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LoopAliases {
    /// The ids that it would have if it were read with more or fewer inputs.
    pub among_other_inputs: Vec<String>,
    /// If it is named for the folder that holds all of the inputs, its id with `.` for that name.
    /// Two runs of one loop are kept in folders of different names.
    pub without_top_folder: Option<String>,
}

impl Loop {
    /// The reviews as the convergence rule reads them.
    pub fn rounds(&self) -> Vec<Round> {
        let mut rounds = Vec::with_capacity(self.reviews.len());
        rounds.extend(self.reviews.chunk_by(Review::shares_round_with).map(Self::round_of));
        rounds
    }

    /// The round that these reviews of one head make together.
    pub fn round_of(reviews: &[Review]) -> Round {
        if reviews.iter().any(lacks_findings) {
            return Round::Unreadable;
        } else if let [only] = reviews {
            return only.round();
        }
        // A review that did not take place says nothing about the head.
        let held = reviews.iter().filter(|review| review.status != ReviewStatus::Failed);
        held.map(Review::round).reduce(together).unwrap_or(Round::Unreadable)
    }
}

/// Whether the source is known to hold only some of the review's findings, or none of them. The
/// rule would take their count for the round's size, and see a stall or progress that was not there.
fn lacks_findings(review: &Review) -> bool {
    matches!(
        (review.status, &review.findings),
        (ReviewStatus::Partial, Findings::Missing { .. })
            | (ReviewStatus::Unknown, Findings::Listed(_) | Findings::Counted(_))
    )
}

fn together(one: Round, other: Round) -> Round {
    use Round::{Accepted, Findings, Rejected, Unreadable, Unsettled};
    match (one, other) {
        // It blocks by an unknown amount, whatever is added to it.
        (Rejected, _) | (_, Rejected) => Rejected,
        (Accepted, round) | (round, Accepted) => round,
        (Findings(one), Findings(other)) => Findings(one.plus(other)),
        (Findings(one) | Unsettled(one), Findings(other) | Unsettled(other)) => {
            Unsettled(one.plus(other))
        }
        (Unreadable, Findings(grades) | Unsettled(grades))
        | (Findings(grades) | Unsettled(grades), Unreadable)
            if grades != GradeCounts::default() =>
        {
            Unsettled(grades)
        }
        (Unreadable, _) | (_, Unreadable) => Unreadable,
    }
}

#[cfg(test)]
mod tests {
    use retrial_harness::finding::{Grade, SeverityWord::High};

    use super::*;

    fn in_round(number: Option<u32>, review: impl Into<Review>) -> Review {
        Review { round_number: number, ..review.into() }
    }

    #[test]
    fn only_neighbours_with_one_number_are_one_round() {
        let numbers = [None, None, Some(1), Some(1), Some(2), Some(1)];
        let reviews = numbers.map(|number| in_round(number, Round::from([0, 1, 0, 0]))).into();
        let expected = [1, 1, 2, 1, 1].map(|count| Round::from([0, count, 0, 0]));
        assert_eq!(Loop { reviews, ..Loop::default() }.rounds(), expected);
    }

    #[test]
    fn a_round_is_as_uncertain_as_its_least_certain_review() {
        let high = |count| Round::Findings(vec![Grade::Word(High); count].into_iter().collect());
        let pairs = [
            (high(1), high(2), high(3)),
            (high(1), high(1).unsettled(), high(2).unsettled()),
            (high(0), high(0).unsettled(), high(0).unsettled()),
            (high(1), Round::Unreadable, high(1).unsettled()),
            (high(0), Round::Unreadable, Round::Unreadable),
            (Round::Accepted, Round::Unreadable, Round::Unreadable),
            (Round::Accepted, high(1), high(1)),
            (Round::Rejected, high(0), Round::Rejected),
        ];
        for (one, other, expected) in pairs {
            let mut reviews = [one.into(), other.into()];
            assert_eq!(Loop::round_of(&reviews), expected);
            reviews.reverse();
            assert_eq!(Loop::round_of(&reviews), expected);
        }
    }

    #[test]
    fn a_round_that_lacks_findings_has_no_size() {
        let blocking = Review::from(Round::from([0, 1, 0, 0]));
        let some_held = Review { status: ReviewStatus::Unknown, ..blocking.clone() };
        let none_held = Review::partial(Findings::default());
        assert_eq!(Loop::round_of(&[some_held]), Round::Unreadable);
        assert_eq!(Loop::round_of(&[blocking, none_held]), Round::Unreadable);
    }

    #[test]
    fn a_failed_review_hides_no_other_and_is_not_clean() {
        let failed = Review { status: ReviewStatus::Failed, ..Review::default() };
        let clean = Round::from([0; 4]);
        assert_eq!(Loop::round_of(&[failed.clone(), clean.clone().into()]), clean);
        assert_eq!(Loop::round_of(&[failed.clone(), failed]), Round::Unreadable);
    }
}
