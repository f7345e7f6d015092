//! Tells from the reported input tokens that a server cut the prompt without saying so.

use itertools::Itertools;

use super::Request;

/// No server's context is smaller, so a shorter prompt was not cut whatever is reported.
const SMALLEST_CONTEXT: u64 = 2048;

/// Whether the model can have been given all of `request` in `input_tokens` tokens.
pub(super) fn was_cut(request: &Request, input_tokens: u64) -> bool {
    let messages = request.history.sent();
    let fewest: u64 = messages.iter().map(|message| fewest_tokens(&message.text)).sum();
    // The margin is for a tokenizer that joins more than is usual.
    let is_too_few = fewest > SMALLEST_CONTEXT && input_tokens < fewest * 4 / 5;
    // A prompt that is only a little too long shows itself by filling a context to the brim.
    let fills_a_context = input_tokens >= SMALLEST_CONTEXT - 1
        && [input_tokens, input_tokens.saturating_add(1)].iter().any(|size| size.is_power_of_two())
        && input_tokens < request.size() as u64 / 3;
    is_too_few || fills_a_context
}

#[derive(Clone, Copy, PartialEq)]
enum Run {
    Letters,
    Digits,
    Space,
    Marks,
}

/// Tokenizers split text between words, numbers and punctuation before they do anything else.
/// A count of bytes would be no bound, since one token can hold a whole line of spaces.
fn fewest_tokens(text: &str) -> u64 {
    let runs = text.bytes().map(|byte| match byte {
        b'0'..=b'9' => Run::Digits,
        _ if byte.is_ascii_whitespace() => Run::Space,
        _ if byte.is_ascii_punctuation() => Run::Marks,
        _ => Run::Letters,
    });
    // Space joins what follows it, and a mark may join the word that follows it.
    let ends = runs.dedup().chain([Run::Space]).tuple_windows();
    let tokens = ends.filter(|ends| !matches!(ends, (Run::Space, _) | (Run::Marks, Run::Letters)));
    tokens.count() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_words_numbers_and_loose_marks_are_sure_to_be_tokens() {
        assert_eq!(fewest_tokens("    self.total += 10"), 4);
        assert_eq!(fewest_tokens(&format!("{}\n{}", " ".repeat(900), "=".repeat(900))), 1);
    }
}
