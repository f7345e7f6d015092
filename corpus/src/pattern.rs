//! Regular expressions that are compiled when they are first used.

/// A `&'static Regex` from the concatenation of literals.
///
/// Classes such as `\w` and `\b` are ASCII, which compiles many times faster. `(?u:.)` opts in.
macro_rules! pattern {
    ($($part:literal),+ $(,)?) => {{
        static PATTERN: std::sync::LazyLock<regex::bytes::Regex> = std::sync::LazyLock::new(|| {
            regex::bytes::Regex::new(concat!("(?-u)", $($part),+)).expect("the pattern is valid")
        });
        &*PATTERN
    }};
}

pub(crate) use pattern;

/// The text of a named group.
pub(crate) fn group<'a>(found: &regex::bytes::Captures<'a>, name: &str) -> Option<&'a str> {
    str::from_utf8(found.name(name)?.as_bytes()).ok()
}
