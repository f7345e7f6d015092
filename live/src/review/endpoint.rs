//! The one place where a review opens a socket, and the rules for the key that goes through it.

use std::time::Duration;

use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
use retrial_corpus::secrets::{self, KnownSecret, Scrubbed};
use retrial_harness::agent::ParsedResponse;
use retrial_wire::{Dialect, Response};
use strum::VariantArray;

use super::{Redaction, StopSwitch};
use crate::http::{self, BadUrl, BaseUrl};

const LARGEST_BODY: u64 = 32 << 20;

/// A provider's address. It has no `Debug`, since it holds the key.
pub struct Endpoint {
    address: BaseUrl,
    key: Option<String>,
    secret: Option<KnownSecret>,
    pub(super) stop_switch: StopSwitch,
}

/// What came back from one request.
pub(super) struct Received {
    pub(super) response: Response,
    pub(super) parsed: ParsedResponse,
    /// How long the provider asks to wait before another request.
    pub(super) retry_after: Option<Duration>,
}

/// A host with options and a key variable of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Gateway {
    OpenRouter,
    OpenAi,
    Anthropic,
}

/// Why an endpoint cannot be used. No message repeats the URL, which might hold a secret.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum EndpointError {
    #[error("--base-url must be an http or https URL, such as http://127.0.0.1:8080/v1")]
    NotHttp,
    #[error("--base-url must not hold a user or password; put the key in RETRIAL_API_KEY")]
    Credentials,
    #[error("the key would travel unencrypted; use https, or unset the key if none is needed")]
    PlainHttp,
    #[error("this host needs a key; set {0} or RETRIAL_API_KEY")]
    NoKey(&'static str),
    #[error("the key holds a character that no header can carry; check how it was pasted")]
    BadKey,
    #[error("--provider, --allow-data-collection and --zdr need OpenRouter's URL")]
    NotOpenRouter,
    #[error(
        "OpenRouter is asked in --dialect chat-completions, which carries your choice of providers \
         and of data collection"
    )]
    DialectWithoutRouting,
}

impl Received {
    fn new(response: Response, retry_after: Option<Duration>) -> Self {
        Self { parsed: ParsedResponse::from(&response), response, retry_after }
    }
}

impl Gateway {
    fn of(address: &BaseUrl) -> Option<Self> {
        let hosts = [
            ("openrouter.ai", Self::OpenRouter),
            ("api.openai.com", Self::OpenAi),
            ("api.anthropic.com", Self::Anthropic),
        ];
        hosts.into_iter().find(|(own, _)| address.is_within(own)).map(|(_, gateway)| gateway)
    }

    fn key_variable(self) -> &'static str {
        match self {
            Self::OpenRouter => "OPENROUTER_API_KEY",
            Self::OpenAi => "OPENAI_API_KEY",
            Self::Anthropic => "ANTHROPIC_API_KEY",
        }
    }
}

impl Endpoint {
    /// Checks the URL and picks its key from the environment. It contacts nothing.
    pub fn new(
        base_url: &str,
        env: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, EndpointError> {
        let address = BaseUrl::parse(base_url).map_err(|bad| match bad {
            BadUrl::NotHttp => EndpointError::NotHttp,
            BadUrl::Credentials => EndpointError::Credentials,
        })?;
        let own_variable = Gateway::of(&address).map(Gateway::key_variable);
        let keys = ["RETRIAL_API_KEY"].into_iter().chain(own_variable).filter_map(env);
        let key = keys.map(|key| key.trim().to_owned()).find(|key| !key.is_empty());
        match (&key, own_variable) {
            (Some(_), _) if !address.is_encrypted() && !address.is_loopback() => {
                return Err(EndpointError::PlainHttp);
            }
            (Some(key), _) if !key.bytes().all(|byte| byte.is_ascii_graphic()) => {
                return Err(EndpointError::BadKey);
            }
            (None, Some(variable)) => return Err(EndpointError::NoKey(variable)),
            _ => {}
        }

        let agent = http::client(&address);
        Ok(Self::with_agent(address, key, agent))
    }

    fn with_agent(address: BaseUrl, key: Option<String>, agent: ureq::Agent) -> Self {
        let secret =
            key.as_deref().filter(|key| !secrets::is_placeholder(key)).map(KnownSecret::new);
        Self { address, key, secret, stop_switch: StopSwitch::new(agent) }
    }

    pub(super) fn with_own_connections(&self) -> Self {
        let agent = self.stop_switch.agent.config().clone().into();
        Self::with_agent(self.address.clone(), self.key.clone(), agent)
    }

    pub(super) fn gateway(&self) -> Option<Gateway> {
        Gateway::of(&self.address)
    }

    /// The dialect whose path the URL ends in, or else the host's own.
    pub(super) fn usual_dialect(&self) -> Dialect {
        let is_named = |dialect: &Dialect| self.address.path().ends_with(dialect.path());
        Dialect::VARIANTS.iter().copied().find(is_named).unwrap_or(match self.gateway() {
            Some(Gateway::OpenAi) => Dialect::Responses,
            Some(Gateway::Anthropic) => Dialect::Messages,
            Some(Gateway::OpenRouter) | None => Dialect::ChatCompletions,
        })
    }

    fn url(&self, dialect: Dialect) -> String {
        // Anthropic's own clients take a base URL without the version.
        let lacks_version = dialect == Dialect::Messages && self.address.path().is_empty();
        let version = if lacks_version { "/v1" } else { "" };
        self.address.join(&[version, dialect.path()].concat(), None)
    }

    pub(super) fn host(&self) -> &str {
        self.address.host()
    }

    /// `text` without this endpoint's key or any other credential.
    ///
    /// Text is scrubbed as it comes in, so the model and the recording see the same thing.
    pub(super) fn scrub<'a>(&self, text: &'a str) -> Scrubbed<'a> {
        secrets::scrub(text, self.secret.as_ref())
    }

    /// The same for bytes from `place`, adding to `redactions` if it takes anything out.
    pub(super) fn scrub_from(
        &self,
        place: &str,
        bytes: &[u8],
        redactions: &mut Vec<Redaction>,
    ) -> String {
        let text = String::from_utf8_lossy(bytes);
        let Scrubbed { text, redacted } = self.scrub(&text);
        redactions.extend(Redaction::of(place, redacted));
        text.into_owned()
    }

    /// Whether the body is a stream that holds the key in pieces, which cannot be scrubbed.
    fn streams_key(&self, received: &Received) -> bool {
        let may_be_stream =
            matches!(&received.response, Response::Http { body, .. } if !body.starts_with('{'));
        let secret = self.secret.as_ref().filter(|_| may_be_stream);
        secret.is_some_and(|secret| secret.is_in(&format!("{:?}", received.parsed.completion())))
    }

    pub(super) fn post(
        &self,
        dialect: Dialect,
        body: &str,
        timeout: Duration,
        redactions: &mut Vec<Redaction>,
    ) -> Received {
        match self.exchange(dialect, body, timeout, redactions) {
            Ok(received) if self.streams_key(&received) => {
                let reason = "the stream echoed the key, so it was not kept".into();
                Received::new(Response::Broken(reason), received.retry_after)
            }
            Ok(received) => received,
            Err(error) if timeout.is_zero() || matches!(error, ureq::Error::Timeout(_)) => {
                Received::new(Response::TimedOut, None)
            }
            Err(error) => {
                let reason = self.scrub(&error.to_string()).text.into();
                Received::new(Response::Broken(reason), None)
            }
        }
    }

    fn exchange(
        &self,
        dialect: Dialect,
        body: &str,
        timeout: Duration,
        redactions: &mut Vec<Redaction>,
    ) -> Result<Received, ureq::Error> {
        let request = self.stop_switch.agent.post(self.url(dialect));
        let request = request.config().timeout_global(Some(timeout));
        let mut request = request.build().content_type("application/json");
        for (name, value) in dialect.headers(self.key.as_deref()) {
            request = request.header(name, value);
        }
        let mut response = request.send(body)?;
        let wish = response.headers().get("retry-after").and_then(|wish| wish.to_str().ok());
        let wait = wish.and_then(|wish| retry_after(wish, Timestamp::now()));
        let body = response.body_mut().with_config().limit(LARGEST_BODY).read_to_vec()?;
        let body = self.scrub_from("the provider's reply", &body, redactions);
        Ok(Received::new(Response::Http { status: response.status().as_u16(), body }, wait))
    }
}

fn retry_after(header: &str, now: Timestamp) -> Option<Duration> {
    let until_date = || {
        let date = DateTimeParser::new().parse_timestamp(header).ok()?;
        Some(date.duration_since(now).try_into().unwrap_or_default())
    };
    let seconds = header.trim().parse().ok();
    seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).or_else(until_date)
}

/// None of these tests sends anything: they only build endpoints.
#[cfg(test)]
mod tests {
    use super::*;

    fn key_for(url: &str, set: &[&str]) -> Result<Option<String>, EndpointError> {
        let env = |name: &str| set.contains(&name).then(|| name.to_lowercase());
        Endpoint::new(url, env).map(|endpoint| endpoint.key)
    }

    #[test]
    fn a_vendors_key_is_for_its_own_host_only() {
        let vendors = ["OPENROUTER_API_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY"];
        for (url, key) in [
            ("https://openrouter.ai/api/v1", Some("openrouter_api_key")),
            ("https://api.openai.com/v1", Some("openai_api_key")),
            ("https://api.anthropic.com", Some("anthropic_api_key")),
            ("https://openrouter.ai.invalid/v1", None),
            ("https://gateway.invalid/openrouter.ai", None),
            ("http://127.0.0.1:8080/v1", None),
        ] {
            assert_eq!(key_for(url, &vendors), Ok(key.map(String::from)), "{url}");
        }
    }

    #[test]
    fn the_host_or_the_path_chooses_the_dialect() {
        for (base_url, path) in [
            ("https://api.openai.com/v1", "/responses"),
            ("https://api.openai.com/v1/chat/completions", ""),
            ("https://api.anthropic.com", "/v1/messages"),
            ("https://api.anthropic.com/v1", "/messages"),
            ("https://gateway.invalid/v1/messages", ""),
            ("https://api.openai.com.invalid/v1", "/chat/completions"),
        ] {
            let endpoint = Endpoint::new(base_url, |_| Some("key".into())).unwrap();
            assert_eq!(endpoint.url(endpoint.usual_dialect()), [base_url, path].concat());
        }
    }

    #[test]
    fn a_key_needs_https_or_loopback() {
        let own = ["RETRIAL_API_KEY"];
        assert_eq!(key_for("http://gateway.invalid/v1", &own), Err(EndpointError::PlainHttp));
        assert_eq!(key_for("http://gateway.invalid/v1", &[]), Ok(None));
        assert_eq!(key_for("https://me:pw@gateway.invalid", &[]), Err(EndpointError::Credentials));
        for url in ["http://localhost:1", "http://[::1]:1", "https://gateway.invalid"] {
            assert_eq!(key_for(url, &own), Ok(Some("retrial_api_key".into())), "{url}");
        }
    }

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let now = "2026-01-01T00:00:00Z".parse().unwrap();
        let seconds = |header| retry_after(header, now).map(|wait| wait.as_secs_f64());
        assert_eq!(seconds("1.5"), Some(1.5));
        assert_eq!(seconds("Thu, 01 Jan 2026 00:00:07 GMT"), Some(7.0));
        assert_eq!(seconds("Wed, 31 Dec 2025 00:00:00 GMT"), Some(0.0));
        assert_eq!((seconds("-1"), seconds("soon")), (None, None));
    }
}
