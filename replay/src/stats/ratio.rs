//! Ratios of totals over groups, and the difference between two on the same groups.
//!
//! Variances come from linearising each ratio and summing by group.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Interval, Level, POWER_80, student_quantile};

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
        let low = self.possible(self.change() - margin);
        let high = self.possible(self.change() + margin);
        Some(Interval { low, high })
    }

    /// The nearest to `change` that leaves the ratio in its range. It is for showing a bound and
    /// not for testing one, since the ratio before is an estimate too.
    pub fn possible(&self, change: f64) -> f64 {
        let most = if self.is_share { 1.0 } else { f64::INFINITY };
        change.min(most - self.before).max(-self.before)
    }

    /// About how many groups in all would, four times in five, bring the one-sided bound to within
    /// `gap` of today's estimate. `None` when the gap is too small for a number to mean anything.
    pub fn groups_to_resolve(&self, gap: f64, error: f64) -> Option<u64> {
        let deviation = self.standard_error * (self.groups as f64).sqrt();
        let suffices = |&groups: &u64| {
            let standard_error = deviation / (groups as f64).sqrt();
            // Only the groups that are added can move the estimate.
            let drift = deviation * ((groups - self.groups) as f64).sqrt() / groups as f64;
            let margin = Self { groups, standard_error, ..*self }.margin(error);
            margin.is_some_and(|margin| margin + POWER_80 * drift <= gap)
        };
        let next = |groups: &u64| groups.checked_add(1 + groups / 50);
        let mut sizes = std::iter::successors(Some(self.groups + 1), next);
        (gap >= 0.005).then(|| sizes.find(suffices)).flatten()
    }

    /// The smallest true change that this many groups would detect four times in five.
    /// `None` if no share could change by that much.
    pub fn detectable(&self, level: Level) -> Option<f64> {
        let smallest = self.margin(level.alpha() / 2.0)? + POWER_80 * self.standard_error;
        let is_possible = [smallest, -smallest].iter().any(|&it| self.possible(it) == it);
        (smallest > 0.0 && is_possible).then_some(smallest)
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
