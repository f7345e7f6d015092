//! What is taken back of a recording when its review is tried again.

use itertools::Itertools;
use retrial_corpus::recording::{Attempt, Recording, RecordingLine};
use retrial_harness::{
    agent::{ParsedResponse, Stop},
    review::Shortfall,
};

/// A line for each phase that failed, if the review has ended. Every other phase stands.
pub(super) fn retries(recording: &Recording) -> Vec<RecordingLine> {
    let Some(end) = &recording.end else { return Vec::new() };
    let stopping_phase =
        recording.stopping_phase().filter(|_| matches!(end.stop, Some(Stop::Failed(_))));
    let failed =
        end.shortfalls.iter().filter_map(Shortfall::failed_phase).chain(stopping_phase.cloned());
    let failed = failed.collect_vec();

    let mut lines = Vec::new();
    for phase in recording.attempts.iter().map(|attempt| &attempt.phase).unique() {
        let attempts = recording.attempts.iter().filter(|a| a.phase == *phase).collect_vec();
        // Where the provider answered and the model failed, the phase starts over.
        let kept = before_unanswered_request(&attempts).or(failed.contains(phase).then_some(0));
        lines.extend(
            kept.map(|kept_attempts| RecordingLine::Retry { phase: phase.clone(), kept_attempts }),
        );
    }
    lines
}

/// How many of a phase's attempts came before its last request, if that got no reply.
fn before_unanswered_request(attempts: &[&Attempt]) -> Option<usize> {
    let last =
        attempts.last().filter(|last| ParsedResponse::from(&last.response).fault().is_some())?;
    attempts.iter().position(|attempt| attempt.digest == last.digest)
}
