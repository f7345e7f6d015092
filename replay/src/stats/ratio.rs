//! Ratios of totals over groups, and the difference between two on the same groups.
//!
//! Variances come from linearising each ratio and summing by group.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Interval, Level, POWER_80, normal_quantile, student_quantile};

/// One group's part of a ratio of totals.
#[derive(Clone, Copy, Debug, Default, PartialEq, derive_more::Add)]
pub struct Ratio {
    /// Its part of the numerator.
    pub top: f64,
    /// Its part of the denominator.
    pub bottom: f64,
}

/// How a ratio changed between two sides that share their groups.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Difference {
    /// The ratio on the first side.
    pub before: f64,
    /// The ratio on the second.
    pub after: f64,
    /// The groups that either side counts.
    pub groups: u64,
    #[serde(skip)]
    standard_error: f64,
    #[serde(skip)]
    is_share: bool,
}

impl Difference {
    /// `None` if either ratio is undefined. A share lies between 0 and 1.
    pub fn new(pairs: &[[Ratio; 2]], is_share: bool) -> Option<Self> {
        let [before, after] = [0, 1].map(|side| Pooled::new(pairs.iter().map(|pair| pair[side])));
        let before = before?;
        let after = after?;
        let counted = pairs.iter().filter(|pair| **pair != [Ratio::default(); 2]);
        let (groups, standard_error) =
            spread(counted.map(|[a, b]| after.influence(*b) - before.influence(*a)));
        Some(Self { before: before.value, after: after.value, groups, standard_error, is_share })
    }

    /// After less before.
    pub fn change(&self) -> f64 {
        self.after - self.before
    }

    /// How far the true change may lie on one side of the estimate, with this chance of error.
    pub fn margin(&self, error: f64) -> Option<f64> {
        let margin = student_quantile(1.0 - error, self.groups)? * self.standard_error;
        // Groups that all agree show no variance, yet cannot rule out a rarer kind that differs.
        let unseen = if self.is_share { 1.0 - error.powf(1.0 / self.groups as f64) } else { 0.0 };
        Some(margin.max(unseen))
    }

    pub fn interval(&self, level: Level) -> Option<Interval> {
        let margin = self.margin(level.alpha() / 2.0)?;
        let limit = if self.is_share { 1.0 } else { f64::INFINITY };
        let low = self.change() - margin;
        let high = self.change() + margin;
        Some(Interval { low: low.max(-limit), high: high.min(limit) })
    }

    /// About how many groups would bring the one-sided margin down to `gap`.
    /// `None` when the gap is too small for an estimate to mean anything.
    pub fn groups_to_resolve(&self, gap: f64, level: Level) -> Option<u64> {
        let for_variance =
            self.groups as f64 * (normal_quantile(level.get()) * self.standard_error / gap).powi(2);
        let for_unseen = level.alpha().ln() / (1.0 - gap.min(0.99)).ln();
        (gap >= 0.005).then(|| (for_variance.max(for_unseen).ceil() as u64).max(self.groups + 1))
    }

    /// The smallest true change that this many groups would detect four times in five.
    pub fn detectable(&self, level: Level) -> Option<f64> {
        let smallest = self.margin(level.alpha() / 2.0)? + POWER_80 * self.standard_error;
        (smallest > 0.0).then_some(smallest)
    }
}

/// A ratio of totals that cannot be negative, with its interval.
pub fn ratio_interval(groups: &[Ratio], level: Level) -> Option<(f64, Option<Interval>)> {
    let pooled = Pooled::new(groups.iter().copied())?;
    let (count, standard_error) = spread(groups.iter().map(|&group| pooled.influence(group)));
    // On the log scale, since such a ratio is skewed to the right.
    let interval = student_quantile(1.0 - level.alpha() / 2.0, count).map(|t| {
        let factor = (t * standard_error / pooled.value).exp();
        Interval { low: pooled.value / factor, high: pooled.value * factor }
    });
    Some((pooled.value, interval.filter(|interval| interval.high.is_finite())))
}

struct Pooled {
    value: f64,
    bottom: f64,
}

impl Pooled {
    fn new(groups: impl Iterator<Item = Ratio>) -> Option<Self> {
        let (top, bottom) = groups.fold((0.0, 0.0), |(t, b), g| (t + g.top, b + g.bottom));
        (bottom > 0.0).then(|| Self { value: top / bottom, bottom })
    }

    fn influence(&self, group: Ratio) -> f64 {
        (group.top - self.value * group.bottom) / self.bottom
    }
}

/// The number of groups, and the standard error that their influences add up to.
fn spread(influences: impl Iterator<Item = f64>) -> (u64, f64) {
    let (count, squares) = influences.fold((0, 0.0), |(n, sum), u| (n + 1, sum + u * u));
    (count, (squares * count as f64 / (count.max(2) - 1) as f64).sqrt())
}
