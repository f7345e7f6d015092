//! One request, in up to three attempts.

use itertools::Itertools;

use super::{
    Billed, Billing, Completion, Event, Failure, Fault, Phase, Port, ProviderError, Request,
    Response, Scrutiny, Stop,
};
use crate::text::clip;

const ATTEMPTS: u32 = 3;
const PASSING_ERRORS: [&str; 6] = [
    "rate_limit_exceeded",
    "timeout",
    "provider_overloaded",
    "provider_unavailable",
    "server",
    "server_error",
];

/// A response with its body read.
pub(super) enum Observation {
    NoAnswer(Fault),
    Answer(u16, Option<Box<Completion>>),
}

/// A completion that has text or tool calls.
pub(super) struct Reply {
    pub(super) completion: Box<Completion>,
    pub(super) is_cut: bool,
}

/// An attempt that gave no reply.
struct Miss {
    fault: Fault,
    may_retry: bool,
    /// The provider to avoid next time, if the body names one.
    provider: String,
}

impl Response {
    /// Why this is no reply that a review can use, if it is none.
    pub fn fault(&self) -> Option<Fault> {
        Observation::of(self).judge(u64::MAX, Scrutiny::Strict).err().map(|miss| miss.fault)
    }
}

impl Observation {
    pub(super) fn of(response: &Response) -> Self {
        match response {
            Response::Http { status, body } => {
                Self::Answer(*status, Completion::read(body).map(Box::new))
            }
            Response::Broken(reason) => Self::NoAnswer(Fault::Broken(reason.clone())),
            Response::TimedOut => Self::NoAnswer(Fault::TimedOut),
        }
    }

    pub(super) fn billed(&self, billing: Billing) -> Billed {
        match self {
            Self::Answer(status, body) => billing.of(Some(*status), body.as_deref()),
            Self::NoAnswer(_) => billing.of(None, None),
        }
    }

    fn judge(self, output_limit: u64, scrutiny: Scrutiny) -> Result<Reply, Miss> {
        let miss = |fault, may_retry| Miss { fault, may_retry, provider: String::new() };
        let is_success = |status| (200..300).contains(&status);
        let (status, mut body) = match self {
            Self::NoAnswer(fault) => return Err(miss(fault, true)),
            Self::Answer(status, None) => {
                return Err(miss(Fault::NotJson { status }, is_success(status) || passes(status)));
            }
            Self::Answer(status, Some(body)) => (status, body),
        };
        let is_cut = body.is_cut(output_limit);
        let (fault, may_retry) = if !is_success(status) || body.error.is_some() {
            refusal(body.error.take().unwrap_or_default(), status)
        } else if let Some(error) = body.choice_error.take() {
            refusal(error, 502)
        } else if let Some(why) = body.broken_off().filter(|_| scrutiny >= Scrutiny::WholeAnswers) {
            let message = format!("the answer was broken off ({})", clip(why, 100));
            (Fault::Provider { status, message }, true)
        } else if let Some(error) =
            body.stream_error.take().filter(|_| scrutiny == Scrutiny::Strict)
        {
            let message = format!("the stream reported an error: {}", clip(&error, 300));
            (Fault::Provider { status, message }, true)
        } else if body.text.is_empty() && body.calls.is_empty() {
            (if is_cut { Fault::Cut } else { Fault::Empty }, true)
        } else {
            return Ok(Reply { completion: body, is_cut });
        };
        Err(Miss { fault, may_retry, provider: slug(&body.provider) })
    }
}

/// Sends `request` until it has a reply. Its output limit may grow up to the phase's ceiling.
pub(super) async fn send(port: &Port, mut request: Request, phase: &Phase) -> Result<Reply, Stop> {
    let (bytes, ceiling) = (request.size(), phase.policy.max_request_output_tokens);
    loop {
        port.budget().reserve(bytes, request.output_limit)?;
        request.timeout_ms = port.budget().request_timeout_ms();
        request.time_left_ms = port.budget().time_left_ms();
        let observation = port.send(request.clone()).await;
        let billed = observation.billed(port.budget().billing);
        port.budget().record(billed);
        let judged = observation.judge(request.output_limit, phase.scrutiny);
        let Miss { fault, may_retry, provider } = match judged {
            Ok(reply) => {
                port.tell(Event::Replied(reply.completion.calls.len())).await;
                return Ok(reply);
            }
            Err(miss) => miss,
        };
        if !may_retry {
            return Err(Failure::Refused(fault).into());
        }
        if request.attempt == ATTEMPTS {
            return Err(Failure::OutOfAttempts(fault).into());
        }
        if fault == Fault::Cut {
            request.output_limit = request.output_limit.saturating_mul(2).min(ceiling);
        }
        if !provider.is_empty() && !request.ignore.contains(&provider) {
            request.ignore.push(provider);
        }
        request.attempt += 1;
        port.tell(Event::Retrying(fault)).await;
    }
}

fn passes(status: u16) -> bool {
    matches!(status, 408 | 429 | 500..)
}

fn refusal(error: ProviderError, fallback: u16) -> (Fault, bool) {
    let status = error.code.unwrap_or(fallback);
    let may_retry = passes(status) || PASSING_ERRORS.contains(&error.kind.as_str());
    (Fault::Provider { status, message: clip(&error.message, 300).to_owned() }, may_retry)
}

fn slug(provider: &str) -> String {
    let provider = provider.to_lowercase();
    provider.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).join("-")
}
