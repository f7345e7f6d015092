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

struct Block {
    first: f64,
    last: f64,
    real: u64,
    count: u64,
}

/// Pools adjacent violators. The input is `(confidence, real, count)` by rising confidence.
pub fn isotonic(levels: impl IntoIterator<Item = (f64, u64, u64)>) -> Vec<IsotonicPoint> {
    let mut blocks: Vec<Block> = Vec::new();
    for (confidence, real, count) in levels {
        let mut block = Block { first: confidence, last: confidence, real, count };
        while let Some(below) = blocks.pop_if(|b| b.real * block.count >= block.real * b.count) {
            block.first = below.first;
            block.real += below.real;
            block.count += below.count;
        }
        blocks.push(block);
    }
    let corners = blocks.iter().flat_map(|block| {
        let share_true = block.real as f64 / block.count as f64;
        [block.first, block.last].map(|confidence| IsotonicPoint { confidence, share_true })
    });
    let mut corners: Vec<_> = corners.collect();
    corners.dedup();
    corners
}
