//! A pooled share whose trials come in groups, such as findings in pull requests.
//!
//! Trials in one group tend to agree, so they carry less evidence than their number suggests.
//! Tests and intervals use the exact binomial ones on an *effective* sample size, after Korn and
//! Graubard. Unlike a bootstrap, that stays honest when every trial succeeds or groups are few.

use std::ops::{AddAssign, SubAssign};

use super::{
    Interval, Level, Share, ShareEstimate, Stopping, estimate::EffectiveShare, few_groups_factor,
};

/// The sums over groups that a pooled share and its variance need.
///
/// They add and subtract, so a curve can update them as each finding enters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clustered {
    groups: i64,
    successes: i64,
    trials: i64,
    successes_squared: i64,
    products: i64,
    trials_squared: i64,
}

impl Clustered {
    /// One group. One without trials counts for nothing.
    pub fn group(successes: u64, trials: u64) -> Self {
        let k = successes as i64;
        let m = trials as i64;
        Self {
            groups: i64::from(m > 0),
            successes: k,
            trials: m,
            successes_squared: k * k,
            products: k * m,
            trials_squared: m * m,
        }
    }

    /// Groups with at least one trial.
    pub fn groups(&self) -> u64 {
        self.groups as u64
    }

    pub fn successes(&self) -> u64 {
        self.successes as u64
    }

    pub fn trials(&self) -> u64 {
        self.trials as u64
    }

    /// The pooled share.
    pub fn rate(&self) -> Option<f64> {
        super::divide(self.successes(), self.trials())
    }

    /// The number of independent trials that would give the same variance.
    pub fn effective_size(&self, level: Level) -> f64 {
        let Some(p) = self.rate().filter(|_| self.groups >= 2) else { return 0.0 };
        let n = i128::from(self.trials);
        let k = i128::from(self.successes);
        // n^2 times the sum of (k_i - p m_i)^2, in integers so that zero is exactly zero.
        let spread = n * n * i128::from(self.successes_squared)
            - 2 * n * k * i128::from(self.products)
            + k * k * i128::from(self.trials_squared);
        let n = self.trials as f64;
        let groups = self.groups as f64;
        let size = if spread == 0 {
            n * n / self.trials_squared as f64
        } else {
            let variance = groups / (groups - 1.0) * spread as f64 / n.powi(4);
            n.min(p * (1.0 - p) / variance)
        };
        size * few_groups_factor(self.groups(), level)
    }

    /// The share, ready to be tested against a target.
    pub fn estimate(&self, level: Level) -> ShareEstimate {
        let effective = |sums: &Self| {
            Some(EffectiveShare { rate: sums.rate()?, size: sums.effective_size(level) })
        };
        let is_perfect = self.trials > 0 && self.successes == self.trials;
        ShareEstimate {
            share: effective(self),
            with_one_failure: is_perfect
                .then(|| self.with_one_failure())
                .as_ref()
                .and_then(effective),
            groups: self.groups(),
            level,
            stopping: Stopping::Fixed,
        }
    }

    /// A perfect record with one failure, in a group of the size that a random trial is in.
    fn with_one_failure(&self) -> Self {
        let size = (self.trials_squared / self.trials) as u64;
        let mut sums = *self;
        sums -= Self::group(size, size);
        sums += Self::group(size - 1, size);
        sums
    }

    /// One group says nothing.
    pub fn interval(&self, level: Level) -> Option<Interval> {
        Some(
            EffectiveShare { rate: self.rate()?, size: self.effective_size(level) }.interval(level),
        )
    }

    /// The counts with their rate and interval.
    pub fn share(&self, level: Level) -> Share {
        let count = self.successes();
        let of = self.trials();
        Share { count, of, rate: self.rate(), interval: self.interval(level) }
    }

    fn add_scaled(&mut self, other: Self, sign: i64) {
        self.groups += sign * other.groups;
        self.successes += sign * other.successes;
        self.trials += sign * other.trials;
        self.successes_squared += sign * other.successes_squared;
        self.products += sign * other.products;
        self.trials_squared += sign * other.trials_squared;
    }
}

impl AddAssign for Clustered {
    fn add_assign(&mut self, other: Self) {
        self.add_scaled(other, 1);
    }
}

impl SubAssign for Clustered {
    fn sub_assign(&mut self, other: Self) {
        self.add_scaled(other, -1);
    }
}

/// From `(successes, trials)` for each group.
impl FromIterator<(u64, u64)> for Clustered {
    fn from_iter<I: IntoIterator<Item = (u64, u64)>>(groups: I) -> Self {
        let mut sums = Self::default();
        groups.into_iter().for_each(|(successes, trials)| sums += Self::group(successes, trials));
        sums
    }
}
