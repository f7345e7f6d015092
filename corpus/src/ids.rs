//! The order of ids, and which of them a person or a spreadsheet meant.

use std::{
    cmp::Ordering,
    collections::{BTreeSet, HashMap},
    sync::OnceLock,
};

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

use crate::pattern::{group, pattern};

/// The order in which `r2` comes before `r10`. Only equal names are equal in it.
pub fn natural(a: impl AsRef<[u8]>, b: impl AsRef<[u8]>) -> Ordering {
    fn runs(name: &[u8]) -> impl Iterator<Item = (u8, usize, &[u8])> {
        name.chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit()).map(|run| match run[0] {
            b'0'..=b'9' => {
                let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
                (b'0', digits.len(), digits)
            }
            b'/' | b'\\' => (0, 0, run),
            other => (other.to_ascii_lowercase(), 0, &run[..0]),
        })
    }
    let a = a.as_ref();
    let b = b.as_ref();
    // Most of an id is usually a shared prefix, which is stepped over up to its last number.
    let shared = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let start = a[..shared].iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |at| at + 1);
    runs(&a[start..]).cmp(runs(&b[start..])).then_with(|| a.cmp(b))
}

/// What is left of `id` whatever typing and spreadsheets do to it: letter case, stray spaces, the
/// kind of dash, how an accent is encoded, the marks that keep a cell text, and how a number is written.
pub fn loose(id: &str) -> String {
    let visible = id.nfkc().filter_map(|character| match character {
        '\0' | '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => None,
        '\u{2010}'..='\u{2015}' | '\u{2212}' => Some('-'),
        other => Some(other),
    });
    let text = visible.collect::<String>().to_lowercase();
    let text = text.trim().trim_start_matches(['\'', '\u{2018}', '\u{2019}']);
    let text = text.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"')).unwrap_or(text);
    let text = text.split_whitespace().join(" ");
    one_spelling_of_number(&text).unwrap_or(text)
}

/// `1200`, `01200`, `1200.0`, `1,200` and `1.2e+03` all give `12e2`.
///
/// It works on the digits, since a float would make one number of two long ids.
fn one_spelling_of_number(text: &str) -> Option<String> {
    let in_thousands = pattern!(r"^[1-9]\d{0,2}(?:[, ]\d{3})+(?:\.\d+)?$");
    let text = if in_thousands.is_match(text.as_bytes()) {
        text.replace([',', ' '], "")
    } else {
        text.to_owned()
    };
    let number =
        pattern!(r"^\+?(?<whole>\d+)(?:[.,](?<fraction>\d+))?(?:e(?<exponent>[-+]?\d{1,3}))?$");
    let parts = number.captures(text.as_bytes())?;
    let fraction = group(&parts, "fraction").unwrap_or_default();
    let exponent: i64 = group(&parts, "exponent").unwrap_or("0").parse().ok()?;

    let digits = format!("{}{fraction}", group(&parts, "whole")?);
    let without_last_zeros = digits.trim_end_matches('0');
    let exponent =
        exponent + (digits.len() - without_last_zeros.len()) as i64 - fraction.len() as i64;
    Some(match without_last_zeros.trim_start_matches('0') {
        "" => "0".to_owned(),
        significant => format!("{significant}e{exponent}"),
    })
}

/// The ids that something written elsewhere may refer to.
#[derive(Clone, Debug, Default)]
pub struct Ids {
    exact: BTreeSet<String>,
    /// By their [`loose`] form, which is worked out only once an id is not found as written.
    alike: OnceLock<HashMap<String, Vec<String>>>,
}

impl Ids {
    /// The ids that `written` could mean: itself if it is one, or else all that are like it.
    pub fn candidates(&self, written: &str) -> &[String] {
        if let Some(exact) = self.exact.get(written) {
            return std::slice::from_ref(exact);
        }
        let by_loose_form = || self.exact.iter().cloned().into_group_map_by(|id| loose(id));
        self.alike.get_or_init(by_loose_form).get(&loose(written)).map_or(&[], Vec::as_slice)
    }

    /// The id that `written` means, if there is just one.
    pub fn find(&self, written: &str) -> Option<&str> {
        let only = self.candidates(written).iter().exactly_one().ok()?;
        (only == written || decimal_places(written) <= decimal_places(only)).then_some(only)
    }
}

/// The digits after the point in an id such as `4.10`, and none in a whole number such as `3.0`.
///
/// A spreadsheet makes `4.1` of `4.10`. But where `4.10` is written, it is the tenth after `4.1`.
fn decimal_places(id: &str) -> usize {
    let is_fraction = loose(id).contains("e-");
    let decimal = pattern!(r"^\D*\d+[.,](?<fraction>\d+)\D*$").captures(id.as_bytes());
    let fraction = decimal.as_ref().and_then(|parts| group(parts, "fraction"));
    fraction.filter(|_| is_fraction).map_or(0, str::len)
}

impl FromIterator<String> for Ids {
    fn from_iter<I: IntoIterator<Item = String>>(ids: I) -> Self {
        Self { exact: ids.into_iter().collect(), alike: OnceLock::new() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_sort_by_value_wherever_they_start() {
        let sorted = ["a", "pr-02", "pr-2", "PR-3", "pr-10", "pr-19", "pr-100", "pr-100a", "z"];
        for [before, after] in sorted.iter().array_combinations() {
            assert_eq!(natural(before, after), Ordering::Less, "{before} {after}");
            assert_eq!(natural(after, before), Ordering::Greater, "{before} {after}");
        }
    }

    #[test]
    fn each_row_is_one_id_and_no_two_rows_are() {
        let rows: [&[&str]; _] = [
            &["1", "01", "001", "1.0", "1,00", "+1", "'01", "=\"01\"", " 1\u{a0}", "1E+00"],
            &["0", "00", "0.0"],
            &["1.10", "1.1", "1,1"],
            &["11"],
            &["1200", "1,200", "1\u{202f}200", "1,200.00", "1.2E+03", "12e2"],
            &["PR-7", "pr-7", "Pr\u{2013}7", "\u{feff}pr-7\u{200b}"],
            &["pr-07"],
            &["Été  2", "été 2", "e\u{301}te\u{301} ２"],
            &["12345678901234567890"],
            &["12345678901234567891"],
            &["1.23457E+19"],
        ];
        for row in rows {
            assert!(row.iter().map(|id| loose(id)).all_equal(), "{row:?}");
        }
        assert!(rows.iter().map(|row| loose(row[0])).all_unique());
    }

    #[test]
    fn an_id_as_written_wins_and_two_like_it_are_no_match() {
        let ids: Ids = ["01", "1", "002", "02", "03"].map(String::from).into_iter().collect();
        let found = ["1", "01", "2", "3", "4"].map(|written| ids.find(written));
        assert_eq!(found, [Some("1"), Some("01"), None, Some("03"), None]);
    }
}
