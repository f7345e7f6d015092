//! What one file says, in whichever form Codex or its user saved it.

use super::{Reading, events, lines, log, prose, structured, text};
use crate::{files::is_binary, json::Outline};

pub(super) fn detect(outline: &Outline, content: &[u8]) -> bool {
    if is_binary(content) {
        false
    } else if outline.is_json() {
        structured::detect(outline) || events::detect(outline, content)
    } else {
        structured::is_embedded(content) || log::is_log(content) || text::detect(content)
    }
}

/// Whether a file that shows no review at its `start` may hold one further on.
pub(crate) fn may_follow(start: &[u8]) -> bool {
    let outline = Outline::of(start);
    !is_binary(start) && (!outline.is_json() || events::is_stream(&outline))
}

/// The reviews in one file. Only a rollout can hold several.
pub(super) fn readings(content: &[u8]) -> Vec<Reading> {
    if is_binary(content) {
        return vec![Reading::Unreadable("it is not text")];
    }
    if events::is_stream(&Outline::of(content)) {
        return events::read(content);
    }
    let text = log::plain(content);
    vec![log::final_message(&text).map_or_else(Reading::Unreadable, read_message)]
}

/// Reads what a reviewer said last, which is JSON, a list of findings or prose.
pub(super) fn read_message(message: &str) -> Reading {
    // A finding may quote JSON that looks like a clean review.
    match (structured::find(message), text::findings(message)) {
        (Some(Reading::Findings(grades)), _)
            if !grades.is_empty() && !lines::has_findings_heading(message) =>
        {
            Reading::Findings(grades)
        }
        (_, Some(listed)) if listed.certainty() > 0 || lines::has_findings_heading(message) => {
            listed
        }
        (Some(reading), _) | (None, Some(reading)) => reading,
        (None, None) => prose::read(message),
    }
}
