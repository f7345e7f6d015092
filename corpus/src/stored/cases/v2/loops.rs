//! Loops.

use std::collections::BTreeMap;

use retrial_harness::{convergence, finding::GradeCounts};
use serde::{Deserialize, Serialize};

use super::{grade::SeverityWord, posted::PostedReview};
use crate::{
    model::{self, LoopNote},
    stored::conversion::{Stored, stored},
};

/// The reviews of one change, in order.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Loop {
    /// The counts or the verdict of each round.
    rounds: Vec<Round>,
    /// The reviews that make those rounds, where more is known of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    reviews: Vec<PostedReview>,
    /// Why the recording stops.
    #[serde(default)]
    end: LoopEnd,
    /// The project or reviewer it came from, where one file mixes several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    /// What a reader should know, such as a gap or a round that was inferred to be clean.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

stored! {
    /// What was recorded of one round.
    enum Round for convergence::Round {
        /// The findings, counted by grade.
        "findings" => Findings(value: Counts),
        /// The findings of a review that left something undecided. They can block, but if none
        /// does, nothing is known: such a round is never clean.
        "unsettled" => Unsettled(value: Counts),
        /// Only the verdict "patch is correct", which counts as clean.
        "accepted" => Accepted,
        /// Only another verdict, which counts as blocking by an unknown amount.
        "rejected" => Rejected,
        /// A round took place, but nothing is known about it.
        "unreadable" => Unreadable,
    }

    /// Findings, counted by grade.
    struct Counts for GradeCounts {
        /// Those graded P0 to P3.
        "priorities" => priorities: [u32; 4],
        /// Those graded in words, or not at all.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        "words" => words: BTreeMap<SeverityWord, u32>,
    }

    /// Why the recording of a loop stops.
    #[derive(Default)]
    enum LoopEnd for model::LoopEnd {
        /// The file does not say.
        #[default]
        "unknown" => Unknown,
        /// The change was merged.
        "merged" => Merged,
        /// The loop was still going.
        "running" => Running,
        /// The recording policy closed it.
        "converged" => Converged,
        /// The recording policy's own window or bound stopped it.
        "escalated" => Escalated,
    }
}

impl Loop {
    /// A line that was written by hand may give rounds that its reviews do not make.
    pub(crate) fn check(&self) -> Result<(), String> {
        let of_reviews =
            model::Loop { reviews: self.reviews.clone().restore(), ..Default::default() };
        if self.reviews.is_empty() || of_reviews.rounds() == self.rounds.clone().restore() {
            return Ok(());
        }
        Err("`rounds` differs from what `reviews` adds up to; correct one of them".into())
    }

    /// Leaves what version 1 had of a loop.
    pub(crate) fn drop_reviews(&mut self) {
        self.reviews.clear();
    }
}

impl Stored for Loop {
    type Model = model::Loop;

    fn store(model: model::Loop) -> Self {
        let has_details = model.reviews.iter().any(model::Review::has_details);
        Self {
            rounds: Stored::store(model.rounds()),
            reviews: if has_details { Stored::store(model.reviews) } else { Vec::new() },
            end: Stored::store(model.end),
            source: model.source,
            notes: model.notes.iter().map(LoopNote::to_string).collect(),
        }
    }

    fn restore(self) -> model::Loop {
        let reviews = if self.reviews.is_empty() {
            self.rounds.into_iter().map(|round| round.restore().into()).collect()
        } else {
            self.reviews.restore()
        };
        model::Loop {
            reviews,
            end: self.end.restore(),
            source: self.source,
            notes: self.notes.into_iter().map(note).collect(),
        }
    }
}

/// Only its opening words say that a stored note is about one round.
fn note(text: String) -> LoopNote {
    let number = text.strip_prefix("round ").and_then(|rest| rest.split_once(' '));
    LoopNote::Stored { round: number.and_then(|(number, _)| number.parse().ok()), text }
}
