//! What a review can lose without failing.

use crate::{
    agent::{Failure, PhaseName, Stop},
    finding::CandidateId,
    verification::VerificationReason,
};

/// Something that the published findings would not show.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Shortfall {
    #[error("{phase} was dropped because {failure}")]
    DroppedLane { phase: PhaseName, failure: Failure },
    #[error("{phase} was dropped because {failure}")]
    DroppedPart { phase: PhaseName, failure: Failure },
    #[error("{phase} was skipped, to leave the rest of the budget for verification")]
    SkippedLane { phase: PhaseName },
    #[error("verification stopped in {phase}, so the remaining candidates are undecided: {stop}")]
    VerificationStopped { phase: PhaseName, stop: Stop },
    #[error(
        "discovery was shown only part of the diff, and read {read} of its {files} patches in full"
    )]
    DiffCut { read: u64, files: u64 },
    #[error("{phase} wrote findings that could not be read: {count}")]
    UnreadableFindings { phase: PhaseName, count: usize },
    #[error("{phase} put minor findings on lines that the change does not touch: {count}")]
    FindingsOffTheDiff { phase: PhaseName, count: usize },
    #[error("{phase} put a serious finding on a line that the change does not touch: {finding}")]
    SeriousFindingOffTheDiff { phase: PhaseName, finding: String },
    #[error(
        "{candidate} was left undecided ({reason}), and was not verified again since no evidence was asked for"
    )]
    NotRescued { candidate: CandidateId, reason: VerificationReason },
    #[error("the second verification gave no verdict for {candidate}, so it has none")]
    VerdictErased { candidate: CandidateId },
    #[error("the second verification did not finish, so the first verdicts stand: {stop}")]
    RescueStopped { stop: Stop },
    #[error("the verdict for {candidate} cites {handle}, which came with no tool result")]
    UnseenCitation { candidate: CandidateId, handle: String },
    #[error(
        "the server read only {input_tokens} tokens of a longer prompt in {phase}; give the model \
         a larger context (in Ollama, with OLLAMA_CONTEXT_LENGTH)"
    )]
    PromptCut { phase: PhaseName, input_tokens: u64 },
    #[error("stale prompts: this is the review as it was recorded, not a replay of its requests")]
    StalePrompts,
}

impl Shortfall {
    /// The phase that the provider or the model let down, if that is what was lost.
    pub fn failed_phase(&self) -> Option<PhaseName> {
        match self {
            Self::DroppedLane { phase, .. }
            | Self::DroppedPart { phase, .. }
            | Self::VerificationStopped { phase, stop: Stop::Failed(_) } => Some(phase.clone()),
            Self::RescueStopped { stop: Stop::Failed(_) } => Some(PhaseName::new("rescue")),
            _ => None,
        }
    }
}
