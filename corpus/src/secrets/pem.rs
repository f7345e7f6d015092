//! Private keys in PEM form.
//!
//! Only the base64 is secret. The BEGIN and END lines stay, and so does all that stands around
//! each line of the key: a diff's signs, quotes, escapes, indentation and any code.

use std::{ops::Range, sync::LazyLock};

use regex::bytes::Regex;

use super::{CredentialKind, credentials::Credential, words::reads_as_words};

/// Over twice the size of a 16,384-bit RSA key.
pub(super) const LONGEST_BODY: usize = 32 << 10;
/// The least base64 that is taken for a key's, right after its BEGIN line or more of the key.
const SHORTEST_LINE: usize = 20;
/// The same anywhere else. A line has 64 characters or more, less any signs that it starts with.
const FULL_LINE: usize = 60;

static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("-----(?<edge>BEGIN|END) (?<label>[A-Z0-9 ]{1,40})-----")
        .expect("the pattern is valid")
});

/// Finds runs of base64, in which JSON may have escaped `/`, `+` and `=`. A run starts at a
/// letter or digit, since a `+` may be a diff's and a `/` a comment's.
static RUN: LazyLock<Regex> = LazyLock::new(|| {
    let escape = r"\\+(?:u[[:xdigit:]]{4}|[nrt])|&#\w+;";
    let header = r"(?:Proc-Type|DEK-Info|Version|Comment): [\w ,.:/()-]*";
    let run = r"[[:alnum:]](?:[[:alnum:]+/]|\\+/|\\+u002[bBfF])*(?:=|\\+u003[dD]){0,2}";
    Regex::new(&format!("(?-u){escape}|{header}|(?<run>{run})")).expect("the pattern is valid")
});

/// A BEGIN or END line, of a private key or of anything else.
struct Marker {
    place: Range<usize>,
    begins_key: bool,
    ends_key: bool,
}

/// Lines of a key with no code between them.
#[derive(Default)]
struct Stretch {
    lines: Vec<Range<usize>>,
    is_at_start: bool,
    is_at_end: bool,
}

pub(super) fn find(content: &[u8]) -> Vec<Credential> {
    let markers = markers(content);
    let mut found = Vec::new();
    for (index, marker) in markers.iter().enumerate() {
        let Range { start, end } = marker.place;
        let key = if marker.begins_key {
            let next = markers.get(index + 1).filter(|next| next.place.start - end <= LONGEST_BODY);
            let limit = next.map_or(content.len().min(end + LONGEST_BODY), |next| next.place.start);
            let mut stretches = stretches(content, end..limit, SHORTEST_LINE);
            if !next.is_some_and(|next| next.ends_key) {
                // The key is cut off, or the line is only a mention of one.
                stretches.retain(|stretch| stretch.is_at_start);
            }
            let parts = Vec::from_iter(stretches.into_iter().flat_map(|stretch| stretch.lines));
            (!parts.is_empty()).then_some((start, parts))
        } else if marker.ends_key {
            let previous = markers[..index].last();
            let previous = previous.filter(|previous| start - previous.place.end <= LONGEST_BODY);
            if previous.is_some_and(|previous| previous.begins_key) {
                continue;
            }
            // A hunk of a diff can start in the middle of a key.
            let from = previous.map_or(start.saturating_sub(LONGEST_BODY), |p| p.place.end);
            let last = stretches(content, from..start, FULL_LINE).pop();
            last.filter(|last| last.is_at_end).map(|last| (last.lines[0].start, last.lines))
        } else {
            None
        };
        found.extend(key.map(|(start, parts)| Credential {
            kind: CredentialKind::PrivateKey,
            start,
            parts,
        }));
    }
    found
}

fn markers(content: &[u8]) -> Vec<Marker> {
    let marker = |found: regex::bytes::Captures| {
        let is_private = memchr::memmem::find(&found["label"], b"PRIVATE KEY").is_some();
        let begins = &found["edge"] == b"BEGIN";
        Marker {
            place: found.get_match().range(),
            begins_key: is_private && begins,
            ends_key: is_private && !begins,
        }
    };
    MARKER.captures_iter(content).map(marker).collect()
}

/// The stretches of key in `region`. `shortest_first` is the least length of its first line.
fn stretches(content: &[u8], region: Range<usize>, shortest_first: usize) -> Vec<Stretch> {
    let runs = RUN.captures_iter(&content[region.clone()]).filter_map(|found| found.name("run"));
    let runs = Vec::from_iter(runs.map(|run| region.start + run.start()..region.start + run.end()));
    let mut all = Vec::new();
    let mut current = Stretch { is_at_start: true, ..Stretch::default() };
    for (index, run) in runs.iter().enumerate() {
        let shortest = match current.lines.last() {
            Some(_) => SHORTEST_LINE,
            None if index == 0 => shortest_first,
            None => FULL_LINE,
        };
        let follows_full_line = current.lines.last().is_some_and(|line| line.len() >= FULL_LINE);
        if is_key_line(content, run, shortest) || follows_full_line && is_last_line(content, run) {
            current.lines.push(run.clone());
        } else {
            all.push(std::mem::take(&mut current));
        }
    }
    all.push(Stretch { is_at_end: true, ..current });
    all.retain(|stretch| !stretch.lines.is_empty());
    all
}

fn is_key_line(content: &[u8], run: &Range<usize>, shortest: usize) -> bool {
    let text = &content[run.clone()];
    text.len() >= shortest && stands_apart(content, run) && !reads_as_words(text) && !is_hash(text)
}

/// Whether a run can be the short line that ends a key. A word on a line of its own is a command.
fn is_last_line(content: &[u8], run: &Range<usize>) -> bool {
    static ALONE: LazyLock<Regex> = LazyLock::new(|| {
        let rest_of_line = r#"(?-u)^[ \t"'`,+]*(?:[\r\n]|\\+[rn]|&#|-----END|$)"#;
        Regex::new(rest_of_line).expect("the pattern is valid")
    });
    let text = &content[run.clone()];
    let starts_line = match content[..run.start] {
        [.., b'.', b'/'] => false,
        [.., before] => !b"$.@_(".contains(&before),
        [] => true,
    };
    let is_word = text[1..].iter().all(u8::is_ascii_lowercase) || reads_as_words(text);
    starts_line && ALONE.is_match(&content[run.end..]) && (text.ends_with(b"=") || !is_word)
}

/// Whether a run is not part of a longer name, a call or an assignment.
fn stands_apart(content: &[u8], run: &Range<usize>) -> bool {
    match content[run.end..] {
        [b'.', next, ..] => !next.is_ascii_alphabetic(),
        [next, ..] => !next.is_ascii_alphanumeric() && !b"([_$".contains(&next),
        [] => true,
    }
}

/// Whether `text` is hexadecimal, with the variety of digits that a checksum or commit id has.
fn is_hash(text: &[u8]) -> bool {
    let digits_used = (b'0'..=b'9').filter(|digit| text.contains(digit)).count();
    text.iter().all(u8::is_ascii_hexdigit) && digits_used > 4
}
