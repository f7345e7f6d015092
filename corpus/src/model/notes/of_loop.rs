//! Notes on a loop, such as a gap or a round that was inferred to be clean.

use std::{fmt, ops::RangeInclusive};

use itertools::Itertools;
use retrial_harness::review_loop::ConvergenceDoubt;
use serde::{Serialize, Serializer};

/// Stored notes are known by these words, so they must not change.
const TWO_READINGS: &str = "its file names can be read in two ways";
const SHARED_BRANCH: &str = "its reviews are on a branch that many changes share";

/// What there is to say about a loop.
#[derive(Clone, Debug, PartialEq)]
pub enum LoopNote {
    /// A note on one round, with the file that it was read from if it has one of its own.
    Round {
        number: u64,
        file: Option<String>,
        note: RoundNote,
    },
    MissingRounds {
        gaps: Vec<RangeInclusive<u64>>,
    },
    BlankCounts,

    /// The names of its files allow both of these readings.
    TwoReadings {
        taken: String,
        other: &'static str,
    },
    NotInTable {
        names: Vec<String>,
    },
    UnnumberedFile {
        name: String,
    },
    FinalFile {
        name: String,
    },

    MixedReviewers {
        reviewers: Vec<String>,
    },
    CleanReviewWithoutCommit,
    OnlyInlineComments,

    Doubt(ConvergenceDoubt),
    OlderBoatstackRule,

    LaterHeadsAsRecorded,
    SharedBranch,

    /// A note from a pack or from JSON Lines, which keep only its words.
    Stored {
        round: Option<u64>,
        text: String,
    },
}

/// What there is to say about one round. It displays as the rest of a sentence about the round.
#[derive(Clone, Debug, PartialEq)]
pub enum RoundNote {
    Unreadable { reason: &'static str },
    MayHaveMoreFindings { reason: &'static str },
    RejectedWithoutFindings,
    InferredToBeClean,
    NoCountsOrVerdict,
    NoCounts,
    ThereTwice,
    OverruledByVerdict { verdict: String },
    VerdictFromTable { verdict: &'static str },
    VerdictNotTaken { verdict: &'static str },
    FirstOfReruns { reviews: usize },
    RecordingGaveNoReview { recording: String },
}

impl LoopNote {
    pub fn on_round(number: u64, note: RoundNote) -> Self {
        Self::Round { number, file: None, note }
    }

    /// The note on the gaps in ascending round numbers, if there are any.
    pub(crate) fn on_gaps(numbers: impl Iterator<Item = u64>) -> Option<Self> {
        let steps = std::iter::once(0).chain(numbers).tuple_windows();
        let gaps = steps
            .filter(|&(before, after): &(u64, u64)| after.saturating_sub(before) > 1)
            .map(|(before, after)| before + 1..=after - 1)
            .collect_vec();
        (!gaps.is_empty()).then_some(Self::MissingRounds { gaps })
    }

    /// Whether it says that the loop's reviews may belong together in another way.
    pub fn doubts_the_grouping(&self) -> bool {
        match self {
            Self::TwoReadings { .. } | Self::SharedBranch => true,
            Self::Stored { text, .. } => {
                text.starts_with(TWO_READINGS) || text.starts_with(SHARED_BRANCH)
            }
            _ => false,
        }
    }

    /// The round that it is about, if it is about one.
    pub fn round(&self) -> Option<u64> {
        match self {
            Self::Round { number, .. } => Some(*number),
            Self::Stored { round, .. } => *round,
            _ => None,
        }
    }
}

impl fmt::Display for LoopNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Round { number, file: None, note } => write!(f, "round {number} {note}"),
            Self::Round { number, file: Some(file), note } => {
                write!(f, "round {number} ({file}) {note}")
            }
            Self::MissingRounds { gaps } => {
                let gaps = gaps.iter().map(span).format(", ");
                write!(f, "no record of round {gaps}; the rest are replayed as if consecutive")
            }
            Self::BlankCounts => write!(f, "empty counts beside filled ones are taken as 0"),
            Self::TwoReadings { taken, other } => write!(
                f,
                "{TWO_READINGS}: as {taken}, which is assumed, or as {other}. To settle it, write \
                 a table with `retrial corpus check PATH --write-grouping FILE`, correct it, and \
                 keep it among the inputs"
            ),
            Self::NotInTable { names } => write!(
                f,
                "these files are in no grouping table, and are grouped by their names: {}",
                names.join(", ")
            ),
            Self::UnnumberedFile { name } => {
                write!(f, "{name} has no round number, and is left out")
            }
            Self::FinalFile { name } => write!(f, "{name} is taken as the last round"),
            Self::MixedReviewers { reviewers } => {
                let reviewers = reviewers.join(", ");
                write!(f, "it mixes the reviews of {reviewers}; choose one with --reviewer")
            }
            Self::CleanReviewWithoutCommit => {
                write!(f, "a clean review that names no commit is left out")
            }
            Self::OnlyInlineComments => write!(
                f,
                "inline comments alone cannot show a clean round; \
                 export the reviews and issue comments too"
            ),
            Self::Doubt(doubt) => write!(f, "{doubt}"),
            Self::OlderBoatstackRule => write!(
                f,
                "it ran under Boatstack's older rule, which converged on the verdict and \
                 stalled on all findings"
            ),
            Self::SharedBranch => {
                write!(f, "{SHARED_BRANCH}, so only their times say that they are of one change")
            }
            Self::LaterHeadsAsRecorded => write!(
                f,
                "later commits stay as they were recorded, although other findings would have led to other fixes"
            ),
            Self::Stored { text, .. } => write!(f, "{text}"),
        }
    }
}

fn span(rounds: &RangeInclusive<u64>) -> String {
    if rounds.start() == rounds.end() {
        rounds.start().to_string()
    } else {
        format!("{}-{}", rounds.start(), rounds.end())
    }
}

impl fmt::Display for RoundNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreadable { reason } => write!(f, "is unreadable: {reason}"),
            Self::MayHaveMoreFindings { reason } => write!(f, "may have more findings: {reason}"),
            Self::RejectedWithoutFindings => write!(f, "rejects the patch but lists no finding"),
            Self::InferredToBeClean => write!(f, "is inferred to be clean from its prose"),
            Self::NoCountsOrVerdict => write!(f, "has neither `priorities` nor `verdict`"),
            Self::NoCounts => write!(f, "has no counts"),
            Self::ThereTwice => write!(f, "is there twice, and counts once"),
            Self::OverruledByVerdict { verdict } => {
                write!(f, "is not taken as clean: its verdict is {verdict:?}")
            }
            Self::VerdictFromTable { verdict } => {
                write!(f, "has the verdict `{verdict}` from the grouping table")
            }
            Self::VerdictNotTaken { verdict } => write!(
                f,
                "keeps the findings or the rejection that it holds; \
                 the grouping table's verdict `{verdict}` does not replace them"
            ),
            Self::FirstOfReruns { reviews } => {
                write!(f, "is the first to finish of {reviews} reviews of one commit")
            }
            Self::RecordingGaveNoReview { recording } => {
                write!(f, "is unreadable: {recording} gave no review")
            }
        }
    }
}

impl Serialize for LoopNote {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
