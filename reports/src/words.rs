//! Numbers and lists in words, spelt the same way in every report.

use std::fmt::Display;

use itertools::Itertools;

/// `1 loop`, `2 loops`.
pub fn count<N: Display + PartialEq + From<u8>>(n: N, noun: &str) -> String {
    format!("{n} {noun}{}", if n == N::from(1) { "" } else { "s" })
}

/// `a`, `a and b`, `a, b and c`.
pub fn and(items: impl IntoIterator<Item = impl Display>) -> String {
    joined(items, "and")
}

/// `a`, `a or b`, `a, b or c`.
pub fn or(items: impl IntoIterator<Item = impl Display>) -> String {
    joined(items, "or")
}

/// The first few of `items`, and how many more there are.
pub fn some_of(items: &[impl Display]) -> String {
    const SHOWN: usize = 8;
    match items.len().checked_sub(SHOWN) {
        Some(more @ 2..) => format!("{} and {more} more", items[..SHOWN].iter().format(", ")),
        _ => and(items),
    }
}

/// A share as a percentage with one decimal.
pub fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

/// An amount in US dollars.
pub fn dollars(amount: f64) -> String {
    if amount < 1.0 { format!("${amount:.4}") } else { format!("${amount:.2}") }
}

/// `value` in words, or `n/a` where it is undefined.
pub fn or_undefined<T>(value: Option<T>, words: impl FnOnce(T) -> String) -> String {
    value.map_or_else(|| "n/a".to_owned(), words)
}

fn joined(items: impl IntoIterator<Item = impl Display>, word: &str) -> String {
    let items: Vec<_> = items.into_iter().collect();
    match items.as_slice() {
        [] => String::new(),
        [only] => only.to_string(),
        [most @ .., last] => format!("{} {word} {last}", most.iter().format(", ")),
    }
}
