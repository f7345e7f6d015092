//! Which transition applies, and the writes that carry it out.

use serde::Serialize;

use super::{
    CandidateEvaluation, Contract, Instance, Journal, JournalRound, KernelReceipt, LoopHistory,
    Mode, Recovery, Refusal, ReviewScope, StoredState, Terms, Transition, canonical,
    program::FACET, receipt::ReceiptEffect,
};

/// The repository and the store at one moment.
#[derive(Clone, Debug, Serialize)]
pub struct LoopSnapshot {
    /// The loop's name.
    pub instance: Instance,
    /// The base, as the user named it.
    pub base_ref: String,
    /// Where the head left the base.
    pub merge_base: String,
    /// The commit that is checked out.
    pub head_commit: String,
    /// Its tree, less the attestations.
    pub reviewed_tree: String,
    pub worktree_dirty: bool,
    /// A hash of the uncommitted changes' names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dirty_fingerprint: Option<String>,
    /// Tracked files with uncommitted changes, attestations aside.
    #[serde(skip)]
    pub dirty_paths: Vec<String>,
    pub generation: u32,
    /// The review that is waiting to be decided.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub candidate: Option<CandidateEvaluation>,
    /// The current generation's rounds.
    pub rounds: Vec<JournalRound>,
}

impl LoopSnapshot {
    /// The change that is to be reviewed.
    pub fn scope(&self) -> ReviewScope {
        ReviewScope {
            reviewed_tree: self.reviewed_tree.clone(),
            merge_base: self.merge_base.clone(),
        }
    }
}

/// Who asks for a transition, and when.
#[derive(Clone, Debug, Serialize)]
pub struct Authority {
    /// The name that they gave. Nothing authenticates it.
    pub actor: String,
    /// The time, in RFC 3339.
    pub at: String,
}

/// One change to a store, which happens whole or not at all.
#[derive(Clone, Debug)]
pub enum StoreWrite {
    /// Keeps a review's text under its fingerprint.
    Review(Vec<u8>),
    /// Records the settings, so that a replay decides as the loop did.
    Contract(Contract),
    /// Replaces the state and the receipts.
    State(StoredState, Vec<KernelReceipt>),
    /// Replaces the journal.
    Journal(Journal),
    Unstage,
}

/// A transition, ready to be carried out.
#[derive(Clone, Debug)]
pub struct PlannedTransition {
    /// What to write, in order. Only the last makes the transition count.
    pub writes: Vec<StoreWrite>,
    pub receipt: KernelReceipt,
    /// The loop once it is done.
    pub after: LoopHistory,
}

impl LoopHistory {
    /// The transition that the observed review causes, or the first reason why it causes none.
    pub fn admit<'a>(
        &self,
        seen: &'a LoopSnapshot,
        terms: &Terms,
    ) -> Result<(Transition, &'a CandidateEvaluation), Refusal> {
        self.check_settled(terms)?;
        match (self.state.mode, &seen.candidate) {
            (Mode::Converged, _) => Err(Refusal::Converged),
            (Mode::Escalated, _) => Err(Refusal::Escalated),
            _ if seen.worktree_dirty => Err(Refusal::DirtyWorktree(seen.dirty_paths.clone())),
            (_, None) => Err(Refusal::NothingStaged),
            (_, Some(review)) if review.reviewed_tree != seen.reviewed_tree => {
                Err(Refusal::OtherTree)
            }
            (_, Some(CandidateEvaluation { merge_base: None, .. })) => Err(Refusal::UnknownBase),
            (_, Some(CandidateEvaluation { merge_base: Some(other), .. }))
                if *other != seen.merge_base =>
            {
                Err(Refusal::OtherBase { reviewed: other.clone(), base: seen.base_ref.clone() })
            }
            (_, Some(review)) if !review.valid => {
                Err(Refusal::InvalidCandidate(review.invalid_reasons.clone()))
            }
            (_, Some(review)) => {
                let policy = &terms.policy;
                let decision =
                    self.journal.progress(policy).submit(review.blocking_measure, policy);
                Ok((decision.into(), review))
            }
        }
    }

    /// Records the observed review, whose text is `text`, as a round.
    pub fn submit(
        &self,
        text: &[u8],
        seen: &LoopSnapshot,
        terms: &Terms,
        by: &Authority,
    ) -> Result<PlannedTransition, Refusal> {
        let (transition, review) = self.admit(seen, terms)?;
        let mut journal = self.journal.clone();
        journal.rounds.push(JournalRound {
            generation: journal.generation,
            index: journal.current().len() as u32 + 1,
            candidate_fingerprint: review.fingerprint.clone(),
            reviewed_tree: seen.reviewed_tree.clone(),
            head_commit: seen.head_commit.clone(),
            merge_base: seen.merge_base.clone(),
            verdict: review.verdict.map(|verdict| verdict.to_string()).unwrap_or_default(),
            measure: review.measure,
            blocking_measure: Some(review.blocking_measure),
            finding_count: review.finding_count,
            priorities: review.priorities,
            under_min_confidence: review.under_min_confidence,
            transition,
        });
        let mut step = self.step(transition, review.fingerprint.clone(), journal, seen, by);
        step.writes.splice(
            ..0,
            [StoreWrite::Review(text.into()), StoreWrite::Contract(terms.contract.clone())],
        );
        Ok(step)
    }

    /// Starts the next generation of a loop that has ended.
    pub fn reopen(
        &self,
        seen: &LoopSnapshot,
        terms: &Terms,
        by: &Authority,
    ) -> Result<PlannedTransition, Refusal> {
        self.check_settled(terms)?;
        if !Transition::Reopen.rule().from.contains(&self.state.mode) {
            return Err(Refusal::StillOpen(self.state.mode));
        }
        let generation = self.journal.generation.saturating_add(1);
        let journal = Journal { generation, ..self.journal.clone() };
        Ok(self.step(Transition::Reopen, format!("generation-{generation}"), journal, seen, by))
    }

    /// Clears an interrupted transition: a submission is undone, and a reopening is finished.
    /// [`Self::drop_unconfirmed_round`] must have been called.
    pub fn recover(
        &self,
        seen: &LoopSnapshot,
        terms: &Terms,
        by: &Authority,
    ) -> Result<PlannedTransition, Refusal> {
        match self.check_settled(terms) {
            Err(Refusal::RecoveryPending) => {}
            other => return Err(other.err().unwrap_or(Refusal::NothingToRecover)),
        }
        let mut journal = self.journal.clone();
        // Recovery makes the loop open again, and a generation that has ended must not grow.
        if journal.current().last().is_some_and(|last| last.transition != Transition::Record) {
            journal.generation = journal.generation.saturating_add(1);
        }
        Ok(self.step(Transition::Recover, "staging-cleared".into(), journal, seen, by))
    }

    /// Refuses a loop that is stale or was interrupted.
    pub(super) fn check_settled(&self, terms: &Terms) -> Result<(), Refusal> {
        if self.state.program != terms.program {
            Err(Refusal::StaleProgram)
        } else if self.state.recovery.is_some() {
            Err(Refusal::RecoveryPending)
        } else {
            Ok(())
        }
    }

    /// A name for taking `transition` from this state under this observation.
    pub fn prescription_id(&self, transition: Transition, seen: &LoopSnapshot) -> String {
        format!("prx-{}", canonical::hash(&(&self.state, transition, seen)))
    }

    fn step(
        &self,
        transition: Transition,
        effect: String,
        journal: Journal,
        seen: &LoopSnapshot,
        by: &Authority,
    ) -> PlannedTransition {
        let revision = |later| self.state.revision.saturating_add(later);
        let generation = journal.generation;
        let rounds = journal.current().into();
        let result = LoopSnapshot { generation, rounds, candidate: None, ..seen.clone() };
        let mut receipt = KernelReceipt {
            schema_version: 3,
            id: String::new(),
            instance_id: self.state.instance_id.clone(),
            prescription_id: self.prescription_id(transition, seen),
            program: self.state.program.clone(),
            transition_id: transition,
            prior_state_revision: revision(0),
            attempt_state_revision: revision(1),
            result_state_revision: revision(2),
            authority_fingerprint: canonical::hash(by),
            capabilities: vec![transition.rule().capability.into()],
            effects: vec![ReceiptEffect {
                facet: FACET.into(),
                operation: transition,
                fingerprint: effect,
            }],
            prior_observation: canonical::hash(seen),
            result_observation: canonical::hash(&result),
            verification: "satisfied".into(),
            committed_at: by.at.clone(),
        };
        receipt.id = receipt.computed_id();
        let recovery = Some(Recovery {
            prescription_id: receipt.prescription_id.clone(),
            transition_id: transition,
            reason: "the transition started and has not been confirmed".into(),
        });
        let started = StoredState { revision: revision(1), recovery, ..self.state.clone() };
        let mode = transition.target();
        let state =
            StoredState { mode, revision: revision(2), recovery: None, ..self.state.clone() };
        let receipts = [&self.receipts[..], std::slice::from_ref(&receipt)].concat();
        let writes = vec![
            StoreWrite::State(started, self.receipts.clone()),
            StoreWrite::Journal(journal.clone()),
            StoreWrite::Unstage,
            StoreWrite::State(state.clone(), receipts.clone()),
        ];
        PlannedTransition { writes, receipt, after: LoopHistory { state, receipts, journal } }
    }
}
