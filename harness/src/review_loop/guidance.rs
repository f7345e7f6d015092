//! What to do next, and what to doubt.

use std::fmt;

use serde::{Serialize, Serializer};

use super::{JournalRound, LoopHistory, Mode, Refusal, Terms, Transition};
use crate::{
    convergence::{Decision, EscalationReason},
    policy::ConvergencePolicy,
};

/// A reason to trust a convergence less. It is written as a line that starts with its code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConvergenceDoubt {
    /// An earlier review found something blocking in the very tree that converged.
    UnchangedTree { generation: u32, round: u32 },
    /// One review was submitted again to make up the clean rounds.
    RepeatedReview,
}

impl ConvergenceDoubt {
    /// The doubts about the last of `rounds`, which may span generations, if it converged.
    pub fn about(rounds: &[JournalRound]) -> Vec<Self> {
        let ending =
            rounds.split_last().filter(|(last, _)| last.transition == Transition::Converge);
        let Some((last, earlier)) = ending else { return Vec::new() };
        let same_tree = earlier.iter().filter(|round| round.reviewed_tree == last.reviewed_tree);
        let blocked = same_tree.clone().rfind(|round| round.blocking_measure > Some(0));
        let repeated = same_tree.into_iter().any(|round| {
            round.generation == last.generation
                && round.candidate_fingerprint == last.candidate_fingerprint
        });
        let unchanged =
            blocked.map(|r| Self::UnchangedTree { generation: r.generation, round: r.index });
        unchanged.into_iter().chain(repeated.then_some(Self::RepeatedReview)).collect()
    }
}

impl fmt::Display for ConvergenceDoubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnchangedTree { generation, round } => write!(
                f,
                "unchanged_tree: the loop converged on the same tree in which round {round} of \
                 generation {generation} had blocking findings, so they were not fixed"
            ),
            Self::RepeatedReview => f.write_str(
                "repeated_review: the same review of the same tree was counted as more than one \
                 clean round",
            ),
        }
    }
}

impl Serialize for ConvergenceDoubt {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl LoopHistory {
    /// The doubts about the current generation's convergence.
    pub fn doubts(&self) -> Vec<ConvergenceDoubt> {
        match self.state.mode {
            Mode::Converged => ConvergenceDoubt::about(&self.journal.rounds),
            _ => Vec::new(),
        }
    }

    /// Why the current generation escalated, if it has. The journal does not store it.
    pub fn escalation(&self, policy: &ConvergencePolicy) -> Option<EscalationReason> {
        match self.journal.progress(policy).decide(policy) {
            Decision::Escalate(reason) => Some(reason),
            Decision::Converge | Decision::Record => None,
        }
    }

    /// What to do next, when the head's reviewed tree is `tree`.
    pub fn guidance(&self, tree: &str, terms: &Terms) -> String {
        let policy = &terms.policy;
        if let Err(refusal) = self.check_settled(terms) {
            return refusal.to_string();
        }
        let moved = self.journal.current().last().is_some_and(|last| last.reviewed_tree != tree);
        let clean = self.journal.progress(policy).clean_streak();
        match self.state.mode {
            Mode::Converged if moved => Refusal::TreeMoved.to_string(),
            Mode::Converged => "run `retrial loop seal` and commit the attestation".into(),
            Mode::Escalated => {
                let cause = match self.escalation(policy) {
                    Some(EscalationReason::RoundBound) => "its rounds are used up",
                    _ => "the blocking measure has stopped falling",
                };
                format!("{cause}, so {}", Refusal::Escalated)
            }
            _ if clean > 0 => format!(
                "{clean} of {} clean rounds in a row; review again from scratch and submit",
                policy.clean_rounds
            ),
            Mode::FindingsOpen if !moved => {
                "fix the blocking findings, commit, review again and submit".into()
            }
            Mode::FindingsOpen | Mode::Unreviewed => {
                "review the change as `retrial loop resolve` describes, and submit".into()
            }
        }
    }
}
