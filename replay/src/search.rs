//! Binary search over whole numbers.

use std::ops::Range;

/// The first of `values` for which `holds`, or the end of the range if there is none.
/// Once `holds` is true it must stay true.
pub(crate) fn first(mut values: Range<u64>, mut holds: impl FnMut(u64) -> bool) -> u64 {
    while values.start < values.end {
        let middle = values.start.midpoint(values.end);
        if holds(middle) {
            values.end = middle;
        } else {
            values.start = middle + 1;
        }
    }
    values.end
}
