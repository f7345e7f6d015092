//! When a review loop converges, stalls or runs out of rounds.
//!
//! [`LoopState::submit`] is the rule. A live loop feeds it one measure at a time, and [`replay`]
//! feeds it recorded rounds, trying every way that a round with an unknown measure could have gone.

mod replay;
mod round;
mod rule;

pub use replay::{LoopOutcome, LoopResult, PossibleEnding, replay};
pub use round::{Measure, PriorityCounts, RatedFinding, Round};
pub use rule::{Decision, EscalationReason, LoopState};
