//! One provider attempt, sent from a thread of its own.

use std::time::{Duration, Instant};

use retrial_corpus::recording::Attempt;
use retrial_harness::agent::{ParsedResponse, Request, Response};
use retrial_wire::{Dialect, Provider};

use super::{Endpoint, Redaction, endpoint::Received};

const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// All that it takes to send a request, which itself cannot leave its review's thread.
pub(super) struct OutgoingAttempt {
    dialect: Dialect,
    body: String,
    /// As it is recorded if no answer comes in the time allowed.
    timed_out: Attempt,
}

pub(super) struct EndedAttempt {
    pub(super) attempt: Attempt,
    pub(super) parsed: ParsedResponse,
    /// How long the provider asks to wait before the next.
    pub(super) retry_after: Option<Duration>,
    pub(super) redactions: Vec<Redaction>,
}

impl OutgoingAttempt {
    /// `retry_after` is what the provider asked for when the phase's last attempt ended.
    pub(super) fn new(
        request: &Request,
        provider: &Provider,
        session: &str,
        retry_after: Option<Duration>,
    ) -> Self {
        let mut provider = provider.clone();
        provider.completion_tokens ^= request.adapted.renames_output_limit;
        let body = provider.dialect.request_body(&request.for_model(session), &provider);
        let wait = wait_before(request.attempt, retry_after);
        let waited_ms = milliseconds(wait).min(request.time_left_ms);
        let timed_out = Attempt {
            phase: request.phase.clone(),
            kind: request.kind,
            digest: request.digest(),
            request_bytes: body.len(),
            output_limit: request.output_limit,
            waited_ms,
            elapsed_ms: request.allowance_ms(waited_ms),
            response: Response::TimedOut,
            news: request.news(),
        };
        Self { dialect: provider.dialect, body, timed_out }
    }

    pub(super) fn send(self, endpoint: &Endpoint) -> EndedAttempt {
        let Self { dialect, body, timed_out } = self;
        endpoint.stop_switch.pause(Duration::from_millis(timed_out.waited_ms));
        let started = Instant::now();
        let allowed_ms = timed_out.elapsed_ms;
        let mut redactions = Vec::new();
        let Received { response, parsed, retry_after } =
            endpoint.post(dialect, &body, Duration::from_millis(allowed_ms), &mut redactions);
        // Replay tells a late answer from one in time by this figure, so it must not straddle.
        let elapsed_ms = match response {
            Response::TimedOut => allowed_ms,
            _ => milliseconds(started.elapsed()).min(allowed_ms),
        };
        let attempt = Attempt { elapsed_ms, response, ..timed_out };
        EndedAttempt { attempt, parsed, retry_after, redactions }
    }
}

/// What the provider asked for, or else a random 50 to 100% of 1 s and then of 2 s.
fn wait_before(attempt: u32, retry_after: Option<Duration>) -> Duration {
    let jitter = 0.5 + f64::from(jiff::Timestamp::now().subsec_microsecond()) / 2e6;
    match (attempt, retry_after) {
        (1, _) => Duration::ZERO,
        (_, Some(wish)) => wish.min(LONGEST_WAIT),
        (_, None) => Duration::from_secs(1 << (attempt - 2)).mul_f64(jitter),
    }
}

pub(super) fn milliseconds(duration: Duration) -> u64 {
    duration.as_millis() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_retries_wait_and_never_past_half_a_minute() {
        let hour = Some(Duration::from_secs(3600));
        assert_eq!((wait_before(1, hour), wait_before(2, hour)), (Duration::ZERO, LONGEST_WAIT));
        assert!((1000..=2000).contains(&wait_before(3, None).as_millis()));
    }
}
