//! When a review loop converges, stalls or runs out of rounds.
//!
//! [`Progress::submit`] is the rule. A live loop feeds it one measure at a time, and [`replay`]
//! feeds it recorded rounds, trying every way that a round with an unknown measure could have gone.

mod priority;
mod replay;
mod round;
mod rule;

pub use priority::{Priority, PrioritySet, SeverityWord};
pub use replay::{Ending, LoopOutcome, LoopResult, replay};
pub use round::{Counts, Measure, Round};
pub use rule::{Decision, EscalationReason, Progress};
