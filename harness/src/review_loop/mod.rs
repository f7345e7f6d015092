//! The rules of a live review loop: which reviews count, what each does, and what is sealed.
//!
//! The records and fingerprints are those of Boatstack's reviewer, so either tool can continue
//! the other's loop. The decision itself is [`crate::convergence::LoopState`], as in a replay.

mod anchors;
pub mod answers;
mod candidate;
pub mod canonical;
mod converted;
mod guidance;
mod history;
mod instance;
mod program;
mod receipt;
mod refusal;
mod scope;
mod step;
mod verify;

pub use anchors::{Anchors, repository_path};
pub use candidate::{
    CandidateEvaluation, CandidateFinding, CodeLocation, Correctness, Flaw, FlawCode, LineRange,
    SubmittedReview,
};
pub use guidance::ConvergenceDoubt;
pub use history::{Journal, JournalRound, LoopHistory, Recovery, StoredState};
pub use instance::{BadInstance, Instance};
pub use program::{Contract, Mode, PROMPT_PATH, Program, SCHEMA_PATH, Terms, Transition};
pub use receipt::{
    ATTESTATION_FOLDER, Attestation, FullReceipt, KernelReceipt, ReceiptFlaw, ReviewedBase,
};
pub use refusal::Refusal;
pub use scope::{Binding, Claim, ReviewScope};
pub use step::{Authority, LoopSnapshot, PlannedTransition, StoreWrite};
