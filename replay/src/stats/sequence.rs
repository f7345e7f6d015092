//! A fixed sequence of tests: where it may be entered, and how much data it needs.

use std::ops::{Range, RangeInclusive};

use super::Level;

/// The steps from the first that publishes a fifth of what the last does to the first that
/// publishes two fifths. `published` runs from the strictest step to the loosest.
///
/// A stricter step would rest on a handful of findings. A wider window would give luck more
/// chances than testing at half the allowed error leaves room for.
pub fn entry_window(published: &[u64]) -> RangeInclusive<usize> {
    let loosest = published.last().copied().unwrap_or(0);
    let first_with =
        |fifths| published.iter().position(|&count| count * 5 >= loosest * fifths).unwrap_or(0);
    first_with(1)..=first_with(2)
}

/// The steps that are shown to meet a target: the loosest in the [window](entry_window) that
/// `passes`, and those after it for as long as they pass.
pub fn certified_steps(published: &[u64], passes: impl Fn(usize) -> bool) -> Range<usize> {
    let Some(entry) = entry_window(published).rfind(|&step| passes(step)) else { return 0..0 };
    let same_as_entry =
        (0..entry).rev().take_while(|&step| published[step] == published[entry] && passes(step));
    let end = (entry..published.len()).find(|&step| !passes(step));
    same_as_entry.last().unwrap_or(entry)..end.unwrap_or(published.len())
}

/// The fewest independent groups in which a perfect record would rule out a rate of `target`.
pub fn fewest_groups(target: f64, level: Level) -> u64 {
    (level.alpha().ln() / target.ln()).ceil() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sequence_is_entered_at_the_loosest_step_of_the_window_that_passes() {
        let published = [10, 20, 30, 30, 40, 60, 80, 100];
        let certified = |passing: &[usize]| certified_steps(&published, |it| passing.contains(&it));
        assert_eq!(entry_window(&published), 1..=4);
        assert_eq!(certified(&[0, 1, 4, 5, 7]), 4..6);
        assert_eq!(certified(&[1, 2, 3, 5]), 2..4);
        assert_eq!(certified(&[0, 5, 6, 7]), 0..0);
    }
}
