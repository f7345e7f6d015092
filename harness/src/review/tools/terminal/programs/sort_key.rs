//! Which part of a line `sort` compares, and how.

use std::cmp::Ordering;

use crate::review::tools::terminal::refusal::Refusal;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Order {
    pub(super) is_numeric: bool,
    pub(super) is_reversed: bool,
    pub(super) ignores_case: bool,
    pub(super) skips_blanks: bool,
}

pub(super) struct Key {
    /// Fields count from 1.
    first_field: usize,
    last_field: Option<usize>,
    /// Without one, a field begins with the blanks before it.
    separator: Option<u8>,
    order: Order,
}

impl Key {
    pub(super) fn whole_line(order: Order) -> Self {
        Self { first_field: 1, last_field: None, separator: None, order }
    }

    /// Reads a key such as `2,2nr`. One without letters is sorted in the `default` order.
    pub(super) fn read(text: &str, separator: Option<u8>, default: Order) -> Result<Self, Refusal> {
        let field = |part: &str| match part.trim_end_matches(['n', 'r', 'f', 'b']).parse() {
            Ok(0) | Err(_) => {
                Err(Refusal::value(text, "a key of whole fields, such as 2 or 2,2nr"))
            }
            Ok(field) => Ok(field),
        };
        let (start, end) = text.split_once(',').map_or((text, None), |(a, b)| (a, Some(b)));
        let own = Order {
            is_numeric: text.contains('n'),
            is_reversed: text.contains('r'),
            ignores_case: text.contains('f'),
            skips_blanks: start.contains('b'),
        };
        let order = if text.contains(char::is_alphabetic) { own } else { default };
        let last_field = end.map(field).transpose()?;
        Ok(Self { first_field: field(start)?, last_field, separator, order })
    }

    pub(super) fn compare(&self, a: &[u8], b: &[u8]) -> Ordering {
        let a = self.part_of(a);
        let b = self.part_of(b);
        let ordering = if self.order.is_numeric {
            Number::at_start_of(a).compare(&Number::at_start_of(b))
        } else if self.order.ignores_case {
            a.iter().map(u8::to_ascii_uppercase).cmp(b.iter().map(u8::to_ascii_uppercase))
        } else {
            a.cmp(b)
        };
        if self.order.is_reversed { ordering.reverse() } else { ordering }
    }

    fn part_of<'a>(&self, line: &'a [u8]) -> &'a [u8] {
        let start = match self.first_field - 1 {
            0 => 0,
            before => self.end_of_field(line, before) + usize::from(self.separator.is_some()),
        };
        let end = self.last_field.map_or(line.len(), |field| self.end_of_field(line, field));
        let part = line.get(start..end).unwrap_or_default();
        if self.order.skips_blanks { without_blanks(part) } else { part }
    }

    fn end_of_field(&self, line: &[u8], field: usize) -> usize {
        let ends_field = |&at: &usize| match self.separator {
            Some(separator) => line[at] == separator,
            None => at > 0 && is_blank(&line[at]) && !is_blank(&line[at - 1]),
        };
        (0..line.len()).filter(ends_field).nth(field - 1).unwrap_or(line.len())
    }
}

/// A decimal of any length, without zeros at either end. Text that is no number counts as zero.
struct Number<'a> {
    is_negative: bool,
    whole: &'a [u8],
    fraction: &'a [u8],
}

impl<'a> Number<'a> {
    fn at_start_of(text: &'a [u8]) -> Self {
        let text = without_blanks(text);
        let unsigned = text.strip_prefix(b"-").unwrap_or(text);
        let (whole, rest) = split_while(unsigned, u8::is_ascii_digit);
        let (_, whole) = split_while(whole, |&digit| digit == b'0');
        let after_point = rest.strip_prefix(b".").unwrap_or_default();
        let (mut fraction, _) = split_while(after_point, u8::is_ascii_digit);
        while let Some(shorter) = fraction.strip_suffix(b"0") {
            fraction = shorter;
        }
        let is_zero = whole.is_empty() && fraction.is_empty();
        Self { is_negative: text.starts_with(b"-") && !is_zero, whole, fraction }
    }

    fn compare(&self, other: &Self) -> Ordering {
        let size = |number: &Self| (number.whole.len(), number.whole, number.fraction);
        match (self.is_negative, other.is_negative) {
            (false, false) => size(self).cmp(&size(other)),
            (true, true) => size(other).cmp(&size(self)),
            (true, false) => Ordering::Less,
            (false, true) => Ordering::Greater,
        }
    }
}

fn is_blank(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

fn without_blanks(text: &[u8]) -> &[u8] {
    split_while(text, is_blank).1
}

fn split_while(text: &[u8], belongs: fn(&u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| belongs(byte)).count())
}
