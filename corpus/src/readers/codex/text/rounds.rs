//! A file that keeps several rounds, each below a heading such as `## Round 2`.

use itertools::Itertools;

use crate::{
    pattern::{group, pattern},
    readers::codex::lines::{is_log, tag},
};

const MIXED: &str = "it holds several rounds that cannot be told apart";

/// The text of a round, or why there is none.
type RoundText = Result<String, &'static str>;

struct Heading<'a> {
    /// Where its line starts.
    start: usize,
    /// Where the words after its number start. They may hold the round's verdict.
    rest_start: usize,
    rest: &'a str,
    /// The `#` signs before it, if any.
    level: &'a str,
    /// `None` for a round that is only called final.
    number: Option<u8>,
}

/// The rounds of `text` from first to last, or `None` if it is one review.
pub(in crate::readers::codex) fn split(text: &str) -> Option<Vec<RoundText>> {
    let headings = outermost(headings(text));
    let first = headings.first()?;
    let opening = &text[..first.start];
    // A tool's output in a log may quote a file of rounds.
    if is_log(opening.as_bytes()) {
        return None;
    }
    let mut rounds = numbered_sections(text, &headings)?;
    if super::findings(opening).is_some() {
        // People add the first heading when there is a second round.
        if first.number == Some(2) && !has_words(first.rest) {
            rounds.insert(0, (1, opening.to_owned()));
        } else if rounds.len() > 1 {
            return Some(vec![Err(MIXED)]);
        }
    }
    (rounds.len() > 1).then(|| in_order(rounds))
}

fn headings(text: &str) -> Vec<Heading<'_>> {
    let mut headings = Vec::new();
    let mut start = 0;
    let mut is_fenced = false;
    for line in text.split_inclusive('\n') {
        is_fenced ^= line.starts_with("```");
        if !is_fenced {
            headings.extend(heading(line.trim_end(), start));
        }
        start += line.len();
    }
    headings
}

fn heading(line: &str, start: usize) -> Option<Heading<'_>> {
    let named = pattern!(
        r"(?i)^(?<marks>(?<level>#+) [^a-z]*|\*\*|[=-]{2,} *)?(?:(?:codex|coderabbit|code|re-review|review)[^a-z]+)*?",
        r"(?:(?:round|iteration|cycle|(?<loose>review|pass|run|r))[ #-]*(?<number>\d{1,2})|(?<ordinal>first|second|third|fourth|fifth) round|final (?:round|review))\b",
    );
    let after_subject = pattern!(
        r"(?i)^(?<level>#+) .*(?:[-:,(]|\xe2\x80[\x93\x94]) ?round[ #-]*(?<number>\d{1,2})\b"
    );
    let closing = || after_subject.captures(line.as_bytes()).filter(|_| tag(line).is_none());
    let found = named.captures(line.as_bytes()).or_else(closing)?;
    let end = found.get_match().end();
    let rest = line.get(end..)?;
    // `Pass 2: security` is a part of one review, and `Round 1 found a leak` is a sentence.
    let must_stand_alone = found.name("loose").is_some() || found.name("marks").is_none();
    let is_part_of_a_round = pattern!(r"^[.-]\d").is_match(rest.as_bytes());
    if must_stand_alone && has_words(rest) || is_part_of_a_round {
        return None;
    }
    let level = group(&found, "level").unwrap_or_default();
    let in_digits = group(&found, "number").and_then(|digits| digits.parse().ok());
    let number = in_digits.or_else(|| ordinal(group(&found, "ordinal")?));
    Some(Heading { start, rest_start: start + end, rest, level, number })
}

fn ordinal(word: &str) -> Option<u8> {
    let mut ordinals = (1..).zip(["first", "second", "third", "fourth", "fifth"]);
    ordinals.find(|(_, it)| it.eq_ignore_ascii_case(word)).map(|(number, _)| number)
}

/// Whether there is more than a date, a commit and punctuation.
fn has_words(text: &str) -> bool {
    let is_word = |part: &str| !part.is_empty() && part.chars().all(char::is_alphabetic);
    text.split(|c: char| !c.is_alphanumeric()).any(is_word)
}

/// The headings of the highest level that has several. A round may refer to others below its own.
fn outermost(mut headings: Vec<Heading>) -> Vec<Heading> {
    let repeated = headings.iter().map(|heading| heading.level).duplicates();
    if let Some(level) = repeated.min_by_key(|level| (level.is_empty(), level.len())) {
        headings.retain(|heading| heading.level == level);
    } else {
        headings.truncate(1);
    }
    headings
}

/// Each round's number and text, or `None` if the headings only look back at earlier rounds.
fn numbered_sections(text: &str, headings: &[Heading]) -> Option<Vec<(u8, String)>> {
    let answers =
        pattern!(r"(?i)^[^a-z]*(?:fixes|responses?|repl(?:y|ies)|resolutions?|follow-?ups?)\b");
    let ends = headings.iter().skip(1).map(|next| next.start).chain([text.len()]);
    let mut rounds: Vec<(u8, String)> = Vec::new();
    for (heading, end) in headings.iter().zip(ends) {
        let previous = rounds.last().map(|(number, _)| *number);
        let number = heading.number.or_else(|| previous?.checked_add(1))?;
        let section =
            text[heading.rest_start..end].trim_start_matches([' ', ':', '*', '=', '—', '-']);
        let is_answer = answers.is_match(heading.rest.as_bytes());
        match rounds.last_mut().filter(|_| previous == Some(number)) {
            // The author's answer quotes the findings. What has a heading of its own may be more.
            Some(_) if is_answer && !section.contains(&format!("\n{} ", heading.level)) => {}
            Some((_, round)) => round.push_str(section),
            None if is_answer => return None,
            None => rounds.push((number, section.to_owned())),
        }
    }
    Some(rounds)
}

fn in_order(mut rounds: Vec<(u8, String)>) -> Vec<RoundText> {
    if rounds.is_sorted_by(|a, b| a.0 > b.0) {
        rounds.reverse();
    }
    if !rounds.is_sorted_by(|a, b| a.0 < b.0) {
        return vec![Err(MIXED)];
    }
    let mut ordered = Vec::new();
    let mut expected = rounds[0].0;
    for (number, text) in rounds {
        ordered.extend((expected..number).map(|_| Err("the file leaves it out")));
        ordered.push(Ok(text));
        expected = number.saturating_add(1);
    }
    ordered
}
