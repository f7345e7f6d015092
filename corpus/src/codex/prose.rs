//! A message without a list of findings. It is clean only if it reads as clean.

use super::{Reading, text};
use crate::pattern::pattern;

pub(super) fn read(message: &str) -> Reading {
    let text = message.trim().as_bytes();
    if text.is_empty() {
        Reading::Unreadable("it is empty")
    } else if is_data(text) {
        Reading::Unreadable("it is JSON, but not a review")
    } else if is_failure(text) {
        Reading::Unreadable("it reports an error, not a review")
    } else if has_marker(text) {
        Reading::Unreadable(text::STRAY_MARKER)
    } else if is_rejection(text) {
        Reading::Rejected
    } else if message.lines().any(points_at_a_fault) {
        Reading::Unreadable("it seems to list findings in an unknown form")
    } else if !is_finished(message) {
        Reading::Unreadable("it stops within a sentence")
    } else if reports_no_fault(text) {
        Reading::InferredClean
    } else {
        Reading::Unreadable("it neither lists findings nor says that there are none")
    }
}

fn is_data(text: &[u8]) -> bool {
    pattern!(r#"(?m)^[\[\s]*\{\s*""#).is_match(text)
}

fn is_failure(text: &[u8]) -> bool {
    pattern!(
        r"(?im)^[^\w\n]*(?:(?:stream |api )?error\b\s*[:(\[\d]|fatal:|traceback |usage:|killed$|terminated$)|",
        r"hit your usage limit|(?:limit|quota) (?:exceeded|reached)|too many requests|",
        r"stream disconnected|command not found|unexpected status \d|",
        r"review(?:er)? (?:was |is )?(?:interrupted|aborted|cancell?ed|failed|timed out|incomplete|skipped)|",
        r"review (?:could not|couldn.{1,3}t|cannot|was not|did not) (?:be )?(?:complete|perform|run|finish)|",
        r"(?:unable to|not able to|n.{1,3}t able to|could not|couldn.{1,3}t|cannot|can.{1,3}t|failed to) ",
        r"(?:review|inspect|(?:access|read|see|obtain|get|complete|perform) (?:the|this|any|a) ",
        r"(?:\w+ )?(?:diff|patch|changes|repo|files|code|review|workspace))|",
        r"(?:nothing|no (?:\w+ ){0,3}(?:changes|diff)) to review|diff is empty|empty diff",
    )
    .is_match(text)
}

fn has_marker(text: &[u8]) -> bool {
    let denied = pattern!(
        r"(?i)\b(?:no|any|zero|0)(?: new| remaining| open)?(?:(?:[ ,/-]|or|and)+\[?p\d\]?)+|",
        r"\bp\d\W{1,6}(?:none|0)\b",
    );
    pattern!(r"\bP[0-4]\b|\[[Pp][\d?]*(?:\]|$)").is_match(&denied.replace_all(text, b""))
}

fn is_rejection(text: &[u8]) -> bool {
    pattern!(
        r"(?im)patch is (?:incorrect|not correct)|",
        r"^\W*(?:(?:final |overall )?verdict\W+)?",
        r"(?:reject(?:ed)?|needs[- _](?:attention|changes|work)|request[- _]changes|changes[- _]requested|no-go)\b",
    )
    .is_match(text)
}

fn points_at_a_fault(line: &str) -> bool {
    text::is_item(line) && text::has_location(line)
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
        r"[^.;\n]*?\b(?:issues?|bugs?|regressions?|findings?|defects?|problems?|concerns?|blockers?|actionable|to flag|to report)\b|",
        r"\bfindings\W{1,8}none\b|\blgtm\b|\blooks? good\b|patch is correct|",
        r"(?m:^)\W*(?:(?:final |overall )?verdict\W+)?approved?\b|",
        r"\b(?:nenhum|ning\S+n|aucun|keine)\w* [^.\n]*(?:probl|fehler|regress|defe)|",
        r"(?u-i:(?:問題|不具合|指摘)[^。\n]*(?:ありません|見つかりません|見当たりません|なし)|未发现|没有发现)",
    )
}

fn reports_no_fault(text: &[u8]) -> bool {
    let reservation = pattern!(
        r"(?i)\b(?:except|other than|apart from|aside from|no other|(?:must|should|needs? to) be (?:fixed|addressed)|",
        r"found (?:a|an|one|two|three|several|[1-9]\d*) (?:\w+ )?(?:bug|issue|problem|regression|defect))",
    );
    let contrast = pattern!(r"(?i)\b(?:but|however|although|though|yet)\b(?:[^.\n]|\.\w)*");
    let fault = pattern!(
        r"(?i)\b(?:bugs?|broken?|breaks?|crash\w*|leak\w*|bypass\w*|race|incorrect\w*|wrong\w*|unsafe|",
        r"corrupt\w*|regress\w*|vulnerab\w*|inconsistent|los[est]\w*|fails?|gaps?|omits?|miss\w*|defects?)\b",
    );
    let praise = pattern!(
        r"(?i)\b(?:(?:is|are|looks?|appears?|seems?|remains?)(?: to be)?(?: \w+ly)? ",
        r"(?:correct|consistent|sound|safe|fine|coherent|valid|reasonable|clean)|correctly|consistently|",
        r"(?:tests?|checks?|suites?) (?:all )?pass\w*|(?:documentation|docs|comment|test)[- ]only|",
        r"only (?:updates?|adds?|changes?|touches) (?:\w+ )?(?:documentation|docs|comments|tests)|",
        r"(?:not|without) (?:appear to )?(?:break|affect|chang|alter)\w*)",
    );
    let rest = denial().replace_all(text, b"");
    let is_qualified = reservation.is_match(text)
        || contrast.find_iter(&rest).any(|clause| fault.is_match(clause.as_bytes()));
    let is_praise = || {
        let doubt = pattern!(r"(?i)\b(?:but|however|can|could|may|cannot|not|still|leaves?)\b");
        let rest = praise.replace_all(text, b"");
        rest.len() < text.len() && !fault.is_match(&rest) && !doubt.is_match(&rest)
    };
    !is_qualified && (denies_faults(text) || is_praise())
}
