//! The best non-decreasing map from confidence to the chance of being real.

use schemars::JsonSchema;
use serde::Serialize;

/// One corner of the map. It is linear between corners and flat outside them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct IsotonicPoint {
    /// The stated confidence.
    pub confidence: f64,
    /// The fitted share of real findings.
    pub share_true: f64,
}

struct Pool {
    first: f64,
    last: f64,
    real: u64,
    count: u64,
}

/// Pools adjacent violators. The input is `(confidence, real, count)` by rising confidence.
pub fn isotonic(levels: impl IntoIterator<Item = (f64, u64, u64)>) -> Vec<IsotonicPoint> {
    let mut pools: Vec<Pool> = Vec::new();
    for (confidence, real, count) in levels {
        let mut pool = Pool { first: confidence, last: confidence, real, count };
        while let Some(below) = pools.pop_if(|b| b.real * pool.count >= pool.real * b.count) {
            pool.first = below.first;
            pool.real += below.real;
            pool.count += below.count;
        }
        pools.push(pool);
    }
    let corners = pools.iter().flat_map(|pool| {
        let share_true = pool.real as f64 / pool.count as f64;
        [pool.first, pool.last].map(|confidence| IsotonicPoint { confidence, share_true })
    });
    let mut corners: Vec<_> = corners.collect();
    corners.dedup();
    corners
}
