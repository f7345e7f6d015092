//! The decision for one submission.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::policy::{ConvergencePolicy, StallRule};

/// Why a loop is handed to a person.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum EscalationReason {
    /// It has used all its rounds.
    RoundBound,
    /// It has stopped improving.
    Stall,
}

/// What one submission does to its loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// The loop is done.
    Converge,
    /// The loop stops unfinished.
    Escalate(EscalationReason),
    /// The loop goes on.
    Record,
}

/// All that the rule remembers of a loop. The default is a loop with no submission.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct LoopState {
    submissions: u32,
    clean_streak: u32,
    run: u32,
    to_beat: Option<u64>,
}

impl LoopState {
    /// Adds a submission with this blocking measure and decides it.
    pub fn submit(&mut self, measure: u64, policy: &ConvergencePolicy) -> Decision {
        self.observe(measure, policy.stall_rule);
        self.decide(policy)
    }

    /// Adds a submission. The window and bounds play no part, so a sweep does this once for all.
    pub fn observe(&mut self, measure: u64, rule: StallRule) {
        self.submissions += 1;
        if measure == 0 {
            self.clean_streak += 1;
            self.run = 0;
            return;
        }
        let is_progress = self.to_beat.is_none_or(|to_beat| measure < to_beat);
        self.clean_streak = 0;
        self.run = if is_progress { 1 } else { self.run + 1 };
        if is_progress || rule == StallRule::Previous {
            self.to_beat = Some(measure);
        }
    }

    /// Decides the latest submission.
    pub fn decide(&self, policy: &ConvergencePolicy) -> Decision {
        if self.clean_streak >= policy.clean_rounds {
            Decision::Converge
        } else if self.clean_streak > 0 {
            Decision::Record
        } else if self.submissions > policy.max_rounds {
            Decision::Escalate(EscalationReason::RoundBound)
        } else if self.run >= policy.effective_stall_window() {
            Decision::Escalate(EscalationReason::Stall)
        } else {
            Decision::Record
        }
    }

    /// Submissions so far.
    pub fn submissions(&self) -> u32 {
        self.submissions
    }

    /// Clean submissions in a row, up to the latest.
    pub fn clean_streak(&self) -> u32 {
        self.clean_streak
    }

    /// Submissions in the current run without progress, its first included. 0 after a clean one.
    pub fn run(&self) -> u32 {
        self.run
    }

    /// The measure that the next submission must be under to count as progress.
    pub fn to_beat(&self) -> Option<u64> {
        self.to_beat
    }
}
