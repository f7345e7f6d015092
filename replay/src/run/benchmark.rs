//! The tools of a code-review benchmark, scored over its pull requests.

use std::collections::BTreeMap;

use retrial_corpus::ToolScore;
use schemars::JsonSchema;
use serde::Serialize;

use crate::stats::{Clustered, Level, Share};

/// One tool's totals. Intervals are clustered by pull request.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ToolRow {
    /// The tool.
    pub tool: String,
    /// The pull requests that it was scored on.
    pub prs: u64,
    /// Known bugs that it reported.
    pub tp: u64,
    /// Its comments that match no known bug. They are not shown to be wrong.
    pub fp: u64,
    /// Known bugs that it missed.
    #[serde(rename = "fn")]
    pub missed: u64,
    /// `tp` over `tp + fp`.
    pub precision: Share,
    /// `tp` over `tp + fn`.
    pub recall: Share,
    /// Their harmonic mean.
    pub f1: Share,
}

impl ToolRow {
    /// A row for each tool, by name. `scores` has one entry per tool and pull request.
    pub fn all<'a>(scores: impl Iterator<Item = &'a ToolScore>, level: Level) -> Vec<Self> {
        let mut tools = BTreeMap::<&str, Vec<[u64; 3]>>::new();
        scores.for_each(|s| {
            tools.entry(&s.tool).or_default().push([s.tp, s.fp, s.missed].map(u64::from))
        });
        let rows = tools.into_iter().map(|(tool, counts)| {
            let share = |part: fn(&[u64; 3]) -> (u64, u64)| {
                counts.iter().map(part).collect::<Clustered>().share(level)
            };
            let precision = share(|&[tp, fp, _]| (tp, tp + fp));
            let recall = share(|&[tp, _, missed]| (tp, tp + missed));
            Self {
                tool: tool.to_owned(),
                prs: counts.len() as u64,
                tp: precision.count,
                fp: precision.of - precision.count,
                missed: recall.of - recall.count,
                precision,
                recall,
                f1: share(|&[tp, fp, missed]| (2 * tp, 2 * tp + fp + missed)),
            }
        });
        rows.collect()
    }
}
