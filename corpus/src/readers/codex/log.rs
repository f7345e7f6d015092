//! Session logs, in which only the reviewer's last message is the review.

use super::{
    lines::{has_findings_heading, is_failure, is_log},
    structured,
};
use crate::pattern::{group, pattern};

const CUT_OFF: &str = "the log ends before the final review";

/// `content` without colours, tracing lines and carriage returns.
pub(super) fn plain(content: &[u8]) -> String {
    let text = pattern!(r"\r+\n?").replace_all(content, b"\n");
    let noise = pattern!(
        r"\x1b\[[0-9;?]*[A-Za-z]|",
        r"(?m:^)\d{4}-\d\d-\d\dT[\d:.]+Z +(?:TRACE|DEBUG|INFO|WARN|ERROR) +\w+(?:::\w+)*:.*\n?",
    );
    String::from_utf8_lossy(&noise.replace_all(&text, b"")).into_owned()
}

/// The folder that Codex ran in, from the first settings in the log. Later ones are quoted.
pub(super) fn workdir(log: &str) -> Option<&str> {
    let found = pattern!(r"(?m)^-{4,}\nworkdir: (?<folder>.+)").captures(log.as_bytes())?;
    group(&found, "folder").map(str::trim)
}

enum Speaker {
    Reviewer,
    /// The count of tokens, which closes a turn. The last message is printed again below it.
    Tally,
    /// An error or an interruption.
    Failure,
    /// The user or a tool, either of which may quote other reviews.
    Other,
}

fn speaker(line: &str) -> Option<Speaker> {
    // Older versions put a time in brackets first.
    let stamped =
        line.split_once("] ").filter(|_| line.starts_with("[20") && line.get(5..6) == Some("-"));
    match stamped.map_or(line, |(_, rest)| rest).trim_end() {
        "codex" => Some(Speaker::Reviewer),
        "user" | "thinking" | "exec" => Some(Speaker::Other),
        line if line.starts_with("tokens used") => Some(Speaker::Tally),
        line if is_failure(line) => Some(Speaker::Failure),
        _ if stamped.is_some() => Some(Speaker::Other),
        _ => None,
    }
}

/// Whether a message with no tally below it is a review, and not a remark on the way to one.
fn is_final(message: &str) -> bool {
    let text = message.split_whitespace().collect::<String>().into_bytes();
    let (first, second) = text.split_at(text.len() / 2);
    first == second || has_findings_heading(message) || structured::is_embedded(message.as_bytes())
}

/// The reviewer's last message, which is all of `text` unless that is a log.
pub(super) fn final_message(text: &str) -> Result<&str, &'static str> {
    if !is_log(text.as_bytes()) && !text.lines().any(|line| line == "codex") {
        return Ok(text);
    }
    let mut start = text.len();
    let mut end = text.len();
    let mut below_tally: Option<&str> = None;
    for line in text.split_inclusive('\n').rev() {
        let after = start;
        start -= line.len();
        match speaker(line) {
            // Some versions print the review only below the tally.
            Some(Speaker::Reviewer) if text[after..end].trim().is_empty() => break,
            Some(Speaker::Reviewer) => {
                let above = &text[after..end];
                if below_tally.is_none() && !is_final(above) {
                    return Err(CUT_OFF);
                }
                return Ok(below_tally
                    .filter(|below| has_findings_heading(below) && !has_findings_heading(above))
                    .unwrap_or(above));
            }
            Some(Speaker::Tally) => {
                below_tally.get_or_insert(&text[after..end]);
                end = start;
            }
            Some(Speaker::Failure) => return Err("the log ends in an error or an interruption"),
            Some(Speaker::Other) => break,
            None => {}
        }
    }
    let repeated = below_tally
        .map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit() || ",. \n".contains(c)));
    match repeated.filter(|message| !message.is_empty()) {
        Some(message) => Ok(message),
        // The tail of a log: a message, and the tally below it.
        None if start == 0 && end < text.len() && !is_log(&text.as_bytes()[..end]) => {
            Ok(&text[..end])
        }
        None => Err(CUT_OFF),
    }
}
