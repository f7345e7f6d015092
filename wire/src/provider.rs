//! The model that is asked, and the options that go with every request to it.

use strum::{Display, EnumString, VariantArray};

/// Who is asked, and in which dialect.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Provider {
    /// The model's name at the endpoint.
    pub model: String,
    pub dialect: Dialect,
    /// How hard a reasoning model should think.
    pub effort: Option<Effort>,
    /// Whether to ask for any JSON object, where a schema is not supported.
    pub json_object: bool,
    /// Whether the output limit is called `max_completion_tokens`.
    pub completion_tokens: bool,
    /// The fields that only OpenRouter takes.
    pub routing: Option<Routing>,
}

/// The form of requests and replies.
#[derive(Clone, Copy, Debug, Default, Display, EnumString, VariantArray, PartialEq, Eq)]
#[strum(serialize_all = "kebab-case")]
pub enum Dialect {
    /// OpenAI's older one, which OpenRouter and most local servers also speak.
    #[default]
    ChatCompletions,
    /// OpenAI's newer one.
    Responses,
    /// Anthropic's.
    Messages,
}

/// How hard a reasoning model should think.
#[derive(Clone, Copy, Debug, Display, EnumString, PartialEq, Eq)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Effort {
    None,
    Minimal,
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

/// Which of OpenRouter's providers may serve a request.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Routing {
    /// Only these, if any are named.
    pub only: Vec<String>,
    /// Whether those that may keep or train on prompts are allowed.
    pub allow_data_collection: bool,
    /// Whether only those that retain nothing are.
    pub zero_data_retention: bool,
}
