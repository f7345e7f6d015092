//! JSON spelt as Go spells it, which is what every fingerprint hashes.

use serde::Serialize;

use crate::sha256_hex;

const ESCAPES: [(&str, &str); 5] = [
    ("<", r"\u003c"),
    (">", r"\u003e"),
    ("&", r"\u0026"),
    ("\u{2028}", r"\u2028"),
    ("\u{2029}", r"\u2029"),
];

/// The fingerprint of a record.
pub fn hash(record: &impl Serialize) -> String {
    sha256_hex(spelt(record))
}

/// The fingerprint of a review: of its text less whitespace, or of all of it if it is not JSON.
pub fn review_fingerprint(review: &[u8]) -> String {
    match str::from_utf8(review) {
        Ok(json) if serde_json::from_str::<serde::de::IgnoredAny>(json).is_ok() => {
            sha256_hex(compact(json))
        }
        _ => sha256_hex(review),
    }
}

/// A record as a file holds it, with two-space indent and a final newline.
pub fn stored(record: &impl Serialize) -> String {
    // serde_json's own printer would leave an embedded review on one line.
    let json = spelt(record);
    let mut text = String::new();
    let mut depth = 0;
    let mut just_opened = false;
    for (c, is_structure) in characters(&json) {
        let opens = is_structure && matches!(c, '{' | '[');
        let closes = is_structure && matches!(c, '}' | ']');
        depth -= usize::from(closes);
        if closes != just_opened {
            new_line(&mut text, depth);
        }
        text.push(c);
        depth += usize::from(opens);
        just_opened = opens;
        match c {
            ',' if is_structure => new_line(&mut text, depth),
            ':' if is_structure => text.push(' '),
            _ => {}
        }
    }
    text + "\n"
}

/// An embedded review without the escapes that embedding adds.
pub(super) fn unescaped(json: &str) -> String {
    let undo = |part: &str| {
        ESCAPES.iter().fold(part.to_owned(), |part, (raw, escape)| part.replace(escape, raw))
    };
    // After an escaped backslash, `u003c` is plain text.
    json.split(r"\\").map(undo).collect::<Vec<_>>().join(r"\\")
}

fn spelt(record: &impl Serialize) -> String {
    let json = compact(&serde_json::to_string(record).expect("a record is plain data"));
    ESCAPES.iter().fold(json, |json, (raw, escape)| json.replace(raw, escape))
}

fn compact(json: &str) -> String {
    let kept = characters(json).filter(|&(c, is_structure)| !(is_structure && c.is_whitespace()));
    kept.map(|(c, _)| c).collect()
}

/// Each character, and whether it stands outside every string.
fn characters(json: &str) -> impl Iterator<Item = (char, bool)> {
    let mut in_string = false;
    let mut escaped = false;
    json.chars().map(move |c| {
        in_string ^= c == '"' && !escaped;
        escaped = c == '\\' && !escaped;
        (c, !in_string)
    })
}

fn new_line(text: &mut String, depth: usize) {
    text.push('\n');
    text.extend(std::iter::repeat_n("  ", depth));
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_file_is_indented_like_any_other_json() {
        let record = json!({"a": [], "b": [{}, {"c": "{[,: \"\\"}, [[1]]], "d": null});
        assert_eq!(stored(&record), format!("{record:#}\n"));
    }

    #[test]
    fn the_five_escapes_are_added_and_undone() {
        let text = "<&>\u{2028}\u{2029}/é\\u003c\\<";
        assert_eq!(spelt(&text), r#""\u003c\u0026\u003e\u2028\u2029/é\\u003c\\\u003c""#);
        assert_eq!(unescaped(&spelt(&text)), json!(text).to_string());
    }
}
