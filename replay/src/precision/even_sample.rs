//! The samples of 0.1.0, in which every finding had the same chance.

use std::collections::BTreeMap;

use retrial_corpus::Naming;

use crate::{cases::PullRequests, stats::shuffled};

/// Whether the findings that are marked as sampled are the ones that `seed` draws from these.
/// A sample from another run, or from part of the corpus, would speak for the wrong thing.
pub(super) fn is_drawn_from<'a>(
    findings: &PullRequests<'a>,
    naming: &'a Naming,
    seed: u64,
) -> bool {
    let is_first_drawn = |spelling: &dyn Fn(&'a str) -> &'a str| {
        let mut marks = BTreeMap::new();
        findings.each_row(|_, case, row| {
            let (name, finding) = case.label_key(row.index);
            marks.entry((spelling(name), finding)).or_insert(row.label.sampled);
        });
        let marks: Vec<_> = marks.into_values().collect();
        shuffled(marks.len(), seed).is_sorted_by_key(|&index| !marks[index])
    };
    // 0.1.0 drew its samples with each case of a table spelt as in its first row.
    is_first_drawn(&|name| name) || is_first_drawn(&|name| naming.first_spelling(name))
}
