//! One secret whose value is known, however it is spelled.

use std::ops::Range;

use itertools::Itertools;
use regex::{Regex, RegexBuilder};

/// The backslash of an escape, in JSON that may itself be quoted in JSON any number of times.
const BACKSLASH: &str = r"\\(?:\\|u005[cC])*";

/// Finds a secret in which any character may be escaped as in JSON, a URL or HTML.
/// It has no `Debug`, since it holds the secret.
pub struct KnownSecret(Regex);

impl KnownSecret {
    /// Prepares the search for `secret`, which is ASCII and not empty.
    pub fn new(secret: &str) -> Self {
        let spellings = secret.chars().map(|c| {
            let plain = regex::escape(&c.to_string());
            let code = u32::from(c);
            let quoting =
                if "/\"\\".contains(c) { format!("(?:{BACKSLASH})?") } else { String::new() };
            let prefix = format!("{BACKSLASH}u00|%|&#[xX]0*");
            format!("(?:(?:{prefix})(?i-u:{code:02x});?|&#0*{code};|{quoting}{plain})")
        });
        let pattern =
            RegexBuilder::new(&spellings.format("").to_string()).size_limit(usize::MAX).build();
        // The error would quote the pattern, and so the secret.
        Self(pattern.unwrap_or_else(|_| unreachable!("every character is escaped")))
    }

    /// Whether `text` holds it.
    pub fn is_in(&self, text: &str) -> bool {
        self.0.is_match(text)
    }

    pub(super) fn places_in(&self, text: &str) -> Vec<Range<usize>> {
        self.0.find_iter(text).map(|found| found.range()).collect()
    }
}

/// Local servers take any key, such as `ollama` or `password`. Redacting that would change code.
pub fn is_placeholder(key: &str) -> bool {
    let has_letter = key.contains(|c: char| c.is_ascii_alphabetic());
    let has_digit = key.contains(|c: char| c.is_ascii_digit());
    key.len() < if has_letter && has_digit { 8 } else { 16 }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::secrets::{REDACTED, scrub};

    #[test]
    fn every_spelling_goes_and_json_stays_valid() {
        let secret = KnownSecret::new("fake+key/01");
        for spelling in [
            "fake+key/01",
            r"fake\u002Bkey\/01",
            r"\u0066ake\u002bkey\u002f0\u0031",
            r"fake\u005cu002Bkey/01",
            "fake%2Bkey%2f01",
            "fake&#43;key&#x2F;01",
        ] {
            let [mut text, mut clean] = [spelling, REDACTED].map(|key| format!("bad {key}!"));
            for _ in 0..3 {
                assert_eq!(scrub(&text, Some(&secret)).text, clean);
                [text, clean] = [text, clean].map(|inner| json!({"error": inner}).to_string());
            }
        }
        assert!(!secret.is_in("fake key/01 FAKE+KEY/01"));
        let quoted = scrub(r#""a\"b\\c""#, Some(&KnownSecret::new(r#"a"b\c"#))).text;
        assert_eq!(quoted, r#""<redacted>""#);
    }
}
