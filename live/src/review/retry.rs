//! What is taken back of a recording when its review is tried again.

use itertools::Itertools;
use retrial_corpus::recording::{Attempt, Recording, RecordingLine};
use retrial_harness::{
    agent::{ParsedResponse, Stop},
    review::Shortfall,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Retry {
    /// Every phase that failed. Where the model was at fault, the phase starts over.
    WhatFailed,
    /// Only requests that got no reply, and only if there is no review without them. So no reply
    /// is paid for twice, and all attempts share one budget.
    WhatWentUnanswered,
}

impl Retry {
    /// A line for each phase that is taken back, if the review has ended. Every other phase stands.
    pub(super) fn lines(self, recording: &Recording) -> Vec<RecordingLine> {
        let Some(end) = &recording.end else { return Vec::new() };
        let has_failed = matches!(end.stop, Some(Stop::Failed(_)));
        let starting_over = match self {
            Self::WhatWentUnanswered if !has_failed => return Vec::new(),
            Self::WhatWentUnanswered => Vec::new(),
            Self::WhatFailed => {
                let stopping_phase = recording.stopping_phase().filter(|_| has_failed).cloned();
                let lost = end.shortfalls.iter().filter_map(Shortfall::failed_phase);
                lost.chain(stopping_phase).collect()
            }
        };

        let mut lines = Vec::new();
        for phase in recording.attempts.iter().map(|attempt| &attempt.phase).unique() {
            let attempts = recording.attempts.iter().filter(|a| a.phase == *phase).collect_vec();
            let kept =
                before_unanswered_request(&attempts).or(starting_over.contains(phase).then_some(0));
            lines.extend(
                kept.map(|kept_attempts| RecordingLine::Retry {
                    phase: phase.clone(),
                    kept_attempts,
                }),
            );
        }
        lines
    }
}

/// How many of a phase's attempts came before its last request, if that got no reply.
fn before_unanswered_request(attempts: &[&Attempt]) -> Option<usize> {
    let last =
        attempts.last().filter(|last| ParsedResponse::from(&last.response).fault().is_some())?;
    attempts.iter().position(|attempt| attempt.digest == last.digest)
}
