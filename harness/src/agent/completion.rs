//! What a provider sent back.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::stream;
use crate::model_text::parse_json;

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

/// How one provider attempt ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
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

/// A chat completion, read leniently: a part of the wrong type is absent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Completion {
    /// The first choice's text, which may be empty.
    pub text: String,
    /// Its tool calls.
    pub calls: Vec<RawCall>,
    /// Its reasoning fields, which go back to the model under the same keys.
    pub reasoning: Vec<(&'static str, Value)>,
    /// Why it stopped, in the gateway's word and then the provider's.
    pub finish_reasons: Vec<String>,
    /// What it cost.
    pub billed: Billed,
    /// What it cost beyond that, behind a gateway.
    pub upstream_cost: UpstreamCost,
    /// Who served it, behind a gateway.
    pub provider: String,
    /// The body's own `error`.
    pub error: Option<ProviderError>,
    /// The first choice's `error`.
    pub choice_error: Option<ProviderError>,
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
    /// The tool.
    pub name: String,
    /// The arguments, which may be empty or not JSON.
    pub arguments: String,
}

/// What a provider reported for one attempt. `None` is unknown, not zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Billed {
    /// Input tokens.
    pub input: Option<u64>,
    /// Output tokens.
    pub output: Option<u64>,
    /// US dollars.
    pub cost_usd: Option<f64>,
}

/// An error object inside a body.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ProviderError {
    /// Its numeric code, which stands in for the HTTP status.
    pub code: Option<u16>,
    /// Its `metadata.error_type`.
    pub kind: String,
    /// Its message.
    pub message: String,
}

impl Completion {
    /// Reads a JSON body or a whole event stream. Anything else is `None`.
    pub fn read(body: &str) -> Option<Self> {
        let (mut body, stream_error) = match parse_json(body) {
            Ok(whole) => (whole, None),
            Err(_) => (stream::fold(body)?, stream::error_in(body)),
        };
        let mut choice = body.get_mut("choices").and_then(|all| all.get_mut(0)).map(Value::take);
        let choice = choice.get_or_insert_default();
        let mut message = take(choice, "message");
        let amount = |key| body["usage"][key].as_f64().filter(|&amount| amount >= 0.0);
        let billed = Billed {
            input: amount("prompt_tokens").map(|tokens| tokens as u64),
            output: amount("completion_tokens").map(|tokens| tokens as u64),
            cost_usd: amount("cost"),
        };
        let upstream = body["usage"]["cost_details"]["upstream_inference_cost"].as_f64();
        let upstream_cost = match body["usage"]["is_byok"].as_bool() {
            Some(true) => UpstreamCost::Separate(upstream.filter(|&cost| cost >= 0.0)),
            _ => UpstreamCost::Included,
        };
        let calls = match take(&mut message, "tool_calls") {
            Value::Array(calls) => calls.into_iter().map(RawCall::read).collect(),
            _ => Vec::new(),
        };
        let thought = ["reasoning", "reasoning_content"].into_iter();
        let thought = thought.filter(|&key| message[key].is_string()).take(1);
        let reasoning = thought.chain(["reasoning_details"]).map(|key| (key, message[key].clone()));
        let finish_reasons = ["finish_reason", "native_finish_reason"].map(|key| text(choice, key));
        Some(Self {
            reasoning: reasoning.filter(|(_, value)| !value.is_null()).collect(),
            text: text(&mut message, "content"),
            calls,
            finish_reasons: finish_reasons.into_iter().filter(|why| !why.is_empty()).collect(),
            billed,
            upstream_cost,
            stream_error,
            provider: text(&mut body, "provider"),
            error: ProviderError::read(&body["error"]),
            choice_error: ProviderError::read(&choice["error"]),
        })
    }

    /// The finish reason, if it says that the provider broke the answer off.
    pub(super) fn broken_off(&self) -> Option<&String> {
        let is_break = |why: String| BREAKS.iter().any(|part| why.contains(part));
        self.finish_reasons.iter().find(|why| is_break(why.to_lowercase()))
    }

    /// Whether the output stopped at its limit and not at its end.
    pub fn is_cut(&self, output_limit: u64) -> bool {
        let names_a_limit = |why: String| why.contains("length") || why.contains("token");
        self.finish_reasons.iter().any(|why| names_a_limit(why.to_lowercase()))
            || self.billed.output.is_some_and(|tokens| tokens >= output_limit)
    }
}

impl RawCall {
    fn read(mut call: Value) -> Self {
        let mut function = take(&mut call, "function");
        let arguments = match take(&mut function, "arguments") {
            Value::String(text) => text,
            Value::Null => String::new(),
            // Some local servers send the object itself.
            parsed => parsed.to_string(),
        };
        Self { id: text(&mut call, "id"), name: text(&mut function, "name"), arguments }
    }
}

impl ProviderError {
    fn read(error: &Value) -> Option<Self> {
        let is_absent = error.is_null() || error == false || error == "";
        (!is_absent).then(|| Self {
            code: error["code"].as_f64().map(|code| code as u16),
            kind: error["metadata"]["error_type"].as_str().unwrap_or_default().to_owned(),
            message: error["message"].as_str().or(error.as_str()).unwrap_or_default().to_owned(),
        })
    }
}

fn take(object: &mut Value, key: &str) -> Value {
    object.get_mut(key).map(Value::take).unwrap_or_default()
}

fn text(object: &mut Value, key: &str) -> String {
    match take(object, key) {
        Value::String(text) => text,
        _ => String::new(),
    }
}
