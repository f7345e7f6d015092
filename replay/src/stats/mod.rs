//! Statistics, as short pure functions. An undefined figure is `None`, never zero.

mod clustered;
mod estimate;
mod isotonic;
mod paired;
mod proportion;
mod ratio;
mod scores;
mod sequence;
mod weighted;

use rand::{SeedableRng, seq::SliceRandom};
use schemars::JsonSchema;
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

pub use self::{
    clustered::Clustered,
    estimate::{ShareEstimate, Stopping},
    isotonic::{IsotonicPoint, isotonic},
    paired::{PairedTest, holm, sign_flip},
    proportion::{Share, binomial_at_most, clopper_pearson},
    ratio::{Difference, Ratio, ratio_interval},
    scores::{Bin, Scored, Scores},
    sequence::{certified_steps, entry_window, fewest_groups},
    weighted::WeightedGroup,
};

/// The seed of every random choice, so that output is the same on every run.
pub const SEED: u64 = 1;

/// The normal quantile for a test that finds a real effect four times in five.
const POWER_80: f64 = 0.841_621_233_572_914_3;

/// A confidence level, strictly between 0.5 and 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Level(f64);

impl Level {
    /// `None` unless the level is above 0.5 and at most 0.9999.
    pub fn new(level: f64) -> Option<Self> {
        (level > 0.5 && level <= 0.9999).then_some(Self(level))
    }

    pub fn get(self) -> f64 {
        self.0
    }

    /// The allowed chance of error.
    pub fn alpha(self) -> f64 {
        1.0 - self.0
    }
}

impl Default for Level {
    fn default() -> Self {
        Self(0.95)
    }
}

/// A two-sided interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

/// The numbers below `count` in a seeded random order.
pub fn shuffled(count: usize, seed: u64) -> Vec<usize> {
    let mut order: Vec<_> = (0..count).collect();
    order.shuffle(&mut rand_chacha::ChaCha8Rng::seed_from_u64(seed));
    order
}

/// The value at `share` of the way through `sorted`, by the nearest-rank rule.
pub fn quantile<T: Copy>(sorted: &[T], share: f64) -> Option<T> {
    sorted.get(((sorted.len() as f64 * share).ceil() as usize).max(1) - 1).copied()
}

/// Whether a one-sided Student test shows that the mean of `values` is above zero.
pub fn mean_is_positive(values: &[f64], level: Level) -> bool {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
    student_quantile(level.get(), values.len() as u64)
        .is_some_and(|quantile| mean > quantile * (variance / count).sqrt())
}

/// `top / bottom`, which is undefined over zero.
pub fn divide(top: u64, bottom: u64) -> Option<f64> {
    (bottom > 0).then(|| top as f64 / bottom as f64)
}

pub(crate) fn normal_quantile(p: f64) -> f64 {
    Normal::standard().inverse_cdf(p)
}

/// Student's quantile for a variance estimated from `groups` groups. It needs two.
fn student_quantile(p: f64, groups: u64) -> Option<f64> {
    // The library's search loses accuracy where this series has long been exact.
    const SERIES_FROM: u64 = 5000;
    let freedom = groups.checked_sub(1)? as f64;
    if groups < SERIES_FROM {
        return Some(StudentsT::new(0.0, 1.0, freedom).ok()?.inverse_cdf(p));
    }
    let z = normal_quantile(p);
    let second_order = (5.0 * z.powi(5) + 16.0 * z.powi(3) + 3.0 * z) / 96.0;
    Some(z + (z.powi(3) + z) / 4.0 / freedom + second_order / freedom.powi(2))
}

/// The factor that shrinks a sample size because its variance comes from few groups.
fn few_groups_factor(groups: u64, level: Level) -> f64 {
    student_quantile(level.get(), groups)
        .map_or(0.0, |t| (normal_quantile(level.get()) / t).powi(2))
}
