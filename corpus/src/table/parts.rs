//! Cuts a table between rows without reading its cells. A quoted cell may hold a line end.

use std::ops::Range;

use memchr::{memchr, memchr_iter};

/// Runs of whole rows from `start` on, each but the last of at least `size` bytes.
pub(super) fn split(
    bytes: &[u8],
    mut start: usize,
    separator: u8,
    size: usize,
) -> Vec<Range<usize>> {
    let line_end = |from: usize| memchr(b'\n', &bytes[from..]).map_or(bytes.len(), |at| from + at);
    let mut quotations = quotations(bytes, start, separator).peekable();
    let mut parts = Vec::new();
    while start < bytes.len() {
        let mut end = line_end(bytes.len().min(start + size));
        while let Some(quotation) = quotations.next_if(|quotation| quotation.start < end) {
            if quotation.end > end {
                end = line_end(quotation.end);
            }
        }
        parts.push(start..end);
        start = end;
    }
    parts
}

/// The quoted text from `start` on. As for the csv crate, only a cell's first byte opens any.
fn quotations(bytes: &[u8], start: usize, separator: u8) -> impl Iterator<Item = Range<usize>> {
    let starts_a_cell =
        move |at: usize| at == start || [separator, b'\n', b'\r'].contains(&bytes[at - 1]);
    let mut marks = memchr_iter(b'"', &bytes[start..]).map(move |at| start + at).peekable();
    std::iter::from_fn(move || {
        let opening = marks.find(|&mark| starts_a_cell(mark))?;
        while let Some(mark) = marks.next() {
            let is_doubled = marks.next_if_eq(&(mark + 1)).is_some();
            if !is_doubled {
                return Some(opening..mark + 1);
            }
        }
        Some(opening..bytes.len())
    })
}

#[cfg(test)]
mod tests {
    use csv::ByteRecord;
    use proptest::prelude::*;

    use super::*;
    use crate::table::rows::reader;

    fn rows(bytes: &[u8]) -> Vec<ByteRecord> {
        reader(bytes, b',').into_byte_records().map(Result::unwrap).collect()
    }

    #[test]
    fn a_table_with_quoted_cells_is_cut_too() {
        assert_eq!(split(b"\"a\nb\",c\n\"d\"\n", 0, b',', 1), [0..7, 7..11, 11..12]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 500, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_parts_hold_the_rows_of_the_whole(text in "(a|,|\"|\"\"|,\"| |\r|\n){0,40}", size in 1..12usize) {
            let bytes = text.as_bytes();
            let parts = split(bytes, 0, b',', size).into_iter();
            prop_assert_eq!(Vec::from_iter(parts.flat_map(|part| rows(&bytes[part]))), rows(bytes));
        }
    }
}
