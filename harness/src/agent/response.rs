//! Whether a provider's response is a reply that a phase can use.

use retrial_wire::{
    Completion, ProviderError, Response, read_completion, read_completion_as_version_1,
};

use super::{Fault, Scrutiny};
use crate::text::clip;

/// A [`Response`] with its body read, so that it can be billed and judged without another parse.
#[derive(Debug)]
pub enum ParsedResponse {
    NoAnswer(Fault),
    Unreadable { status: u16 },
    Read { status: u16, completion: Box<Completion> },
}

/// A completion that has text or tool calls.
pub(super) struct Reply {
    pub(super) completion: Box<Completion>,
    pub(super) is_cut: bool,
}

pub(super) struct FailedAttempt {
    pub(super) fault: Fault,
    pub(super) may_retry: bool,
    /// The provider to avoid next time, if the body names one.
    pub(super) provider: Option<String>,
}

impl From<&Response> for ParsedResponse {
    fn from(response: &Response) -> Self {
        match (Self::read_with(read_completion, response), response) {
            (Self::Unreadable { status }, Response::Http { body, .. })
                if !is_success(status) && is_plain_text(body) =>
            {
                let error = ProviderError { message: body.trim().into(), ..Default::default() };
                let completion = Completion { error: Some(error), ..Completion::default() };
                Self::Read { status, completion: Box::new(completion) }
            }
            (parsed, _) => parsed,
        }
    }
}

impl ParsedResponse {
    pub(crate) fn as_version_1(response: &Response) -> Self {
        Self::read_with(read_completion_as_version_1, response)
    }

    fn read_with(read: fn(&str) -> Option<Completion>, response: &Response) -> Self {
        match *response {
            Response::Http { status, ref body } => match read(body) {
                Some(completion) => Self::Read { status, completion: Box::new(completion) },
                None => Self::Unreadable { status },
            },
            Response::Broken(ref reason) => Self::NoAnswer(Fault::Broken(reason.clone())),
            Response::TimedOut => Self::NoAnswer(Fault::TimedOut),
        }
    }

    pub fn status(&self) -> Option<u16> {
        match *self {
            Self::NoAnswer(_) => None,
            Self::Unreadable { status } | Self::Read { status, .. } => Some(status),
        }
    }

    pub fn completion(&self) -> Option<&Completion> {
        match self {
            Self::Read { completion, .. } => Some(completion),
            Self::NoAnswer(_) | Self::Unreadable { .. } => None,
        }
    }

    /// Why this is no reply that a review can use, if it is none.
    pub fn fault(&self) -> Option<Fault> {
        self.failure(u64::MAX, Scrutiny::Strict).map(|failed| failed.fault)
    }

    pub(super) fn into_reply(
        self,
        output_limit: u64,
        scrutiny: Scrutiny,
    ) -> Result<Reply, FailedAttempt> {
        match (self.failure(output_limit, scrutiny), self) {
            (Some(failed), _) => Err(failed),
            (None, Self::Read { completion, .. }) => {
                Ok(Reply { is_cut: completion.is_cut(output_limit), completion })
            }
            (None, _) => unreachable!("a response without a completion is a failure"),
        }
    }

    fn failure(&self, output_limit: u64, scrutiny: Scrutiny) -> Option<FailedAttempt> {
        let (fault, may_retry) = match *self {
            Self::NoAnswer(ref fault) => (fault.clone(), true),
            Self::Unreadable { status } => {
                (Fault::NotJson { status }, is_success(status) || is_transient(status))
            }
            Self::Read { status, ref completion } => match reported_error(completion, status) {
                Some(error) => error,
                None => (flaw(completion, status, output_limit, scrutiny)?, true),
            },
        };
        let provider = self.completion().and_then(Completion::provider_slug);
        Some(FailedAttempt { fault, may_retry, provider })
    }
}

/// The error that the status or the body gives, and whether another attempt may fare better.
fn reported_error(completion: &Completion, status: u16) -> Option<(Fault, bool)> {
    let judge = |error: &ProviderError, fallback_status| {
        let status = error.code.unwrap_or(fallback_status);
        let fault = Fault::Provider { status, message: clip(&error.message, 300).to_owned() };
        (fault, is_transient(status) || error.is_transient)
    };
    match &completion.error {
        Some(error) => Some(judge(error, status)),
        None if !is_success(status) => Some(judge(&ProviderError::default(), status)),
        None => completion.generation_error.as_ref().map(|error| judge(error, 502)),
    }
}

/// What is wrong with a completion that came as a success.
fn flaw(
    completion: &Completion,
    status: u16,
    output_limit: u64,
    scrutiny: Scrutiny,
) -> Option<Fault> {
    if scrutiny >= Scrutiny::WholeAnswers
        && let Some(why) = completion.broken_off()
    {
        let message = format!("the answer was broken off ({})", clip(why, 100));
        return Some(Fault::Provider { status, message });
    }
    if scrutiny == Scrutiny::Strict
        && let Some(error) = &completion.stream_error
    {
        let message = format!("the stream reported an error: {}", clip(error, 300));
        return Some(Fault::Provider { status, message });
    }
    let is_empty = completion.text.is_empty() && completion.calls.is_empty();
    is_empty.then(|| if completion.is_cut(output_limit) { Fault::Cut } else { Fault::Empty })
}

/// Some servers give an error as bare words. A web page would only be noise.
fn is_plain_text(body: &str) -> bool {
    body.trim_start().starts_with(char::is_alphanumeric)
}

fn is_success(status: u16) -> bool {
    (200..300).contains(&status)
}

fn is_transient(status: u16) -> bool {
    matches!(status, 408 | 429 | 500..)
}
