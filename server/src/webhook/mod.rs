//! Decides what a delivery from GitHub asks for. It contacts nobody.

mod payload;
mod request;

use axum::http::{HeaderMap, StatusCode};
use ring::hmac;

pub use self::request::{Announced, Request, Trigger};

pub const LARGEST_BODY: usize = 2_000_000;

pub struct Webhook<'a> {
    pub secret: &'a str,
    pub app_id: u64,
    /// The names that a command may use. While the App's own is unknown, triage has to tell.
    pub mentions: Option<&'a [String]>,
}

/// A delivery that makes no job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum NoJob {
    #[strum(to_string = "this is no delivery from GitHub: a header is missing")]
    MissingHeader,
    #[strum(to_string = "the body is too large")]
    TooLarge,
    #[strum(to_string = "the signature is wrong; the App and the service need the same secret")]
    BadSignature,
    #[strum(to_string = "pong")]
    Ping,
    #[strum(to_string = "the body is not JSON")]
    NotJson,
    #[strum(to_string = "ignored")]
    Ignored,
}

impl NoJob {
    pub fn status(self) -> StatusCode {
        match self {
            Self::MissingHeader | Self::NotJson => StatusCode::BAD_REQUEST,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::BadSignature => StatusCode::UNAUTHORIZED,
            Self::Ping => StatusCode::OK,
            Self::Ignored => StatusCode::ACCEPTED,
        }
    }
}

impl Webhook<'_> {
    /// `body` is `None` if it was too large to read.
    pub fn read(&self, headers: &HeaderMap, body: Option<&[u8]>) -> Result<Request, NoJob> {
        let header = |name| {
            let value = headers.get(name).and_then(|value| value.to_str().ok()).map(str::trim);
            value.filter(|value| !value.is_empty()).ok_or(NoJob::MissingHeader)
        };
        let delivery = header("x-github-delivery")?;
        let event = header("x-github-event")?;
        let signature = header("x-hub-signature-256")?;
        let body = body.filter(|body| body.len() <= LARGEST_BODY).ok_or(NoJob::TooLarge)?;
        if !self.has_signed(body, signature) {
            return Err(NoJob::BadSignature);
        }
        if event == "ping" {
            return Err(NoJob::Ping);
        }
        let event = event.parse().map_err(|_| NoJob::Ignored)?;
        let payload = serde_json::from_slice(body).map_err(|_| NoJob::NotJson)?;
        self.request(delivery, event, &payload).ok_or(NoJob::Ignored)
    }

    fn has_signed(&self, body: &[u8], signature: &str) -> bool {
        let key = hmac::Key::new(hmac::HMAC_SHA256, self.secret.as_bytes());
        let tag = signature.strip_prefix("sha256=").and_then(|tag| hex::decode(tag).ok());
        !self.secret.is_empty() && tag.is_some_and(|tag| hmac::verify(&key, body, &tag).is_ok())
    }
}
