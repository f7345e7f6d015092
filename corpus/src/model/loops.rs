//! The reviews of one pull request's successive heads.

use retrial_harness::convergence::Round;
use schemars::JsonSchema;
use serde::Serialize;

use super::{LoopNote, Review};

/// The reviews of one pull request's successive heads.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Loop {
    /// One for each round, in order.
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
        self.reviews.iter().map(Review::round).collect()
    }
}
