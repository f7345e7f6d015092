//! The `usage` object of any dialect.

use serde_json::Value;

use crate::Billed;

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

fn tokens(value: &Value) -> Option<u64> {
    amount(value).map(|tokens| tokens as u64)
}

fn amount(value: &Value) -> Option<f64> {
    value.as_f64().filter(|&amount| amount >= 0.0)
}
