//! What each loop command answers. The fields are those that Boatstack prints, and a few more.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    CandidateEvaluation, Contract, ConvergenceDoubt, Instance, JournalRound, KernelReceipt,
    LoopSnapshot, Mode, Program, Refusal, StoredState, SubmittedReview, Transition,
};
use crate::{convergence::EscalationReason, model_text::parse_json};

/// Whether a request is admitted, and why not.
#[derive(Clone, Debug, Serialize)]
pub struct Ruling {
    pub kind: RulingKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transition: Option<Transition>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<Transition>,
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<&'static str>,
}

/// Boatstack's classes of ruling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum RulingKind {
    Prescribed,
    Marked,
    Frontier,
    Refused,
    Unresolved,
}

impl From<Transition> for Ruling {
    fn from(transition: Transition) -> Self {
        let reason = format!("the staged review would leave the loop {}", transition.target());
        let kind = RulingKind::Prescribed;
        let transition = Some(transition);
        Self { kind, transition, candidates: Vec::new(), reason, code: None }
    }
}

impl From<&Refusal> for Ruling {
    fn from(refusal: &Refusal) -> Self {
        let (kind, candidates) = match refusal {
            Refusal::Converged => (RulingKind::Marked, Vec::new()),
            Refusal::RecoveryPending => (RulingKind::Frontier, vec![Transition::Recover]),
            Refusal::StaleProgram
            | Refusal::Escalated
            | Refusal::DirtyWorktree(_)
            | Refusal::NothingStaged
            | Refusal::OtherTree
            | Refusal::OtherBase { .. }
            | Refusal::UnknownBase
            | Refusal::InvalidCandidate(_) => (RulingKind::Unresolved, Vec::new()),
            _ => (RulingKind::Refused, Vec::new()),
        };
        let reason = refusal.to_string();
        let code = Some(refusal.into());
        Self { kind, transition: None, candidates, reason, code }
    }
}

/// The answer of any command that was refused.
#[derive(Clone, Debug, Serialize)]
pub struct Refused {
    pub instance: Instance,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<StoredState>,
    pub decision: Ruling,
}

#[derive(Clone, Debug, Serialize)]
pub struct Resolved {
    pub instance: Instance,
    pub program: Program,
    pub state: StoredState,
    pub decision: Ruling,
    pub submission_disposition: Disposition,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prescription: Option<Prescription>,
    pub observation: LoopSnapshot,
    pub instructions: Instructions,
}

/// What submitting the staged review would do.
#[derive(Clone, Debug, Serialize)]
pub struct Disposition {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub admits: Option<Transition>,
    pub reason: String,
}

/// The transition that the staged review is due.
#[derive(Clone, Debug, Serialize)]
pub struct Prescription {
    pub id: String,
    pub transition_id: Transition,
}

/// How to write the next review.
#[derive(Clone, Debug, Serialize)]
pub struct Instructions {
    pub prompt_path: String,
    pub prompt_sha256: String,
    pub review_range: String,
    pub reviewed_tree: String,
    pub output_schema_path: String,
    pub output_schema_sha256: String,
    pub submit_command: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy_note: Option<String>,
    pub policy_commit: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Submitted {
    pub instance: Instance,
    pub mode: Mode,
    pub receipt: KernelReceipt,
    pub rounds: Vec<JournalRound>,
    pub guidance: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub escalation_reason: Option<EscalationReason>,
    pub warnings: Vec<ConvergenceDoubt>,
}

#[derive(Clone, Debug, Serialize)]
pub struct LoopStatus {
    pub instance: Instance,
    pub program: Program,
    pub state: StoredState,
    pub program_stale: bool,
    pub observation: LoopSnapshot,
    pub guidance: String,
    pub policy: Contract,
    pub warnings: Vec<ConvergenceDoubt>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Shown {
    pub instance: Instance,
    pub mode: Mode,
    pub generation: u32,
    pub rounds: Vec<JournalRound>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub round: Option<JournalRound>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review: Option<ShownReview>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub staged_candidate: Option<StagedCandidate>,
}

/// A stored review. It is written as it was submitted, or as a string if that is not JSON.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct ShownReview {
    json: Value,
    /// What it says, if it has the shape of a review.
    #[serde(skip)]
    pub candidate: Option<SubmittedReview>,
}

impl ShownReview {
    pub fn read(review: &[u8]) -> Self {
        let text = String::from_utf8_lossy(review);
        let json = parse_json(&text).unwrap_or_else(|_| text.into());
        Self { candidate: SubmittedReview::deserialize(&json).ok(), json }
    }
}

/// A review that was refused.
#[derive(Clone, Debug, Serialize)]
pub struct StagedCandidate {
    pub evaluation: CandidateEvaluation,
    pub review: ShownReview,
}

#[derive(Clone, Debug, Serialize)]
pub struct Sealed {
    pub sealed: String,
    pub fingerprint: String,
    pub reviewed_tree: String,
    pub full_receipt: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_file: Option<String>,
    pub guidance: String,
    pub warnings: Vec<ConvergenceDoubt>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Verified {
    pub verified: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub receipt_path: Option<String>,
    pub program_fingerprint: String,
    pub checks: Vec<String>,
    pub failures: Vec<String>,
    pub warnings: Vec<String>,
    pub reviewed_tree: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Archived {
    pub archived: String,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Installed {
    pub written: Vec<String>,
    pub kept: Vec<String>,
}
