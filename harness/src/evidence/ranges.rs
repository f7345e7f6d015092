//! Sets of line or file numbers.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Half-open ranges, kept sorted, with those that overlap or touch joined.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "Vec<Range<u64>>")]
pub struct Ranges(Vec<Range<u64>>);

impl Ranges {
    /// Whether one range holds all of `range`.
    pub fn covers(&self, range: &Range<u64>) -> bool {
        self.0.iter().any(|held| held.start <= range.start && range.end <= held.end)
    }

    /// Whether there is no range.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Extend<Range<u64>> for Ranges {
    fn extend<I: IntoIterator<Item = Range<u64>>>(&mut self, ranges: I) {
        self.0.extend(ranges.into_iter().filter(|range| !range.is_empty()));
        self.0.sort_by_key(|range| range.start);
        self.0.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
    }
}

impl From<Vec<Range<u64>>> for Ranges {
    fn from(ranges: Vec<Range<u64>>) -> Self {
        let mut set = Self::default();
        set.extend(ranges);
        set
    }
}

impl IntoIterator for Ranges {
    type Item = Range<u64>;
    type IntoIter = std::vec::IntoIter<Range<u64>>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
