//! What was recorded of one round, and what that says about its measure.

use std::{borrow::Cow, ops::RangeInclusive};

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    finding::{Confidence, Grade, GradeCounts, Priority},
    policy::{ConvergencePolicy, SeverityMap},
};

/// As much of a review as the convergence rule reads.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Round {
    /// The findings of a complete review.
    Findings(GradeCounts),
    /// The findings of a review that left something undecided. They can block, but if none does,
    /// nothing is known: such a round is never clean.
    Unsettled(GradeCounts),
    /// Only the verdict "patch is correct", which counts as clean.
    Accepted,
    /// Only another verdict, which counts as blocking by an unknown amount.
    Rejected,
    /// A round took place, but nothing is known about it.
    Unreadable,
}

/// One of a round's findings, whose reviewer said how sure it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RatedFinding {
    pub grade: Grade,
    pub confidence: Confidence,
}

/// A round's findings by priority.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PriorityCounts {
    /// Findings of each priority, P0 first.
    pub priorities: [u32; 4],
    /// Findings that have none.
    pub unrated: u32,
}

/// What is known of a round's blocking measure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Measure {
    /// The value.
    Exact(u64),
    /// Only its bounds.
    Unknown {
        /// Whether it may be zero.
        may_be_clean: bool,
        /// What it may be otherwise.
        blocking: RangeInclusive<u64>,
    },
}

impl From<[u32; 4]> for Round {
    fn from(priorities: [u32; 4]) -> Self {
        Self::Findings(priorities.into())
    }
}

impl Round {
    /// The same findings, from a review that left something undecided.
    #[must_use]
    pub fn unsettled(self) -> Self {
        match self {
            Self::Findings(grades) => Self::Unsettled(grades),
            other => other,
        }
    }

    /// The round without those of its `rated` findings that `policy` finds too doubtful to block.
    pub fn without_doubtful(
        &self,
        rated: &[RatedFinding],
        policy: &ConvergencePolicy,
    ) -> Cow<'_, Self> {
        let mut round = Cow::Borrowed(self);
        for doubtful in rated.iter().filter(|it| policy.is_doubtful(Some(it.confidence))) {
            if let Self::Findings(grades) | Self::Unsettled(grades) = round.to_mut() {
                grades.remove(doubtful.grade);
            }
        }
        round
    }

    /// Whether nothing is known about the round under `policy`.
    pub fn is_unreadable(&self, policy: &ConvergencePolicy, severity: &SeverityMap) -> bool {
        matches!(self, Self::Unreadable | Self::Unsettled(_))
            && self.measure(policy, severity).may_be_clean()
    }

    /// The findings by priority, if they were recorded.
    pub fn counts(&self, severity: &SeverityMap) -> Option<PriorityCounts> {
        let (Self::Findings(grades) | Self::Unsettled(grades)) = self else { return None };
        let mut counts = PriorityCounts { priorities: grades.priorities, unrated: 0 };
        for (&word, &count) in &grades.words {
            let total = match severity.priority(word) {
                Some(priority) => &mut counts.priorities[priority.index()],
                None => &mut counts.unrated,
            };
            *total = total.saturating_add(count);
        }
        Some(counts)
    }

    /// What is known of the blocking measure.
    pub fn measure(&self, policy: &ConvergencePolicy, severity: &SeverityMap) -> Measure {
        let unbounded = |may_be_clean| Measure::Unknown {
            may_be_clean,
            blocking: policy.blocking_weights().min().unwrap_or(1)..=u64::MAX,
        };
        match self {
            Self::Findings(_) => self.counts(severity).unwrap_or_default().measure(policy),
            Self::Unsettled(_) => match self.counts(severity).unwrap_or_default().measure(policy) {
                measure if measure.may_be_clean() => unbounded(true),
                measure => measure,
            },
            Self::Accepted => Measure::Exact(0),
            Self::Rejected => unbounded(false),
            Self::Unreadable => unbounded(true),
        }
    }
}

impl PriorityCounts {
    /// What is known of the blocking measure. An unrated finding may have any priority.
    pub fn measure(&self, policy: &ConvergencePolicy) -> Measure {
        let rated = policy.blocking_measure(self.priorities);
        if self.unrated == 0 {
            return Measure::Exact(rated);
        }
        let lightest = policy.blocking_weights().min().unwrap_or(0);
        let heaviest = policy.blocking_weights().max().unwrap_or(0);
        let with_all_at = |weight: u64| rated.saturating_add(weight * u64::from(self.unrated));
        let everything_blocks = policy.blocking.iter().count() == Priority::ALL.len();
        let least = if everything_blocks { with_all_at(lightest) } else { rated };
        Measure::Unknown {
            may_be_clean: least == 0,
            blocking: least.max(lightest)..=with_all_at(heaviest),
        }
    }
}

impl Measure {
    /// Whether the round is, or may be, clean.
    pub fn may_be_clean(&self) -> bool {
        matches!(self, Self::Exact(0) | Self::Unknown { may_be_clean: true, .. })
    }

    /// The least and the most that the measure may be.
    pub fn bounds(&self) -> RangeInclusive<u64> {
        match self {
            Self::Exact(measure) => *measure..=*measure,
            Self::Unknown { may_be_clean: true, blocking } => 0..=*blocking.end(),
            Self::Unknown { blocking, .. } => blocking.clone(),
        }
    }

    /// The value, if it is known.
    pub fn exact(&self) -> Option<u64> {
        match *self {
            Self::Exact(measure) => Some(measure),
            Self::Unknown { .. } => None,
        }
    }
}

impl ConvergencePolicy {
    /// The weighted count of all findings.
    pub fn measure(&self, priorities: [u32; 4]) -> u64 {
        self.weigh(priorities, Priority::ALL.into_iter())
    }

    /// The weighted count of blocking findings, which alone decides.
    pub fn blocking_measure(&self, priorities: [u32; 4]) -> u64 {
        self.weigh(priorities, self.blocking.iter())
    }

    fn weigh(&self, counts: [u32; 4], priorities: impl Iterator<Item = Priority>) -> u64 {
        let weighed =
            |p: Priority| u64::from(counts[p.index()]) * u64::from(self.weights[p.index()]);
        priorities.map(weighed).fold(0, u64::saturating_add)
    }

    fn blocking_weights(&self) -> impl Iterator<Item = u64> {
        self.blocking.iter().map(|priority| u64::from(self.weights[priority.index()]))
    }
}
