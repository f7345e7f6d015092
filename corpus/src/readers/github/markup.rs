//! Plain text from a comment's Markdown and HTML.

use std::borrow::Cow;

use itertools::Itertools;

use crate::pattern::pattern;

/// The most bytes of a title.
const TITLE: usize = 160;

/// How much of a line is searched for a title. Badges may take hundreds of bytes before it.
const TITLE_LINE: usize = 1200;

/// The start of `text`, cut between characters.
pub(super) fn at_most(text: &str, bytes: usize) -> &str {
    let end = (0..=bytes.min(text.len())).rfind(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}

pub(super) fn after_leading_comments(body: &str) -> &str {
    let mut rest = body.trim_start();
    while let Some((_, after)) = rest.strip_prefix("<!--").and_then(|it| it.split_once("-->")) {
        rest = after.trim_start();
    }
    rest
}

pub(super) fn is_fence(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with("```") && !line.trim_start_matches('`').contains('`')
}

/// How many folds are open after `line`, if `before` were open before it.
pub(super) fn open_folds(before: usize, line: &str) -> usize {
    if !line.contains("details") {
        return before;
    }
    (before + line.matches("<details").count()).saturating_sub(line.matches("</details>").count())
}

/// What a bot itself says, without its folded help text and its tags.
pub(super) fn own_prose(body: &str) -> String {
    let markup = pattern!(r"(?s)<details>.*</details>|<!--.*?-->|<[^<>\n]*>");
    String::from_utf8_lossy(&markup.replace_all(body.as_bytes(), b"\n\n")).into_owned()
}

/// The heading of a finding, or else its first sentence. It is empty if there are no words.
pub(super) fn title(body: &str) -> String {
    let mut folds = 0;
    let mut is_code = false;
    for line in after_leading_comments(body).lines().map(str::trim) {
        let was_folded = folds > 0;
        folds = open_folds(folds, line);
        is_code ^= is_fence(line);
        if was_folded || is_code || is_fence(line) || is_label(line) || is_bare_fold(line) {
            continue;
        }
        let words = plain(heading_in(line));
        if !words.is_empty() {
            return shortened(first_sentence(&words));
        }
    }
    String::new()
}

/// Whether `line` opens a fold whose name comes on the next line.
fn is_bare_fold(line: &str) -> bool {
    line.starts_with("<details") && !line.contains("<summary")
}

/// Whether `line` only gives a kind of finding, a grade or a link.
fn is_label(line: &str) -> bool {
    let label = pattern!(
        r"^(?:_[^_]+_(?: *\| *_[^_]+_)*|\*\*\w+ [Ss]everity\*\*|\W*Severity\W+\w+\W*|https?://\S+|`[^`]+:\d+(?:-\d+)?`|",
        r"(?:\d+\. )?`[^`]+`, line \d+.*)$",
    );
    label.is_match(line.as_bytes())
}

/// The bold words that open `line`, if they are more than a label such as `**Bug:**`.
fn heading_in(line: &str) -> &str {
    let Some((before, rest)) = line.split_once("**") else { return line };
    match rest.split_once("**") {
        Some((bold, after)) if !after.is_empty() && plain(before).is_empty() => {
            let is_heading = bold.split(' ').count() > 2 && !bold.ends_with(':');
            if is_heading { bold } else { line }
        }
        _ => line,
    }
}

/// One line without badges, tags, links, emphasis or an opening symbol. Code keeps its text.
fn plain(line: &str) -> String {
    let mut text = String::new();
    for (index, part) in at_most(line, TITLE_LINE).split('`').enumerate() {
        let is_code = index % 2 == 1;
        text.push_str(&if is_code { part.into() } else { without_markup(part) });
    }
    let words = text.trim_start_matches(is_ornament).trim_end();
    if words.contains("  ") { words.split_whitespace().join(" ") } else { words.to_owned() }
}

fn is_ornament(c: char) -> bool {
    let is_symbol = !c.is_ascii() && !c.is_alphanumeric() && !"“‘«".contains(c);
    is_symbol || c.is_whitespace() || "#>*-|:".contains(c)
}

fn without_markup(text: &str) -> Cow<'_, str> {
    if memchr::memchr3(b'<', b']', b'*', text.as_bytes()).is_none() && !text.ends_with('[') {
        return text.into();
    }
    let markup = pattern!(
        r"!\[[^\]]*\]\([^)]*\)|<!--.*?(?:-->|$)|\*\*|\[P[0-3]\]|\]\([^)]*\)|",
        r"</?(?:a|b|br|code|details|em|h\d|i|img|p|picture|source|strong|sub|summary|sup|blockquote)(?: [^<>]*)?/?>",
    );
    let stripped = markup.replace_all(text.as_bytes(), regex::bytes::NoExpand(b""));
    let stripped = String::from_utf8_lossy(&stripped);
    if !text.contains("](") && !text.ends_with('[') {
        return stripped.into_owned().into();
    }
    // The end of a link is gone, and so must its opening bracket be.
    let open_links = stripped.matches('[').count().saturating_sub(stripped.matches(']').count());
    stripped.replacen('[', "", open_links).into()
}

fn first_sentence(text: &str) -> &str {
    let starts_anew = |&stop: &usize| {
        text[stop + 1..].strip_prefix(' ').is_some_and(|next| next.starts_with(char::is_uppercase))
    };
    let end = memchr::memchr_iter(b'.', text.as_bytes()).find(starts_anew);
    text[..end.unwrap_or(text.len())].trim_end_matches(['.', ':'])
}

fn shortened(text: &str) -> String {
    if text.len() <= TITLE {
        return text.to_owned();
    }
    let start = at_most(text, TITLE);
    format!("{}…", start.rsplit_once(' ').map_or(start, |(words, _)| words))
}
