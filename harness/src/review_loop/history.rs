//! What a loop has recorded.

use serde::{Deserialize, Serialize};

use super::{Instance, KernelReceipt, Mode, Program, Transition};
use crate::{convergence::LoopState, policy::ConvergencePolicy};

/// All that a store holds about one loop, apart from the reviews' text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoopHistory {
    pub state: StoredState,
    /// A receipt for each finished transition.
    pub receipts: Vec<KernelReceipt>,
    pub journal: Journal,
}

/// Where a loop stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredState {
    /// The loop's name.
    pub instance_id: String,
    /// The program that it started under.
    pub program: Program,
    pub mode: Mode,
    /// Starts at 1, and rises by one as a transition starts and by one as it ends.
    pub revision: u64,
    /// The transition that has started and not ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recovery: Option<Recovery>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recovery {
    pub prescription_id: String,
    pub transition_id: Transition,
    pub reason: String,
}

/// The rounds of every generation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Journal {
    /// The current generation, from 1. Reopening a loop starts the next.
    pub generation: u32,
    /// The rounds, oldest first.
    pub rounds: Vec<JournalRound>,
}

/// One admitted review.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct JournalRound {
    pub generation: u32,
    /// Its place in that generation, from 1.
    pub index: u32,
    pub candidate_fingerprint: String,
    pub reviewed_tree: String,
    /// The commit that had that tree.
    pub head_commit: String,
    /// The commit that it was compared with.
    pub merge_base: String,
    /// The reviewer's verdict, as the schema of the time worded it.
    pub verdict: String,
    /// The weighted count of its findings.
    pub measure: u64,
    /// The same for blocking findings alone. The older form lacks it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocking_measure: Option<u64>,
    pub finding_count: usize,
    /// Its findings by priority, P0 first.
    pub priorities: [u32; 4],
    /// Those of them that were under `min_confidence`, if any were.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub under_min_confidence: Option<[u32; 4]>,
    /// What it did to the loop.
    pub transition: Transition,
}

impl JournalRound {
    /// Its findings by priority, without those that were too doubtful to block.
    pub fn confident_priorities(&self) -> [u32; 4] {
        let doubtful = self.under_min_confidence.unwrap_or_default();
        std::array::from_fn(|index| self.priorities[index].saturating_sub(doubtful[index]))
    }
}

impl Default for Journal {
    fn default() -> Self {
        Self { generation: 1, rounds: Vec::new() }
    }
}

impl Journal {
    pub fn current(&self) -> &[JournalRound] {
        let earlier = self.rounds.iter().rposition(|round| round.generation != self.generation);
        &self.rounds[earlier.map_or(0, |last| last + 1)..]
    }

    /// The convergence rule's view of the current generation.
    pub(super) fn progress(&self, policy: &ConvergencePolicy) -> LoopState {
        let mut progress = LoopState::default();
        for round in self.current() {
            let measure = policy.blocking_measure(round.confident_priorities());
            progress.observe(measure, policy.stall_rule);
        }
        progress
    }
}

impl LoopHistory {
    /// A loop that nothing has happened to.
    pub fn new(instance: &Instance, program: Program) -> Self {
        let instance_id = instance.to_string();
        let state = StoredState {
            instance_id,
            program,
            mode: Mode::Unreviewed,
            revision: 1,
            recovery: None,
        };
        Self { state, receipts: Vec::new(), journal: Journal::default() }
    }

    /// Drops the round that an interrupted submission journalled but never confirmed, so that
    /// submitting it again cannot count it twice.
    pub fn drop_unconfirmed_round(&mut self) {
        let Some((_, earlier)) = self.journal.rounds.split_last() else { return };
        let mut earlier = earlier.iter();
        let mut confirmed = self.receipts.iter().filter(|r| r.transition_id.makes_a_round());
        // Boatstack's own recovery keeps such rounds, so receipts may skip some earlier ones.
        if self.state.recovery.is_some()
            && confirmed.all(|receipt| earlier.any(|round| receipt.confirms(round)))
        {
            self.journal.rounds.pop();
        }
    }
}
