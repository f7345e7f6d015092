//! The ways that people and spreadsheets write a value. An error says what was expected.

use retrial_harness::finding::{Confidence, Grade};

use crate::{model::labels::Labeller, pattern::pattern};

type CellValue<T> = Result<T, &'static str>;

fn is_one_of(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// What spreadsheets, R and pandas write for a missing value.
pub(crate) fn is_missing(text: &str) -> bool {
    is_one_of(text, &["", "?", "-", "na", "n/a", "#n/a", "nan", "null", "unknown"])
}

pub(crate) fn is_total(name: &str) -> bool {
    is_one_of(name, &["total", "totals", "grand total", "sum"])
}

fn number(text: &str) -> Option<f64> {
    text.parse().or_else(|_| text.replace(',', ".").parse()).ok().filter(|n: &f64| n.is_finite())
}

pub(crate) fn confidence(text: &str, percent_scale: bool) -> CellValue<Confidence> {
    let percentage = text.strip_suffix('%').map(str::trim_end).or(percent_scale.then_some(text));
    if let Some(percentage) = percentage {
        // Dividing by 100 would turn 58.3 into a neighbour of 0.583.
        let value =
            number(&format!("{percentage}e-2")).or_else(|| Some(number(percentage)? / 100.0));
        return value.and_then(Confidence::new).ok_or("a number from 0 to 100");
    }
    let value = number(text).ok_or("a number from 0 to 1, or a percentage such as 85%")?;
    Confidence::new(value)
        .ok_or("a number from 0 to 1; for a scale from 0 to 100, pass --confidence-scale 100")
}

pub(crate) fn label(text: &str) -> CellValue<Option<bool>> {
    // Spreadsheets translate their booleans: German, French, Spanish, Portuguese, Italian, Dutch.
    const TRUE: &[&str] =
        &["true", "yes", "y", "t", "tp", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"];
    const FALSE: &[&str] = &["false", "no", "n", "f", "fp", "falsch", "faux", "falso", "onwaar"];
    if is_one_of(text, TRUE) {
        Ok(Some(true))
    } else if is_one_of(text, FALSE) {
        Ok(Some(false))
    } else if is_missing(text) {
        Ok(None)
    } else {
        let bit = number(text).filter(|&bit| bit == 0.0 || bit == 1.0);
        bit.map(|bit| Some(bit == 1.0)).ok_or("true, false, yes, no, 1, 0 or nothing")
    }
}

pub(crate) fn labeller(text: &str) -> CellValue<Labeller> {
    match text {
        _ if is_missing(text) || is_one_of(text, &["unstated"]) => Ok(Labeller::Unstated),
        _ if is_one_of(text, &["person", "human"]) => Ok(Labeller::Person),
        _ if is_one_of(text, &["model"]) => Ok(Labeller::Model),
        _ if is_one_of(text, &["simulator"]) => Ok(Labeller::Simulator),
        _ => Err("person, model, simulator or nothing"),
    }
}

/// `P1`, `major` and `high` all give the same grade, so that rows which say so do not differ.
pub(crate) fn grade(text: &str) -> CellValue<Option<Grade>> {
    match Grade::parse(text) {
        Some(grade) => Ok(grade.severity().map(Grade::from)),
        None if is_missing(text) => Ok(None),
        None => Err("a severity word or P0 to P3"),
    }
}

pub(crate) fn count(text: &str) -> CellValue<Option<u32>> {
    if is_missing(text) {
        return Ok(None);
    }
    // `2.0` is two, but `2.000` is two thousand in some places.
    let is_ambiguous =
        text.rsplit_once(['.', ',']).is_some_and(|(_, fraction)| fraction.len() == 3);
    let whole = number(text).filter(|n| !is_ambiguous && f64::from(*n as u32) == *n);
    whole.map(|n| Some(n as u32)).ok_or("a whole number from 0")
}

pub(crate) fn round_number(text: &str) -> CellValue<u64> {
    let digits = text.trim_start_matches(|c: char| c.is_alphabetic() || " #".contains(c));
    count(digits).ok().flatten().map(u64::from).ok_or("the number of the round")
}

/// `None` for a cell that stands for a missing value.
pub(crate) fn optional<T>(
    text: &str,
    parse: impl Fn(&str) -> CellValue<T>,
) -> CellValue<Option<T>> {
    if is_missing(text) { Ok(None) } else { parse(text).map(Some) }
}

pub(crate) fn dollars(text: &str) -> CellValue<f64> {
    let amount = number(text.trim_matches(['$', ' ']));
    amount
        .filter(|amount| (0.0..1e9).contains(amount))
        .ok_or("an amount in US dollars, such as 0.12")
}

/// The first number in `12`, `12-14`, `L12` or `1,200`.
pub(crate) fn first_line(text: &str) -> Option<u64> {
    let number = pattern!(r"\d{1,3}(?:(?:[,. ']|\xc2\xa0|\xe2\x80\xaf)\d{3})+\b|\d+");
    let digits =
        number.find(text.as_bytes())?.as_bytes().iter().filter(|byte| byte.is_ascii_digit());
    digits.map(|&digit| char::from(digit)).collect::<String>().parse().ok()
}
