//! String rules that recordings depend on. They follow JavaScript, where Gaston runs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// JavaScript's whitespace, which differs from Rust's by U+FEFF and U+0085.
pub fn is_space(c: char) -> bool {
    c == '\u{feff}' || (c.is_whitespace() && c != '\u{85}')
}

/// `text` without [`is_space`] characters at either end.
pub fn trim(text: &str) -> &str {
    text.trim_matches(is_space)
}

/// The first `units` UTF-16 units of `text`, less a character that the cut would split.
pub fn clip(text: &str, units: usize) -> &str {
    if text.len() <= units {
        return text;
    }
    let mut used = 0;
    let past_limit = text.char_indices().find(|(_, c)| {
        used += c.len_utf16();
        used > units
    });
    past_limit.map_or(text, |(end, _)| &text[..end])
}

/// A repository path without its leading `./` and `/`, or `None` if it is empty or unsafe.
pub fn clean_path(path: &str) -> Option<&str> {
    let path = trim(path);
    let path = path.strip_prefix("./").unwrap_or(path);
    let path = path.strip_prefix('/').unwrap_or(path);
    let is_unsafe = path.contains(|c: char| c.is_ascii_control() || c == '\\')
        || path.split('/').any(|segment| segment == "..");
    (!is_unsafe && !path.is_empty()).then_some(path)
}

/// A model's long-form text, which a reader may leave out to keep a case small.
///
/// The rules ask only whether prose is empty, so text that was left out is still not empty.
/// It is stored as `null`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Prose(Option<Box<str>>);

impl Prose {
    /// Text that exists but was not kept.
    pub const OMITTED: Self = Self(None);

    pub fn is_empty(&self) -> bool {
        self.0.as_deref() == Some("")
    }

    /// The text, or `""` if it was not kept.
    pub fn as_str(&self) -> &str {
        self.0.as_deref().unwrap_or_default()
    }

    /// Frees the text and remembers only whether there was any.
    pub fn omit(&mut self) {
        if !self.is_empty() {
            *self = Self::OMITTED;
        }
    }
}

impl Default for Prose {
    fn default() -> Self {
        Self::from("")
    }
}

impl<T: Into<Box<str>>> From<T> for Prose {
    fn from(text: T) -> Self {
        Self(Some(text.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_inside_a_surrogate_pair_drops_the_character() {
        assert_eq!(clip("a😀b", 2), "a");
        assert_eq!(clip("a😀b", 3), "a😀");
    }

    #[test]
    fn omitted_prose_keeps_its_emptiness() {
        for (text, empty) in [("", true), ("seen", false)] {
            let mut prose = Prose::from(text);
            prose.omit();
            assert_eq!((prose.is_empty(), prose.as_str()), (empty, ""));
        }
    }
}
