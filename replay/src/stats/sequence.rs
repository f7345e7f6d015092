//! Where a fixed sequence of tests starts, and how much data it needs.

use super::Level;

/// The first threshold that publishes at least a quarter of what the last does.
///
/// `published` runs from the strictest threshold to the loosest. Starting any stricter would
/// stop the sequence on a handful of findings.
pub fn start_of_sequence(published: &[u64]) -> usize {
    let loosest = published.last().copied().unwrap_or(0);
    published.iter().position(|&count| count * 4 >= loosest).unwrap_or(0)
}

/// The fewest independent groups in which a perfect record would rule out a rate of `target`.
pub fn fewest_groups(target: f64, level: Level) -> u64 {
    (level.alpha().ln() / target.ln()).ceil() as u64
}
