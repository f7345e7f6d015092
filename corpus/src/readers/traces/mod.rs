//! Other tools' transcripts. They say what a run spent, and may end in a review.

pub mod cassette;
pub(crate) mod claude_code;

use std::sync::Arc;

use super::{codex, pr_agent};
use crate::{
    files::Blocks,
    model::{Body, Case, Findings, Review, Usage},
    reading::{Batch, Reader},
};

/// The review that a model's answer holds. Prose that merely sounds content is none, since most
/// answers are not reviews at all.
pub fn review_in_answer(answer: &str) -> Option<Review> {
    let review = pr_agent::review_in_answer(answer).or_else(|| codex::stated_review(answer))?;
    Some(review).filter(|review| matches!(review.findings, Findings::Listed(_)))
}

/// The one case of a transcript: its review if it has one, and otherwise what it spent.
fn batch(reader: &Reader, blocks: &Blocks, review: Option<Review>, usage: Usage) -> Batch {
    let origin = Arc::new(reader.origin(&blocks.name).of_posted_findings(false));
    let body = review.map_or(Body::Trace(usage), |review| Review { usage, ..review }.into());
    let case = Case { id: blocks.case_name(), origin, body };
    Batch { cases: vec![case], bytes: blocks.len(), ..Batch::default() }
}
