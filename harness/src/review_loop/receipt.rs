//! Receipts for transitions and for whole loops, and the attestation that is committed.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{
    CandidateEvaluation, Contract, JournalRound, LoopHistory, LoopSnapshot, Mode, Program, Refusal,
    Terms, Transition,
    canonical::{self, review_fingerprint},
};
use crate::convergence::Decision;

/// Where attestations are committed. It is no part of the reviewed tree.
pub const ATTESTATION_FOLDER: &str = ".github/reviews";

/// The claim that a loop converged on a tree under a program. Anyone can compute both values.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Attestation {
    pub reviewed_tree: String,
    pub program_fingerprint: String,
}

/// Where an attested review started. An attestation has no room for it, as Boatstack refuses any
/// third key, so it is committed in a file beside it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReviewedBase {
    /// The attestation's tree.
    pub reviewed_tree: String,
    /// The commit that the review compared it with.
    pub merge_base: String,
    /// That commit's tree, less the attestations.
    pub merge_base_tree: String,
}

impl ReviewedBase {
    /// What its file's name adds to the attestation's.
    pub const SUFFIX: &str = ".base";
}

/// The record of one finished transition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KernelReceipt {
    pub schema_version: u32,
    pub id: String,
    pub instance_id: String,
    pub prescription_id: String,
    pub program: Program,
    pub transition_id: Transition,
    pub prior_state_revision: u64,
    pub attempt_state_revision: u64,
    pub result_state_revision: u64,
    pub authority_fingerprint: String,
    pub capabilities: Vec<String>,
    pub(super) effects: Vec<ReceiptEffect>,
    pub prior_observation: String,
    pub result_observation: String,
    pub verification: String,
    pub committed_at: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct ReceiptEffect {
    pub(super) facet: String,
    pub(super) operation: Transition,
    pub(super) fingerprint: String,
}

/// The evidence for one converged generation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FullReceipt {
    pub schema_version: u32,
    pub instance: String,
    pub program: Program,
    pub policy: Contract,
    pub base_ref: String,
    pub merge_base: String,
    pub head_commit: String,
    pub reviewed_tree: String,
    pub generation: u32,
    pub rounds: Vec<JournalRound>,
    final_review: Box<RawValue>,
    control_state: ControlState,
    pub kernel_receipts: Vec<KernelReceipt>,
    honesty: Disclaimers,
    pub sealed_at: String,
    pub fingerprint: String,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct ControlState {
    mode: Mode,
    revision: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Disclaimers {
    semantic_correctness: String,
    origin_authenticity: String,
}

/// A way in which a full receipt contradicts itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReceiptFlaw {
    #[error("its content does not match its fingerprint")]
    Content,
    #[error("its policy does not match its program")]
    Program,
    #[error("the receipt of transition {0} was altered or belongs to another loop")]
    Altered(usize),
    #[error("transition {0} does not start where the one before it ended")]
    Gap(usize),
    #[error("it does not end in convergence")]
    Unfinished,
    #[error("its rounds do not match its transitions")]
    Rounds,
    #[error("its final review cannot be matched with its last round")]
    FinalReview,
}

impl KernelReceipt {
    pub fn computed_id(&self) -> String {
        format!("rcp-{}", canonical::hash(&Self { id: String::new(), ..self.clone() }))
    }

    pub(super) fn confirms(&self, round: &JournalRound) -> bool {
        self.transition_id == round.transition
            && self.effects.iter().any(|effect| effect.fingerprint == round.candidate_fingerprint)
    }
}

impl LoopHistory {
    /// The round that converged, if the loop can be sealed on the observed tree.
    pub fn round_to_seal(
        &self,
        seen: &LoopSnapshot,
        terms: &Terms,
    ) -> Result<&JournalRound, Refusal> {
        self.check_settled(terms)?;
        let policy = &terms.policy;
        if self.state.mode != Mode::Converged {
            return Err(Refusal::NotConverged(self.state.mode));
        }
        let converged = self.journal.progress(policy).decide(policy) == Decision::Converge;
        let last = self.journal.current().last().filter(|_| converged);
        let last = last.ok_or(ReceiptFlaw::Unfinished)?;
        if last.reviewed_tree == seen.reviewed_tree { Ok(last) } else { Err(Refusal::TreeMoved) }
    }

    /// The checked receipt for `last`, from [`Self::round_to_seal`], given its review and a fresh
    /// evaluation of that.
    pub fn seal(
        &self,
        (last, review, again): (&JournalRound, &[u8], &CandidateEvaluation),
        terms: &Terms,
        base_ref: &str,
        sealed_at: String,
    ) -> Result<FullReceipt, Refusal> {
        if !again.valid {
            return Err(Refusal::InvalidCandidate(again.invalid_reasons.clone()));
        } else if again.priorities != last.priorities {
            return Err(ReceiptFlaw::FinalReview.into());
        }
        let mut receipt = FullReceipt {
            schema_version: 1,
            instance: self.state.instance_id.clone(),
            program: self.state.program.clone(),
            policy: terms.contract.clone(),
            base_ref: base_ref.into(),
            merge_base: last.merge_base.clone(),
            head_commit: last.head_commit.clone(),
            reviewed_tree: last.reviewed_tree.clone(),
            generation: self.journal.generation,
            rounds: self.journal.current().into(),
            final_review: serde_json::from_slice(review).map_err(|_| ReceiptFlaw::FinalReview)?,
            control_state: ControlState { mode: self.state.mode, revision: self.state.revision },
            kernel_receipts: self.receipts.clone(),
            honesty: Disclaimers {
                semantic_correctness: "not-evaluated".into(),
                origin_authenticity: "not-proven".into(),
            },
            sealed_at,
            fingerprint: String::new(),
        };
        receipt.fingerprint = receipt.computed_fingerprint();
        receipt.check()?;
        Ok(receipt)
    }
}

impl FullReceipt {
    pub fn computed_fingerprint(&self) -> String {
        canonical::hash(&Self { fingerprint: String::new(), ..self.clone() })
    }

    /// What is committed in its place.
    pub fn attestation(&self) -> Attestation {
        let program_fingerprint = self.program.fingerprint.clone();
        Attestation { reviewed_tree: self.reviewed_tree.clone(), program_fingerprint }
    }

    /// Checks all that needs no repository.
    pub fn check(&self) -> Result<(), ReceiptFlaw> {
        let require = |holds: bool, flaw| if holds { Ok(()) } else { Err(flaw) };
        require(self.fingerprint == self.computed_fingerprint(), ReceiptFlaw::Content)?;
        require(self.program == self.policy.program(), ReceiptFlaw::Program)?;
        let mut revision = 1;
        for (number, receipt) in (1..).zip(&self.kernel_receipts) {
            let is_ours = receipt.instance_id == self.instance && receipt.program == self.program;
            require(is_ours && receipt.id == receipt.computed_id(), ReceiptFlaw::Altered(number))?;
            // An interrupted attempt takes a revision and leaves no receipt.
            let follows = match receipt.transition_id {
                Transition::Recover => receipt.prior_state_revision >= revision,
                _ => receipt.prior_state_revision == revision,
            };
            require(follows, ReceiptFlaw::Gap(number))?;
            revision = receipt.result_state_revision;
        }
        let ending = self.kernel_receipts.last().map(|receipt| receipt.transition_id);
        let converged = ending == Some(Transition::Converge);
        require(converged && self.control_state.revision == revision, ReceiptFlaw::Unfinished)?;
        require(self.rounds_are_confirmed(), ReceiptFlaw::Rounds)?;
        require(self.final_review_is_the_last_round(), ReceiptFlaw::FinalReview)
    }

    /// Matches rounds with receipts from the end. Each recovery excuses one round without a
    /// receipt, because Boatstack keeps the round of an interrupted submission.
    fn rounds_are_confirmed(&self) -> bool {
        let mut rounds = self.rounds.iter().rev().peekable();
        let mut excused = 0;
        for receipt in self.kernel_receipts.iter().rev() {
            match receipt.transition_id {
                Transition::Recover => excused += 1,
                Transition::Reopen => break,
                _ => {
                    while excused > 0 && rounds.next_if(|r| !receipt.confirms(r)).is_some() {
                        excused -= 1;
                    }
                    if rounds.next().is_some_and(|round| !receipt.confirms(round)) {
                        return false;
                    }
                }
            }
        }
        rounds.count() <= excused
    }

    fn final_review_is_the_last_round(&self) -> bool {
        let review = self.final_review.get();
        let spellings = [review, &canonical::unescaped(review)];
        let fingerprints = spellings.map(|review| review_fingerprint(review.as_bytes()));
        self.rounds.last().is_some_and(|last| fingerprints.contains(&last.candidate_fingerprint))
    }
}
