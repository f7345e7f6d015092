//! What a provider's refusal says about the output limit of the request.

use std::sync::LazyLock;

use regex::Regex;

/// A smaller number in such a message is a status or the start of a range.
const LOWEST_LIMIT: u64 = 512;

/// A change to a request that the provider has asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Adaptation {
    /// The output limit goes by its other name: `max_completion_tokens` or `max_tokens`.
    OtherLimitName,
    /// The output limit is at most this.
    LowerLimit(u64),
}

impl Adaptation {
    /// What `message` asks of a request that had this output limit, if it is clear.
    pub fn asked_for(message: &str, output_limit: u64) -> Option<Self> {
        static NAMES_THE_LIMIT: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"max_?(completion_?|output_?|new_?)?tokens|(completion|output) (tokens?|limit)",
            )
        });
        // The numbers in these are about the prompt, which no output limit can mend.
        static IS_ABOUT_INPUT: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"context (length|limit)|input tokens|prompt is too long"));
        let message = message.to_lowercase();
        if !NAMES_THE_LIMIT.is_match(&message) || IS_ABOUT_INPUT.is_match(&message) {
            return None;
        }
        let lower = numbers(&message).filter(|n| (LOWEST_LIMIT..output_limit).contains(n)).max();
        match lower {
            Some(limit) => Some(Self::LowerLimit(limit - u64::from(message.contains("exclusive")))),
            None => message.contains("max_completion_tokens").then_some(Self::OtherLimitName),
        }
    }
}

/// The numbers that stand alone, and so are no part of a model's name or a date.
fn numbers(message: &str) -> impl Iterator<Item = u64> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\d{1,3}(,\d{3})+\b|[\w-]+"));
    WORD.find_iter(message).filter_map(|word| word.as_str().replace(',', "").parse().ok())
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

#[cfg(test)]
mod tests {
    use super::{Adaptation::*, *};

    #[test]
    fn only_a_clear_objection_to_the_output_limit_is_followed() {
        for (message, adaptation) in [
            ("'max_tokens' is not supported. Use 'max_completion_tokens'.", Some(OtherLimitName)),
            ("max_tokens is too large: 32000. It supports at most 16384.", Some(LowerLimit(16384))),
            ("max_tokens: 32000 > 8192, the maximum for model-2024-10-22", Some(LowerLimit(8192))),
            ("the valid range of max_completion_tokens is [1,8192]", Some(LowerLimit(8192))),
            ("400: this model allows 16,384 output tokens", Some(LowerLimit(16384))),
            ("maxOutputTokens is from 1 (inclusive) to 8193 (exclusive)", Some(LowerLimit(8192))),
            ("max_tokens is too large: the context length is 8192 and you sent 9000", None),
            ("max_tokens is too large for gpt-4-1106", None),
            ("the image is wider than 8000 pixels", None),
        ] {
            assert_eq!(Adaptation::asked_for(message, 32_000), adaptation, "{message}");
        }
    }
}
