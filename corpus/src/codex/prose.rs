//! A message without a list of findings. It is clean unless something in it says otherwise.

use super::{
    FAILED, Reading, lines,
    wording::{Objection, objection},
};
use crate::pattern::pattern;

pub(super) fn read(message: &str) -> Reading {
    let text = message.trim().as_bytes();
    if text.is_empty() {
        return Reading::Unreadable("it is empty");
    } else if is_data(text) {
        return Reading::Unreadable("it is JSON, but not a review");
    }
    match objection(message) {
        Some(Objection::Failure) => Reading::Unreadable(FAILED),
        Some(Objection::Rejection) => Reading::Rejected,
        Some(Objection::Defect) => Reading::Unreadable("it seems to report a fault in prose"),
        None if message.lines().any(points_at_a_fault) => {
            Reading::Unreadable("it seems to list findings in an unknown form")
        }
        None if !is_finished(message) => Reading::Unreadable("it stops within a sentence"),
        None if denies_faults(text) || is_english(text) => Reading::InferredClean,
        None => Reading::Unreadable("it neither lists findings nor says that there are none"),
    }
}

/// Elsewhere an objection would go unnoticed.
fn is_english(text: &[u8]) -> bool {
    let word = pattern!(
        r"(?i)\b(?:the|this|these|is|are|were|been|that|and|to|of|with|for|only|all|changes?|tests?|looks)\b"
    );
    word.is_match(text) && text.iter().filter(|byte| !byte.is_ascii()).count() < text.len() / 4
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

/// Whether the text says outright that nothing was found.
pub(super) fn denies_faults(text: &[u8]) -> bool {
    denial().is_match(text) && !is_data(text)
}

fn denial() -> &'static regex::bytes::Regex {
    pattern!(
        r"(?i)\b(?:no|zero|nothing|(?:not|\w+n(?:'|\xe2\x80\x99)t|cannot) (?:\w+ ){0,2}",
        r"(?:find|found|identif\w+|see|spot\w*|detect\w*|notice\w*|observe\w*|reveal|uncover|surface|introduce|show)|without)\b",
        r"[^.;\n]*?\b(?:issues?|bugs?|regressions?|findings?|defects?|problems?|concerns?|blockers?|actionable|anything|to flag|to report)\b|",
        r"\bfindings\W{1,8}none\b|\blgtm\b|\blooks? good\b|patch is correct|",
        r"(?m:^)\W*(?:(?:final |overall )?verdict\W+)?approved?\b|",
        r"(?:^|verdict)\W*(?:pass(?:ed)?|go|clean|ship it|ready to (?:merge|ship))\W*(?m:$)|",
        r"\b(?:nenhum|ning\S+n|aucun|keine)\w* [^.\n]*(?:probl|fehler|regress|defe)|",
        r"(?u-i:(?:問題|不具合|指摘)[^。\n]*(?:ありません|見つかりません|見当たりません|なし)|未发现|没有发现)",
    )
}
