//! What labels show about the precision of some findings, and what is missing to show more.

use schemars::JsonSchema;
use serde::Serialize;

use super::LabelBasis;
use crate::{
    cases::Tally,
    stats::{Interval, ShareEstimate},
};

/// The precision of some findings, whatever those that lack a label are.
#[derive(Clone, Copy, Debug)]
pub struct PrecisionBounds {
    /// The findings, by label. With a sample, most of them have none.
    pub findings: Tally,
    /// With the unlabelled taken as false.
    pub lower: ShareEstimate,
    /// With them taken as true.
    pub upper: ShareEstimate,
}

/// Whether some findings meet the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TargetStanding {
    /// Their precision is shown to be at least the target.
    Meets,
    /// It is shown to be under it.
    Fails,
    /// The data cannot tell.
    Unknown,
}

/// What to collect so that the data can tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct LabelsNeeded {
    /// The findings in question that have no label by a person.
    pub unlabelled: u64,
    /// About how many more labels in the random order would settle it. Null without a sample.
    pub more_labels: Option<u64>,
    /// About how many more labelled pull requests would. Null if labels on the findings at hand
    /// could, or if precision is too close to the target to say.
    pub more_pull_requests: Option<u64>,
}

impl PrecisionBounds {
    pub fn standing(&self, target: f64) -> TargetStanding {
        if self.lower.certifies(target) {
            TargetStanding::Meets
        } else if self.upper.interval(target).is_some_and(|interval| interval.high < target) {
            TargetStanding::Fails
        } else {
            TargetStanding::Unknown
        }
    }

    /// From the low end of the lower estimate to the high end of the upper.
    pub fn interval(&self, target: f64) -> Option<Interval> {
        let low = self.lower.interval(target)?.low;
        Some(Interval { low, high: self.upper.interval(target)?.high })
    }

    /// The findings by label. With a sample, they are split by the estimate of precision.
    pub fn expected(&self, basis: LabelBasis) -> Tally {
        if basis != LabelBasis::Sample {
            return self.findings;
        }
        let tp = self.real().round() as u64;
        Tally { tp, fp: self.findings.published() - tp, unlabelled: 0, bugs_found: tp }
    }

    /// How many of the findings are real, by the lower estimate.
    pub fn real(&self) -> f64 {
        self.lower.rate().unwrap_or(0.0) * self.findings.published() as f64
    }
}
