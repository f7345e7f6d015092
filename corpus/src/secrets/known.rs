//! One secret whose value is known, however it is spelled.

use std::borrow::Cow;

use itertools::Itertools;
use regex::{Regex, RegexBuilder};

use super::REDACTED;

/// The backslash of an escape, in JSON that may itself be quoted in JSON any number of times.
const BACKSLASH: &str = r"\\(?:\\|u005[cC])*";

/// Finds a secret in which any character may be escaped as in JSON, a URL or HTML.
/// It has no `Debug`, since it holds the secret.
pub struct KnownSecret(Regex);

impl KnownSecret {
    /// Prepares the search for `secret`, which is ASCII and not empty.
    pub fn new(secret: &str) -> Self {
        let spellings = secret.chars().map(|c| {
            let (plain, code) = (regex::escape(&c.to_string()), u32::from(c));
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

    /// `text` with [`REDACTED`] in its place.
    pub fn scrub<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.0.replace_all(text, REDACTED)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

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
                assert_eq!(secret.scrub(&text), clean);
                [text, clean] = [text, clean].map(|inner| json!({"error": inner}).to_string());
            }
        }
        assert!(!secret.is_in("fake key/01 FAKE+KEY/01"));
        let quoted = KnownSecret::new(r#"a"b\c"#).scrub(r#""a\"b\\c""#);
        assert_eq!(quoted, r#""<redacted>""#);
    }
}
