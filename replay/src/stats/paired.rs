//! Tests of paired differences, and the correction for running several.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal};

use super::binomial_at_most;

/// The most additions spent on an exact distribution.
const EXACT_WORK: u64 = 200_000_000;

/// The p-values of a paired test.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct PairedTest {
    /// Against "the differences are not negative".
    pub less: f64,
    /// Against "the differences are not positive".
    pub greater: f64,
    /// Against "there is no difference".
    pub two_sided: f64,
    /// False where so many cases differ that the normal approximation was used.
    pub exact: bool,
}

/// The sign-flip test: how often would random signs give a sum this extreme?
/// When all differences have one size, this is McNemar's exact test.
pub fn sign_flip(differences: &[i64]) -> PairedTest {
    let sizes = differences.iter().filter(|&&d| d != 0).map(|d| d.unsigned_abs());
    let sizes: Vec<_> = sizes.sorted_unstable().collect();
    let total: u64 = sizes.iter().sum();
    let gains: u64 = differences.iter().filter(|&&d| d > 0).map(|d| d.unsigned_abs()).sum();
    let is_uniform = sizes.first() == sizes.last();
    let exact = is_uniform || total.saturating_mul(sizes.len() as u64 + 20) <= EXACT_WORK;
    // Gains and losses have the same distribution, so one lower tail serves both directions.
    let [less, greater] = if is_uniform {
        let size = sizes.first().unwrap_or(&1);
        let count = sizes.len() as u64;
        [gains, total - gains].map(|sum| binomial_at_most(sum / size, count, 0.5))
    } else if exact {
        let chances = subset_sums(&sizes, total);
        [gains, total - gains].map(|sum| chances[..=sum as usize].iter().sum::<f64>().min(1.0))
    } else {
        let spread = sizes.iter().map(|&size| (size as f64).powi(2)).sum::<f64>().sqrt() / 2.0;
        let score = |sum: u64| (sum as f64 + 0.5 - total as f64 / 2.0) / spread;
        [gains, total - gains].map(|sum| Normal::standard().cdf(score(sum)))
    };
    PairedTest { less, greater, two_sided: (2.0 * less.min(greater)).min(1.0), exact }
}

/// The chance of each sum when every size is kept on a coin flip.
fn subset_sums(sizes: &[u64], total: u64) -> Vec<f64> {
    let mut chances = vec![0.0; total as usize + 1];
    chances[0] = 1.0;
    let mut reach = 0;
    for &size in sizes {
        reach += size as usize;
        for sum in (0..=reach).rev() {
            let with = sum.checked_sub(size as usize).map_or(0.0, |rest| chances[rest]);
            let chance = (chances[sum] + with) / 2.0;
            // Subnormal numbers are very slow, and far below any p-value that matters.
            chances[sum] = if chance < 1e-300 { 0.0 } else { chance };
        }
    }
    chances
}

/// Holm's adjusted p-values, in input order.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let order = (0..p_values.len()).sorted_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let mut adjusted = vec![0.0; p_values.len()];
    let mut highest = 0.0_f64;
    for (rank, index) in order.enumerate() {
        highest = highest.max(p_values[index] * (p_values.len() - rank) as f64).min(1.0);
        adjusted[index] = highest;
    }
    adjusted
}
