//! How reviewers grade findings.

use std::fmt;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use crate::finding::Severity;

/// A finding's priority. The most urgent sorts first.
#[derive(Clone, Copy, Debug, Display, EnumString, VariantArray)]
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[strum(ascii_case_insensitive)]
pub enum Priority {
    P0,
    P1,
    P2,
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

/// A grade given in words. The policy's `severity` table turns it into a priority.
#[derive(Clone, Copy, Debug, Display, EnumString, VariantArray)]
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum SeverityWord {
    Blocker,
    Critical,
    High,
    Major,
    Medium,
    Minor,
    Low,
    Nit,
    Trivial,
    /// The reviewer gave no grade.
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

impl From<Priority> for Severity {
    fn from(priority: Priority) -> Self {
        Self::VARIANTS[priority.index()]
    }
}
