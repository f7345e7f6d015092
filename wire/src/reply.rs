//! What a provider sent back, in no dialect.

use itertools::Itertools;

use crate::Reasoning;

/// Parts of the words that providers use for an answer that they ended before the model did.
const BREAKS: [&str; 12] = [
    "abort",
    "blocklist",
    "cancel",
    "error",
    "filter",
    "guardrail",
    "insufficient",
    "prohibited",
    "recitation",
    "refus",
    "safety",
    "timeout",
];

/// Parts of their words for an answer that ran out of room.
const LIMITS: [&str; 3] = ["context_window", "length", "token"];

/// How one provider attempt ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Response {
    /// The provider answered.
    Http {
        /// The HTTP status.
        status: u16,
        /// The body as it came: JSON, a stream of events, or anything else.
        body: String,
    },
    /// The connection failed, for this reason.
    Broken(String),
    /// No whole answer came in time.
    TimedOut,
}

/// A model's reply, read leniently: a part of the wrong type is absent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Completion {
    /// The model's name, as the provider gives it.
    pub model: String,
    /// The visible text, without reasoning.
    pub text: String,
    /// The calls that the client must run, and none that the provider ran itself.
    pub calls: Vec<RawCall>,
    pub reasoning: Reasoning,
    /// Why it stopped, in the gateway's word and then the provider's.
    pub finish_reasons: Vec<String>,
    pub billed: Billed,
    /// The part of the input tokens that was read from a cache.
    pub cached_input_tokens: Option<u64>,
    pub upstream_cost: UpstreamCost,
    /// Who served it, behind a gateway.
    pub provider: String,
    /// Why the request was turned away.
    pub error: Option<ProviderError>,
    /// Why the model failed once it had the request.
    pub generation_error: Option<ProviderError>,
    /// What a stream reported as an error in any other way.
    pub stream_error: Option<String>,
}

/// What the provider behind a gateway charged.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum UpstreamCost {
    /// It is part of the cost that the gateway reports.
    #[default]
    Included,
    /// It went on the user's own key, and is this many dollars if that is known.
    Separate(Option<f64>),
}

/// A tool call as the model wrote it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RawCall {
    /// Its id, which may be empty.
    pub id: String,
    pub name: String,
    /// The arguments, which may be empty or not JSON.
    pub arguments: String,
}

/// What a provider reported for one attempt. `None` is unknown, not zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Billed {
    /// All of the input, whether or not it came from a cache.
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cost_usd: Option<f64>,
}

/// An error object inside a body.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ProviderError {
    /// Its numeric code, which stands in for the HTTP status.
    pub code: Option<u16>,
    /// Whether the provider calls it one that passes, whatever its code.
    pub is_transient: bool,
    pub message: String,
}

impl Completion {
    /// The finish reason, if it says that the provider broke the answer off.
    pub fn broken_off(&self) -> Option<&String> {
        let is_break = |why: String| BREAKS.iter().any(|part| why.contains(part));
        self.finish_reasons.iter().find(|why| is_break(why.to_lowercase()))
    }

    /// Whether the output stopped at its limit and not at its end.
    pub fn is_cut(&self, output_limit: u64) -> bool {
        let names_a_limit = |why: String| LIMITS.iter().any(|part| why.contains(part));
        self.finish_reasons.iter().any(|why| names_a_limit(why.to_lowercase()))
            || self.billed.output_tokens.is_some_and(|tokens| tokens >= output_limit)
    }

    /// Who served it, as a gateway's routing spells the name.
    pub fn provider_slug(&self) -> Option<String> {
        let name = self.provider.to_lowercase();
        let words = name.split(|c: char| !c.is_ascii_alphanumeric());
        let slug = words.filter(|word| !word.is_empty()).join("-");
        (!slug.is_empty()).then_some(slug)
    }
}
