//! The `usage` object of any dialect.

use serde_json::Value;

use crate::{Billed, Completion, UpstreamCost, json::text_of};

impl Completion {
    /// The members that every dialect has at the top of its body.
    pub(crate) fn with_model_and_usage(body: &Value) -> Self {
        let usage = &body["usage"];
        Self {
            model: text_of(&body["model"]).into(),
            billed: read_usage(usage),
            cached_input_tokens: read_cached_tokens(usage),
            upstream_cost: upstream_cost(usage),
            provider: text_of(&body["provider"]).into(),
            ..Self::default()
        }
    }
}

/// Reads the tokens and the cost. The input is all of it, whether or not it came from a cache.
pub fn read_usage(usage: &Value) -> Billed {
    let count = |key: &str| tokens(&usage[key]);
    // Only Anthropic has these two, and its `input_tokens` leaves them out.
    let cache = ["cache_read_input_tokens", "cache_creation_input_tokens"].map(count);
    let with_cache = |input| cache.into_iter().flatten().fold(input, u64::saturating_add);
    Billed {
        input_tokens: count("prompt_tokens").or_else(|| count("input_tokens").map(with_cache)),
        output_tokens: count("completion_tokens").or_else(|| count("output_tokens")),
        cost_usd: amount(&usage["cost"]),
    }
}

/// The part of the input that was read from a cache.
pub fn read_cached_tokens(usage: &Value) -> Option<u64> {
    let places = [
        &usage["prompt_tokens_details"]["cached_tokens"],
        &usage["input_tokens_details"]["cached_tokens"],
        &usage["cache_read_input_tokens"],
        // Codex's rollouts.
        &usage["cached_input_tokens"],
    ];
    places.into_iter().find_map(tokens)
}

/// OpenRouter's account of what went on the user's own key.
fn upstream_cost(usage: &Value) -> UpstreamCost {
    if usage["is_byok"] != true {
        return UpstreamCost::Included;
    }
    let cost = usage["cost_details"]["upstream_inference_cost"].as_f64();
    UpstreamCost::Separate(cost.filter(|&cost| cost >= 0.0))
}

fn tokens(value: &Value) -> Option<u64> {
    amount(value).map(|tokens| tokens as u64)
}

fn amount(value: &Value) -> Option<f64> {
    value.as_f64().filter(|&amount| amount >= 0.0)
}
