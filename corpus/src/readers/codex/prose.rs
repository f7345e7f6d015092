//! A message without a list of findings. It is clean only if it says so.

use super::{
    FAILED, Reading, lines,
    reading::Report,
    wording::{Wording, judge, warns_or_advises},
};
use crate::pattern::pattern;

pub(super) fn read(message: &str) -> Reading {
    if message.trim().is_empty() {
        return Reading::Unreadable("it is empty");
    } else if is_data(message.as_bytes()) {
        return Reading::Unreadable("it is JSON, but not a review");
    }
    match judge(message) {
        Wording::Failure => Reading::Unreadable(FAILED),
        Wording::Rejection => Reading::Rejected(Report::default()),
        _ if message.lines().any(points_at_a_fault) => {
            Reading::Unreadable("it seems to list findings in an unknown form")
        }
        Wording::NoVerdict => {
            Reading::Unreadable("it neither lists findings nor says that there are none")
        }
        Wording::Qualified => Reading::Unreadable(
            "it finds nothing only in a part of the change, or adds a reservation",
        ),
        Wording::Clean if warns_or_advises(message) => {
            Reading::Unreadable("it finds nothing, but seems to add a warning or advice")
        }
        Wording::Clean if !is_finished(message) => {
            Reading::Unreadable("it stops within a sentence")
        }
        Wording::Clean => Reading::InferredClean(Report::default()),
    }
}

fn is_data(text: &[u8]) -> bool {
    pattern!(r#"(?m)^[\[\s]*\{\s*""#).is_match(text)
}

fn points_at_a_fault(line: &str) -> bool {
    lines::is_item(line) && lines::has_location(line)
        || pattern!(r"(?i)^\W*severity\W+\w|^#+\s*(?:blocker|critical|high|major|medium)\W*$")
            .is_match(line.as_bytes())
}

fn is_finished(message: &str) -> bool {
    let last = message.lines().last().unwrap_or_default();
    message.ends_with('\n')
        || last.split_whitespace().count() <= 4
        || !last.trim_end().ends_with(|c: char| c.is_alphanumeric() || ",;:-".contains(c))
}

/// Whether the text says anywhere that nothing was found, or gives a verdict. That makes it a
/// review, not a clean one. Rejections count, or a folder would keep only its passing reviews.
pub(super) fn gives_a_verdict(text: &[u8]) -> bool {
    let loose_denial = pattern!(
        r"(?i)(?:\b(?:no|zero|nothing|not|cannot|without)|n(?:'|\xe2\x80\x99)t)\b[^.;\n]*?",
        r"\b(?:issues?|bugs?|regressions?|findings?|defects?|problems?|concerns?|blockers?)\b|",
        r"\b(?:lgtm|looks? good|patch is correct)\b",
    );
    let has_verdict = || {
        matches!(
            judge(&String::from_utf8_lossy(text)),
            Wording::Clean | Wording::Qualified | Wording::Rejection
        )
    };
    !is_data(text) && (loose_denial.is_match(text) || has_verdict())
}
