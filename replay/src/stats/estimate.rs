//! A share on its effective sample size, and the test of it against a target.

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Interval, Level, POWER_80, clopper_pearson, fewest_groups, normal_quantile,
    proportion::binomial_at_least,
};

/// How the number of labels came about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stopping {
    /// It was chosen before any label was seen.
    Fixed,
    /// Labelling may have stopped because of a result, so tests allow a tenth of the error.
    Open,
}

impl Stopping {
    /// The level at which a test or interval must run to hold at `level`.
    pub fn level(self, level: Level) -> Level {
        match self {
            Self::Fixed => level,
            Self::Open => Level(1.0 - level.alpha() / 10.0),
        }
    }
}

/// A share, with the number of independent trials that would give the same variance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct EffectiveShare {
    pub(super) rate: f64,
    pub(super) size: f64,
}

impl EffectiveShare {
    fn p_value(self, target: f64) -> f64 {
        binomial_at_least(self.rate * self.size, self.size, target)
    }

    pub(super) fn interval(self, level: Level) -> Interval {
        let interval = clopper_pearson(self.rate * self.size, self.size, level);
        interval.unwrap_or(Interval { low: 0.0, high: 1.0 })
    }
}

/// What some groups of trials show about a share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ShareEstimate {
    pub(super) share: Option<EffectiveShare>,
    /// For a perfect record, which has no variance to estimate: the same with one failure.
    pub(super) with_one_failure: Option<EffectiveShare>,
    pub(super) groups: u64,
    pub(super) level: Level,
    pub(super) stopping: Stopping,
}

impl ShareEstimate {
    pub fn rate(&self) -> Option<f64> {
        self.share.map(|share| share.rate)
    }

    /// The groups that have an observed trial.
    pub fn groups(&self) -> u64 {
        self.groups
    }

    /// The p-value against "the true share is at most `target`".
    pub fn p_value(&self, target: f64) -> f64 {
        self.share.map_or(1.0, |share| share.p_value(target))
    }

    /// Whether there are enough groups for any test to pass.
    pub fn has_enough_groups(&self, target: f64) -> bool {
        self.groups >= fewest_groups(target, self.level)
    }

    /// Whether the share is shown to be at least `target`. The test is approximate, so it runs at
    /// half the allowed error.
    pub fn certifies(&self, target: f64) -> bool {
        let error = self.stopping.level(self.level).alpha() / 2.0;
        let mut shares = self.share.into_iter().chain(self.with_one_failure);
        self.has_enough_groups(target) && shares.any(|share| share.p_value(target) <= error)
    }

    /// The interval that agrees with [`Self::certifies`] at `target`.
    pub fn interval(&self, target: f64) -> Option<Interval> {
        let level = self.stopping.level(self.level);
        let mut interval = self.share?.interval(level);
        if let Some(imperfect) = self.with_one_failure.filter(|_| self.has_enough_groups(target)) {
            interval.low = interval.low.max(imperfect.interval(level).low);
        }
        Some(interval)
    }

    /// About how many groups in all would tell this share from `target`, if it stays as it is.
    /// `None` when it is too close to the target to say.
    pub fn groups_to_settle(&self, target: f64, stopping: Stopping) -> Option<u64> {
        let EffectiveShare { rate, size } = self.share?;
        if (rate - target).abs() < 0.01 {
            return None;
        }
        let error = stopping.level(self.level).alpha() / 2.0;
        let reach = normal_quantile(1.0 - error) * (target * (1.0 - target)).sqrt()
            + POWER_80 * (rate * (1.0 - rate)).sqrt();
        let size_per_group = (size / self.groups as f64).max(1.0);
        let groups = ((reach / (rate - target)).powi(2) / size_per_group).ceil() as u64;
        let a_quarter_more = self.groups + self.groups.div_ceil(4);
        Some(groups.max(fewest_groups(target, self.level)).max(a_quarter_more))
    }
}
