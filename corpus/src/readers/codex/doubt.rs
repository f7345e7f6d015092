//! The ways in which the names of a loop's files allow two readings.

use crate::model::LoopNote;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Doubt {
    NoNumbers,
    RoundsOrChanges,
    OrderOfWords,
    OverlappingLoops,
    PartsOrLoops {
        round: u64,
    },
    /// `other` is the first file of the other loop.
    OneLoopOrTwo {
        other: String,
    },
    UnnumberedReview {
        name: String,
    },
    /// A grouping table has moved the files that these would have been grouped with.
    RestOfListedLoop,
}

impl Doubt {
    pub(super) fn note(&self) -> LoopNote {
        const SEPARATE: &str = "reviews of separate changes";
        let (taken, other) = match self {
            Self::NoNumbers => ("rounds in the order of their names".into(), SEPARATE),
            Self::RoundsOrChanges => ("rounds of one loop".into(), SEPARATE),
            Self::OrderOfWords => {
                ("rounds in the order shown by `corpus check`".into(), "rounds in another order")
            }
            Self::OverlappingLoops => {
                ("loops that ran one after another".into(), "loops that ran at the same time")
            }
            Self::PartsOrLoops { round } => (
                format!("parts of one review in round {round}, whose findings add up"),
                "separate reviews",
            ),
            Self::OneLoopOrTwo { other } => {
                (format!("a loop apart from that of {other}"), "one loop that changed its name")
            }
            Self::UnnumberedReview { name } => {
                (format!("a loop without {name}"), "a loop with that file as a round")
            }
            Self::RestOfListedLoop => {
                ("a loop of their own".into(), "more rounds of a loop in the grouping table")
            }
        };
        LoopNote::TwoReadings { taken, other }
    }
}
