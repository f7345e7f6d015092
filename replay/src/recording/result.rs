//! How a replayed review ended.

use retrial_corpus::{Candidates, Usage};
use retrial_harness::{
    agent::{Adapted, Failure, Limit, PhaseName, Stop},
    review::{Discovery, PhaseSummary, Shortfall},
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::transcript::{Divergence, TranscriptResult};

/// A whole review under one policy.
#[derive(Clone, Debug, PartialEq)]
pub struct RecordingResult {
    /// What the models produced, ready for publication under any thresholds.
    pub review: Result<Candidates, NoReview>,
    /// What discovery handed to the verifier, if it got that far.
    pub discovery: Option<Discovery>,
    /// The changed files that `review.ignore` left out.
    pub ignored_files: Vec<String>,
    /// Each phase that ran, in order.
    pub phases: Vec<PhaseResult>,
    /// What they spent. An amount is there only if all of it is known.
    pub usage: Usage,
    /// The sum of the costs that were reported.
    pub reported_cost_usd: f64,
    /// What the review lost without failing.
    pub shortfalls: Vec<Shortfall>,
    /// What the provider asked to have changed in the requests.
    pub adapted: Adapted,
    /// Recorded responses that no attempt took, in any phase.
    pub unused_responses: usize,
    /// Whether it ends as the live run did. Known only under the recording's own settings.
    pub repeats_live_run: Option<bool>,
}

/// One phase of a whole review.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct PhaseResult {
    /// Which.
    pub phase: PhaseName,
    /// How it went.
    #[serde(flatten)]
    pub result: TranscriptResult,
}

/// Why a recording gives no review.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema, thiserror::Error)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum NoReview {
    #[error("the review failed in {phase}: {failure}")]
    Failed { phase: PhaseName, failure: Failure },
    #[error("the review ran out of budget in {phase}: {}", Stop::Exhausted(*limit))]
    BudgetExhausted { phase: PhaseName, limit: Limit },
    #[error("the run was interrupted in {phase}; `retrial review --resume` finishes it")]
    Interrupted { phase: PhaseName },
    #[error("{} in {phase}: {divergence}", match stale_prompts {
        true => "stale prompts: even under its own settings the review diverges",
        false => "the review diverges",
    })]
    Diverged { phase: PhaseName, divergence: Divergence, stale_prompts: bool },
}

impl RecordingResult {
    /// What each discovery phase said of its own work.
    pub fn summaries(&self) -> &[PhaseSummary] {
        self.discovery.as_ref().map_or(&[], |discovery| &discovery.summaries)
    }
}

impl NoReview {
    pub(super) fn stopped(phase: PhaseName, stop: Stop) -> Self {
        match stop {
            Stop::Failed(failure) => Self::Failed { phase, failure },
            Stop::Exhausted(limit) => Self::BudgetExhausted { phase, limit },
        }
    }

    /// Whether the review is known to publish nothing, as opposed to not being known at all.
    pub fn is_known_failure(&self) -> bool {
        matches!(self, Self::Failed { .. } | Self::BudgetExhausted { .. })
    }

    /// The recorded and the replayed request as text, where they differ.
    pub fn requests(&self) -> Option<(&str, &str)> {
        match self {
            Self::Diverged {
                divergence: Divergence::OtherRequest { recorded, replayed, .. },
                ..
            } => Some((recorded, replayed)),
            _ => None,
        }
    }
}
