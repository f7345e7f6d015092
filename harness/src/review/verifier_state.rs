//! What verification has gathered so far, which its prompts are written from.

use std::{collections::BTreeMap, rc::Rc, sync::Arc};

use crate::{
    agent::{ToolCall, Toolbox},
    evidence::ToolResult,
    finding::{CandidateId, ProposedFinding},
    verification::{GapKind, ReviewRecord, Verdict},
};

/// What the verification phases of one review share.
pub(super) struct VerifierState {
    pub(super) record: ReviewRecord,
    pub(super) toolbox: Toolbox,
    /// The patch around each candidate that has had it fetched.
    pub(super) anchors: BTreeMap<CandidateId, Arc<ToolResult>>,
}

impl VerifierState {
    pub(super) fn candidate(&self, id: CandidateId) -> &ProposedFinding {
        &self.record.candidates[id.index()]
    }

    pub(super) fn anchor(&self, id: CandidateId) -> Option<&ToolResult> {
        self.anchors.get(&id).map(Arc::as_ref)
    }
}

/// One candidate's second chance.
#[derive(Debug)]
pub struct RescueAttempt {
    pub candidate: CandidateId,
    /// What its first verdict lacked.
    pub gap: GapKind,
    /// The calls that were made for it, and their results.
    pub route: Vec<(Rc<ToolCall>, Arc<ToolResult>)>,
    /// The verdict that left it undecided.
    pub first: Verdict,
}
