//! Where a review that failed is taken up again.

use retrial_corpus::recording::Recording;
use retrial_harness::{agent::Stop, verification::VerificationReason};

/// How many attempts a retry keeps, or `None` if the review is unfinished or has nothing to retry.
pub(super) fn attempts_to_keep(recording: &Recording) -> Option<usize> {
    let end = recording.end.as_ref()?;
    let mut fates = end.outcome.fates.iter().flatten();
    if fates.any(|fate| fate.verification == VerificationReason::Confirmed) {
        // Asking again until the verifier changes its mind must not erase a finding.
        return None;
    }

    let mut answered = 0;
    for request in recording.attempts.chunk_by(|a, b| a.phase == b.phase && a.digest == b.digest) {
        if request.last()?.response.fault().is_some() {
            return Some(answered);
        }
        answered += request.len();
    }
    // The provider answered every request, so it was the model that failed. Its phase starts over.
    let failed_phase = &recording.attempts.last()?.phase;
    let phase_start = recording.attempts.iter().position(|a| a.phase == *failed_phase);
    phase_start.filter(|_| matches!(end.stop, Some(Stop::Failed(_))))
}
