//! What one file says, in whichever form the reviewer or its user saved it.

use super::{
    Reading, events, lines, log, prose,
    reading::CODEX,
    structured,
    text::{self, coderabbit, rounds},
};
use crate::{files::is_binary, json::Outline};

pub(super) fn detect(outline: &Outline, content: &[u8]) -> bool {
    if is_binary(content) {
        false
    } else if outline.is_json() {
        structured::detect(outline) || events::detect(outline, content)
    } else {
        structured::is_embedded(content)
            || lines::is_log(content)
            || coderabbit::detect(content)
            || text::detect(content)
            || events::below_stderr(content).is_some()
    }
}

/// Whether a file that shows no review at its `start` may hold one further on.
pub(crate) fn may_follow(start: &[u8]) -> bool {
    let outline = Outline::of(start);
    !is_binary(start) && (!outline.is_json() || events::is_stream(&outline))
}

/// The reviews in one file, each of them a round. There is at least one.
pub(super) fn readings(content: &[u8]) -> Vec<Reading> {
    if is_binary(content) {
        return vec![Reading::Unreadable("it is not text")];
    }
    if events::is_stream(&Outline::of(content)) {
        return events::read(content);
    }
    let text = log::plain(content);
    let read_round = |round: Result<String, &'static str>| match round {
        Ok(output) => read_output(&output),
        Err(reason) => vec![Reading::Unreadable(reason)],
    };
    match rounds::split(&text) {
        Some(rounds) => rounds.into_iter().flat_map(read_round).collect(),
        None => read_output(&text),
    }
}

/// Reads what a reviewer's command printed.
fn read_output(output: &str) -> Vec<Reading> {
    if let Some(stream) = events::below_stderr(output.as_bytes()) {
        return events::read(stream);
    }
    let is_log = lines::is_log(output.as_bytes());
    if !is_log && coderabbit::detect(output.as_bytes()) && !lines::has_findings_heading(output) {
        return coderabbit::read(output);
    }
    let mut reading = log::final_message(output).map_or_else(Reading::Unreadable, read_message);
    if is_log {
        reading = reading.by(CODEX).relative_to(log::workdir(output).unwrap_or_default());
    }
    vec![reading]
}

/// Reads what a reviewer said last, which is JSON, a list of findings or prose.
pub(super) fn read_message(message: &str) -> Reading {
    let is_headed = lines::has_findings_heading(message);
    // A finding may quote JSON that looks like a clean review.
    match (structured::find(message), text::findings(message)) {
        (Some(json), _) if json.lists_all_findings() && !is_headed => json,
        (_, Some(listed)) if listed.certainty() > 0 || is_headed => listed,
        (Some(reading), _) | (None, Some(reading)) => reading,
        (None, None) => prose::read(message),
    }
}
