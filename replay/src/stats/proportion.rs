//! A share of independent trials.

use schemars::JsonSchema;
use serde::Serialize;
use statrs::function::beta::{beta_reg, inv_beta_reg};

use super::{Interval, Level, divide};

/// A count with its denominator and interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Share {
    /// How many.
    pub count: u64,
    /// Out of how many.
    pub of: u64,
    /// The share.
    pub rate: Option<f64>,
    pub interval: Option<Interval>,
}

impl Share {
    /// `count` of `of` independent trials.
    pub fn new(count: u64, of: u64, level: Level) -> Self {
        let interval = clopper_pearson(count as f64, of as f64, level);
        Self { count, of, rate: divide(count, of), interval }
    }
}

/// The exact binomial interval. The counts may be fractional, as effective ones are.
pub fn clopper_pearson(successes: f64, trials: f64, level: Level) -> Option<Interval> {
    let lower = |k: f64| {
        // Below this the bound is zero to any precision shown, and its search is unstable.
        const NEGLIGIBLE: f64 = 0.05;
        if k < NEGLIGIBLE { 0.0 } else { inv_beta_reg(k, trials - k + 1.0, level.alpha() / 2.0) }
    };
    (trials > 0.0)
        .then(|| Interval { low: lower(successes), high: 1.0 - lower(trials - successes) })
}

/// P(Binomial(trials, rate) >= successes). The counts may be fractional.
pub(super) fn binomial_at_least(successes: f64, trials: f64, rate: f64) -> f64 {
    if successes > 0.0 { beta_reg(successes, trials - successes + 1.0, rate) } else { 1.0 }
}

/// P(Binomial(trials, rate) <= successes).
pub fn binomial_at_most(successes: u64, trials: u64, rate: f64) -> f64 {
    binomial_at_least(trials.saturating_sub(successes) as f64, trials as f64, 1.0 - rate)
}
