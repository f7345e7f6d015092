//! Matches findings to labelled bugs.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::finding::{ProposedFinding, Side};

/// A known bug, described so that a finding can be matched to it without a judge.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BugLabel {
    /// A name, unique within its case.
    pub id: String,
    /// The file.
    pub path: String,
    /// The side of the diff.
    pub side: Side,
    /// The first line that counts.
    pub line_start: u64,
    /// The last.
    pub line_end: u64,
    /// A finding must use a term from every group.
    #[serde(default)]
    pub required_term_groups: Vec<Vec<String>>,
}

/// The indexes of the labels that `finding` describes.
pub fn matching_labels(finding: &ProposedFinding, labels: &[BugLabel]) -> Vec<usize> {
    let ProposedFinding { title, why, evidence, suggested_fix, .. } = finding;
    let text = || [title, why.as_str(), evidence.as_str(), suggested_fix.as_str()].join(" ");
    let mut matching = labels_at(&finding.path, finding.line, text, labels);
    matching.retain(|&index| labels[index].side == finding.side);
    matching
}

/// The same for a finding whose side of the diff is not known.
pub fn labels_at(
    path: &str,
    line: u64,
    text: impl FnOnce() -> String,
    labels: &[BugLabel],
) -> Vec<usize> {
    let text = std::cell::LazyCell::new(|| text().to_lowercase());
    let is_used = |term: &String| text.contains(&term.to_lowercase());
    let matches = |label: &BugLabel| {
        label.path == path
            && (label.line_start..=label.line_end).contains(&line)
            && label.required_term_groups.iter().all(|group| group.iter().any(is_used))
    };
    labels.iter().positions(matches).collect()
}

/// A largest one-to-one pairing: for each finding, the label that it is credited with.
///
/// `options` lists the labels that each finding matches. A finding that has been paired stays
/// paired, so callers put the findings that they prefer first.
pub fn maximum_matching(options: &[&[usize]]) -> Vec<Option<usize>> {
    let labels = options.iter().flat_map(|labels| labels.iter()).max().map_or(0, |last| last + 1);
    let mut paired = vec![None; options.len()];
    let mut owner: Vec<Option<usize>> = vec![None; labels];
    let mut reached_from: Vec<Option<usize>> = vec![None; labels];
    for start in 0..options.len() {
        // A breadth-first search for a free label, through findings that could swap theirs.
        let mut queue = vec![start];
        let mut reached = Vec::new();
        let mut next = 0;
        let mut free = None;
        while let (None, Some(&finding)) = (free, queue.get(next)) {
            next += 1;
            for &label in options[finding] {
                if free.is_none() && reached_from[label].is_none() {
                    reached_from[label] = Some(finding);
                    reached.push(label);
                    match owner[label] {
                        Some(other) => queue.push(other),
                        None => free = Some(label),
                    }
                }
            }
        }
        // Labels that a failed search reached can never lead to a free one, so they stay marked.
        if free.is_some() {
            while let Some((label, finding)) = free.and_then(|l| Some((l, reached_from[l]?))) {
                owner[label] = Some(finding);
                free = paired[finding].replace(label);
            }
            reached.into_iter().for_each(|label| reached_from[label] = None);
        }
    }
    paired
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn best(options: &[&[usize]], used: u32) -> usize {
        let Some((first, rest)) = options.split_first() else { return 0 };
        let free = first.iter().filter(|&&label| used & 1 << label == 0);
        free.map(|&label| 1 + best(rest, used | 1 << label)).fold(best(rest, used), usize::max)
    }

    #[test]
    fn a_finding_gives_way_so_that_both_labels_are_found() {
        assert_eq!(maximum_matching(&[&[0, 1], &[0]]), [Some(1), Some(0)]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_pairing_is_as_large_as_any(
            options in prop::collection::vec(prop::collection::vec(0..6usize, 0..3), 0..7),
        ) {
            let options: Vec<_> = options.iter().map(Vec::as_slice).collect();
            let paired = maximum_matching(&options);
            prop_assert!(paired.iter().flatten().all_unique());
            prop_assert!(paired.iter().zip(&options).all(|(p, o)| p.is_none_or(|p| o.contains(&p))));
            prop_assert_eq!(paired.iter().flatten().count(), best(&options, 0));
        }
    }
}
