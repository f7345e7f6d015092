//! Numbers and lists in words, spelt the same way in every report.

use std::fmt::Display;

use itertools::Itertools;
use retrial_replay::stats::{Interval, Share};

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

/// `12.0% to 34.5%`.
pub fn range(interval: Option<Interval>) -> String {
    or_undefined(interval, |Interval { low, high }| {
        format!("{} to {}", percent(low), percent(high))
    })
}

/// `9 of 51 (17.6%, 8.4% to 30.9%)`.
pub fn share(share: Share) -> String {
    let counts = format!("{} of {}", share.count, share.of);
    share.rate.map_or(counts.clone(), |rate| {
        format!("{counts} ({}; {})", percent(rate), range(share.interval))
    })
}

/// A number with at most `decimals` places and no trailing zeros.
pub fn number(value: f64, decimals: u8) -> String {
    (retrial_harness::number::round(value, decimals) + 0.0).to_string()
}

pub fn p_value(p: f64) -> String {
    if p < 0.001 { "<0.001".into() } else { format!("{p:.3}") }
}

/// `3 converged, 1 open`: the counts that are not zero, with their words.
pub fn tally<'a>(counts: impl IntoIterator<Item = (u64, &'a str)>) -> String {
    let parts = counts.into_iter().filter(|&(count, _)| count > 0);
    parts.map(|(count, word)| format!("{count} {word}")).join(", ")
}

/// The start of `text`, so that a stranger's words cannot fill a report.
pub fn clipped(text: &str, most: usize) -> std::borrow::Cow<'_, str> {
    text.char_indices()
        .nth(most)
        .map_or(text.into(), |(end, _)| format!("{}...", &text[..end]).into())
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
