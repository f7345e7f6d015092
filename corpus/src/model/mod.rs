//! What every reader gives, whatever it reads. No type here says how it is stored.

pub mod baseline;
pub mod capture;
mod case;
mod finding;
mod gist;
pub mod labels;
mod loops;
mod notes;
mod origin;
pub mod posted_history;
pub mod recording;
mod reused_ids;
mod review;
mod tape;
mod tool_score;
pub mod transcript;

pub use self::{
    case::{Body, Case},
    finding::{Comment, Finding, Signals},
    gist::Gist,
    loops::{Loop, LoopAliases, LoopEnd},
    notes::{LoopNote, Note, RoundNote, SourceNote},
    origin::{Origin, RunIdentity},
    review::{Candidates, Findings, Recorded, RecordedFate, Review, ReviewStatus, Usage},
    tool_score::ToolScore,
};
