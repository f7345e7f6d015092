//! Counts the findings of a round as a reviewer graded them.

use std::collections::BTreeMap;

use retrial_harness::convergence::{Priority, Round, SeverityWord};

/// A priority, or a word that the policy turns into one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Grade {
    Priority(Priority),
    Word(SeverityWord),
}

impl Grade {
    pub(crate) const UNRATED: Self = Self::Word(SeverityWord::Unrated);

    /// Reads `P1` or `high`, in any letter case.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        text.parse().map(Self::Priority).or_else(|_| text.parse().map(Self::Word)).ok()
    }
}

pub(crate) fn round_of(grades: impl IntoIterator<Item = Grade>) -> Round {
    let (mut priorities, mut words) = ([0; 4], BTreeMap::new());
    for grade in grades {
        match grade {
            Grade::Priority(priority) => priorities[priority.index()] += 1,
            Grade::Word(word) => *words.entry(word).or_default() += 1,
        }
    }
    Round::Findings { priorities, words }
}
