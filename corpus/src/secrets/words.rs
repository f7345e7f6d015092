//! Tells what a person named from what a machine drew at random.

use std::sync::LazyLock;

use regex::bytes::Regex;

const LONGEST_WORD: usize = 20;
/// Names hold a few numbers, as in `base64` or `v2`. Random text holds one in every eight places.
const MOST_NUMBERS: usize = 3;
/// Random base64 has few of its characters in what look like words.
const LEAST_PERCENT_IN_WORDS: usize = 70;

static WORD_OR_SEPARATOR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[A-Za-z][a-z]{2,}|[-_/+]").expect("the pattern is valid"));

/// Whether `text` is a name, a path or a placeholder, such as `loadKeyFromVault` or `YOUR_KEY_HERE`.
pub(super) fn reads_as_words(text: &[u8]) -> bool {
    let has_lower_case = text.iter().any(u8::is_ascii_lowercase);
    let text = if has_lower_case { text.to_vec() } else { text.to_ascii_lowercase() };
    let numbers = text.split(|byte| !byte.is_ascii_digit()).filter(|digits| !digits.is_empty());
    let pieces = WORD_OR_SEPARATOR.find_iter(&text).map(|piece| piece.as_bytes());
    let in_words: usize = pieces.filter(|piece| is_word_or_separator(piece)).map(<[u8]>::len).sum();
    numbers.count() <= MOST_NUMBERS && in_words * 100 >= text.len() * LEAST_PERCENT_IN_WORDS
}

fn is_word_or_separator(piece: &[u8]) -> bool {
    let has_vowel = piece.iter().any(|letter| b"aeiouy".contains(&letter.to_ascii_lowercase()));
    piece.len() == 1 || has_vowel && piece.len() <= LONGEST_WORD
}
