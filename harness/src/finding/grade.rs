//! How reviewers grade findings.
//!
//! A [`Grade`] is what a reviewer wrote: a [`Priority`] or a [`SeverityWord`]. Every rule works on
//! the four priorities, which the rules of verification know by the words of [`Severity`].
//!
//! Policies and stored files hold these words, so each is spelt out and not taken from a name.

use std::{collections::BTreeMap, fmt};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

/// A priority, or a word that the policy's `severity` table turns into one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Grade {
    Priority(Priority),
    Word(SeverityWord),
}

impl Grade {
    pub const UNRATED: Self = Self::Word(SeverityWord::Unrated);

    /// Reads `P1` or `high`, in any letter case.
    pub fn parse(text: &str) -> Option<Self> {
        text.parse().map(Self::Priority).or_else(|_| text.parse().map(Self::Word)).ok()
    }

    /// The priority that it has unless the policy says otherwise.
    pub fn usual_priority(self) -> Option<Priority> {
        match self {
            Self::Priority(priority) => Some(priority),
            Self::Word(word) => word.usual_priority(),
        }
    }

    /// The severity whose threshold applies to it.
    pub fn severity(self) -> Option<Severity> {
        self.usual_priority().map(Severity::from)
    }

    /// Whether it usually means P0 or P1.
    pub fn is_serious(self) -> bool {
        matches!(self.usual_priority(), Some(Priority::P0 | Priority::P1))
    }
}

impl fmt::Display for Grade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Priority(priority) => priority.fmt(f),
            Self::Word(word) => word.fmt(f),
        }
    }
}

/// How many findings there are of each grade.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, JsonSchema)]
pub struct GradeCounts {
    /// Those graded P0 to P3.
    pub priorities: [u32; 4],
    /// Those graded in words, or not at all.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub words: BTreeMap<SeverityWord, u32>,
}

impl GradeCounts {
    /// These findings and `more`.
    #[must_use]
    pub fn plus(mut self, more: Self) -> Self {
        for (total, count) in self.priorities.iter_mut().zip(more.priorities) {
            *total = total.saturating_add(count);
        }
        for (word, count) in more.words {
            let total = self.words.entry(word).or_default();
            *total = total.saturating_add(count);
        }
        self
    }

    /// Takes away one finding of this grade.
    pub(crate) fn remove(&mut self, grade: Grade) {
        let count = match grade {
            Grade::Priority(priority) => &mut self.priorities[priority.index()],
            Grade::Word(word) => self.words.entry(word).or_default(),
        };
        *count = count.saturating_sub(1);
    }
}

impl From<[u32; 4]> for GradeCounts {
    fn from(priorities: [u32; 4]) -> Self {
        Self { priorities, words: BTreeMap::new() }
    }
}

impl FromIterator<Grade> for GradeCounts {
    fn from_iter<I: IntoIterator<Item = Grade>>(grades: I) -> Self {
        let mut counts = Self::default();
        for grade in grades {
            match grade {
                Grade::Priority(priority) => counts.priorities[priority.index()] += 1,
                Grade::Word(word) => *counts.words.entry(word).or_default() += 1,
            }
        }
        counts
    }
}

/// A finding's priority. The most urgent sorts first.
#[derive(Clone, Copy, Debug, Display, EnumString, VariantArray)]
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[strum(ascii_case_insensitive)]
pub enum Priority {
    #[strum(serialize = "P0")]
    #[serde(rename = "P0")]
    P0,
    #[strum(serialize = "P1")]
    #[serde(rename = "P1")]
    P1,
    #[strum(serialize = "P2")]
    #[serde(rename = "P2")]
    P2,
    #[strum(serialize = "P3")]
    #[serde(rename = "P3")]
    P3,
}

impl Priority {
    /// Every priority, P0 first.
    pub const ALL: [Self; 4] = [Self::P0, Self::P1, Self::P2, Self::P3];

    /// The position in an array of counts or weights.
    pub fn index(self) -> usize {
        self as usize
    }
}

/// A set of priorities.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(from = "Vec<Priority>", into = "Vec<Priority>")]
pub struct PrioritySet([bool; 4]);

impl PrioritySet {
    /// Whether `priority` is in the set.
    pub fn contains(self, priority: Priority) -> bool {
        self.0[priority.index()]
    }

    /// The members, P0 first.
    pub fn iter(self) -> impl Iterator<Item = Priority> + Clone {
        Priority::ALL.into_iter().filter(move |&priority| self.contains(priority))
    }
}

impl FromIterator<Priority> for PrioritySet {
    fn from_iter<I: IntoIterator<Item = Priority>>(priorities: I) -> Self {
        let mut members = [false; 4];
        priorities.into_iter().for_each(|priority| members[priority.index()] = true);
        Self(members)
    }
}

impl From<Vec<Priority>> for PrioritySet {
    fn from(priorities: Vec<Priority>) -> Self {
        priorities.into_iter().collect()
    }
}

impl From<PrioritySet> for Vec<Priority> {
    fn from(set: PrioritySet) -> Self {
        set.iter().collect()
    }
}

impl fmt::Display for PrioritySet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.iter().format(","))
    }
}

/// A grade given in words.
#[derive(Clone, Copy, Debug, Display, EnumString, VariantArray)]
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[strum(ascii_case_insensitive)]
pub enum SeverityWord {
    #[strum(serialize = "blocker")]
    #[serde(rename = "blocker")]
    Blocker,
    #[strum(serialize = "critical")]
    #[serde(rename = "critical")]
    Critical,
    #[strum(serialize = "high")]
    #[serde(rename = "high")]
    High,
    #[strum(serialize = "major")]
    #[serde(rename = "major")]
    Major,
    #[strum(serialize = "medium")]
    #[serde(rename = "medium")]
    Medium,
    #[strum(serialize = "minor")]
    #[serde(rename = "minor")]
    Minor,
    #[strum(serialize = "low")]
    #[serde(rename = "low")]
    Low,
    #[strum(serialize = "nit")]
    #[serde(rename = "nit")]
    Nit,
    #[strum(serialize = "trivial")]
    #[serde(rename = "trivial")]
    Trivial,
    /// The reviewer gave no grade.
    #[strum(serialize = "unrated")]
    #[serde(rename = "unrated")]
    Unrated,
}

impl SeverityWord {
    /// The priority that the word has unless the policy says otherwise.
    pub fn usual_priority(self) -> Option<Priority> {
        match self {
            Self::Blocker | Self::Critical => Some(Priority::P0),
            Self::High | Self::Major => Some(Priority::P1),
            Self::Medium | Self::Minor => Some(Priority::P2),
            Self::Low | Self::Nit | Self::Trivial => Some(Priority::P3),
            Self::Unrated => None,
        }
    }
}

/// How bad a finding is, in the four words that our own reviewer and Gaston use for P0 to P3.
/// The worst sorts first.
#[derive(Clone, Copy, Debug, Display, EnumString, VariantArray)]
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub enum Severity {
    #[strum(serialize = "blocker")]
    #[serde(rename = "blocker")]
    Blocker,
    #[strum(serialize = "high")]
    #[serde(rename = "high")]
    High,
    #[strum(serialize = "medium")]
    #[serde(rename = "medium")]
    Medium,
    #[strum(serialize = "low")]
    #[serde(rename = "low")]
    Low,
}

impl From<Severity> for SeverityWord {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Blocker => Self::Blocker,
            Severity::High => Self::High,
            Severity::Medium => Self::Medium,
            Severity::Low => Self::Low,
        }
    }
}

impl From<Severity> for Grade {
    fn from(severity: Severity) -> Self {
        Self::Word(severity.into())
    }
}

impl From<Priority> for Severity {
    fn from(priority: Priority) -> Self {
        Self::VARIANTS[priority.index()]
    }
}
