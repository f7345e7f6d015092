//! One provider attempt, and its body for a chat-completions endpoint.

use std::{fmt::Write, rc::Rc};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json, value::RawValue};
use strum::{Display, EnumString};

use super::{
    AnswerFormat, PhaseName,
    history::{History, Message},
};
use crate::{evidence::Tool, sha256_hex};

/// What a request is for.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RequestKind {
    /// The first of a phase.
    Explore,
    /// The first and only of a phase without tools.
    Direct,
    /// Insists on a tool call.
    Nudge,
    /// Offers a turn to make up for missing evidence.
    Recovery,
    /// Offers the patches of the listed files.
    Inventory,
    /// Offers the next parts of patches that were cut.
    Continuation,
    /// Offers a second turn of exploration.
    Targeted,
    /// Offers a second turn, with no instruction.
    Free,
    /// Asks for the answer.
    Finalize,
    /// Asks for it again.
    Repair,
}

impl RequestKind {
    pub(super) fn offers_tools(self) -> bool {
        !matches!(self, Self::Direct | Self::Finalize | Self::Repair)
    }
}

/// What a request lets the model do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Offer {
    /// Call tools.
    Tools {
        /// Which.
        tools: &'static [Tool],
        /// Whether it must.
        required: bool,
    },
    /// Only answer.
    Answer(AnswerFormat),
}

/// One provider attempt.
#[derive(Clone, Debug)]
pub struct Request {
    /// The phase that makes it.
    pub phase: PhaseName,
    /// What it is for.
    pub kind: RequestKind,
    /// 1, or 2 or 3 for a retry.
    pub attempt: u32,
    /// What the model may do.
    pub offer: Offer,
    /// The most tokens it may write.
    pub output_limit: u64,
    /// Providers behind a gateway that have failed this request.
    pub ignore: Vec<String>,
    /// How long the attempt may take.
    pub(super) timeout_ms: u64,
    /// How long the review may still take.
    pub time_left_ms: u64,
    pub(super) history: Rc<History>,
    /// How many messages the phase's earlier requests have sent.
    pub(super) sent_before: usize,
}

/// Who is asked, and in which dialect.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Provider {
    /// The model's name at the endpoint.
    pub model: String,
    /// How hard a reasoning model should think.
    pub effort: Option<Effort>,
    /// Whether to ask for any JSON object, where a schema is not supported.
    pub json_object: bool,
    /// Whether the output limit is called `max_completion_tokens`.
    pub completion_tokens: bool,
    /// The fields that only OpenRouter takes.
    pub routing: Option<Routing>,
}

/// How hard a reasoning model should think.
#[derive(Clone, Copy, Debug, Display, EnumString, PartialEq, Eq)]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Effort {
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

/// Which of OpenRouter's providers may serve a request.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Routing {
    /// Only these, if any are named.
    pub only: Vec<String>,
    /// Whether those that may keep or train on prompts are allowed.
    pub allow_data_collection: bool,
    /// Whether only those that retain nothing are.
    pub zero_data_retention: bool,
}

impl Request {
    /// The body to post. `session` is the same for all of one review's requests.
    pub fn body(&self, provider: &Provider, session: &str) -> String {
        #[derive(Serialize)]
        struct Body {
            #[serde(flatten)]
            rest: Value,
            #[serde(skip_serializing_if = "Option::is_none")]
            response_format: Option<Box<RawValue>>,
        }
        let mut body = json!({"model": provider.model, "messages": self.history.sent()});
        let is_azure = provider.routing.as_ref().is_some_and(|routing| routing.only == ["azure"]);
        let is_renamed = provider.completion_tokens || is_azure;
        body[if is_renamed { "max_completion_tokens" } else { "max_tokens" }] =
            self.output_limit.into();
        let format = match self.offer {
            Offer::Tools { tools, required } => {
                body["tools"] = tools.iter().map(|tool| tool.definition().clone()).collect();
                if required {
                    body["tool_choice"] = "required".into();
                }
                None
            }
            Offer::Answer(_) if provider.json_object => Some(r#"{"type":"json_object"}"#.into()),
            Offer::Answer(format) => {
                let named =
                    format!(r#""name":"{format}","strict":true,"schema":{}"#, format.schema());
                Some(format!(r#"{{"type":"json_schema","json_schema":{{{named}}}}}"#))
            }
        };
        match (&provider.routing, provider.effort) {
            (Some(routing), _) => self.route(&mut body, provider, routing, session),
            (None, Some(effort)) => body["reasoning_effort"] = json!(effort),
            (None, None) => {}
        }
        let response_format = format.map(|text| RawValue::from_string(text).expect("it is JSON"));
        serde_json::to_string(&Body { rest: body, response_format }).expect("a body is plain data")
    }

    fn route(&self, body: &mut Value, provider: &Provider, routing: &Routing, session: &str) {
        let may_collect = routing.allow_data_collection && !routing.zero_data_retention;
        body["session_id"] = format!("{session}-{}", self.phase).into();
        body["provider"] = json!({
            "allow_fallbacks": true,
            "require_parameters": true,
            "data_collection": if may_collect { "allow" } else { "deny" },
        });
        if routing.zero_data_retention {
            body["provider"]["zdr"] = true.into();
        }
        if !routing.only.is_empty() {
            body["provider"]["only"] = json!(routing.only);
        }
        if !self.ignore.is_empty() && routing.only.len() != 1 {
            body["provider"]["ignore"] = json!(self.ignore);
        }
        if let Some(effort) = provider.effort {
            body["reasoning"] = json!({"effort": effort});
        }
        // DeepSeek refuses a tool-calling message that comes back without its reasoning.
        if provider.model.to_lowercase().contains("deepseek") {
            let messages = body["messages"].as_array_mut().into_iter().flatten();
            for message in messages.filter_map(Value::as_object_mut) {
                if message.contains_key("tool_calls") && !message.contains_key("reasoning_content")
                {
                    message.entry("reasoning").or_insert("".into());
                }
            }
        }
    }

    /// How long the attempt may take after a wait of `waited_ms`.
    pub fn allowance_ms(&self, waited_ms: u64) -> u64 {
        self.timeout_ms.min(self.time_left_ms.saturating_sub(waited_ms))
    }

    /// What this request shows the model that the phase's earlier requests did not, as text.
    pub fn news(&self) -> String {
        let mut text = match self.offer {
            Offer::Tools { tools, required } => {
                let verb = if required { "must" } else { "may" };
                format!("[{}: {verb} call {}]\n", self.kind, tools.iter().join(", "))
            }
            Offer::Answer(format) => format!("[{}: must answer with {format}]\n", self.kind),
        };
        let first = if self.attempt == 1 { self.sent_before } else { self.history.messages.len() };
        for message in &self.history.messages[first..] {
            // The model's own words are in the response before this request.
            if !matches!(message, Message::Assistant { .. }) {
                let _ = writeln!(text, "[{}]\n{}", message.role(), message.content());
            }
        }
        text
    }

    /// A hash of all that the model sees: the messages, and the tools or the answer's schema.
    pub fn digest(&self) -> String {
        let offer = match self.offer {
            Offer::Tools { tools, required } => {
                json!([tools.iter().map(|tool| tool.definition()).collect_vec(), required])
            }
            Offer::Answer(format) => format.schema().into(),
        };
        let seen = serde_json::to_vec(&(self.history.sent(), offer));
        sha256_hex(seen.expect("a request is plain data"))
    }

    /// The bytes of the body that do not depend on the provider, which is nearly all of them.
    pub(super) fn size(&self) -> usize {
        self.history.size()
            + match self.offer {
                Offer::Tools { tools, .. } => tools.iter().map(|tool| tool.definition_len()).sum(),
                Offer::Answer(format) => format.schema().len(),
            }
    }
}
