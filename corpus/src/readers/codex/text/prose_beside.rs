//! Whether the text around a list of findings says more than the list accounts for.

use retrial_harness::{
    finding::{Grade, Priority, SeverityWord},
    summary::reports_failure,
};

use super::{UNCOUNTED, list::FindingList};
use crate::{
    model::Finding,
    pattern::pattern,
    readers::codex::{
        PARTIAL,
        lines::{says_none, tag},
        wording,
    },
};

/// Why the list may not be all that the review found.
pub(super) fn doubt(list: &FindingList, summary: &str) -> Option<&'static str> {
    let grades = || list.findings.iter().map(Finding::grade_or_unrated);
    // A review with a serious finding blocks whatever else it says.
    if grades().any(Grade::is_serious) {
        return None;
    }
    let prose = || list.prose.iter().copied();
    let is_in_words = grades().any(|grade| matches!(grade, Grade::Word(_)));
    let has_unknown_grade = is_in_words && prose().any(has_unknown_label);
    if has_unknown_grade || prose().chain(summary.lines()).any(tells_of_a_serious_finding) {
        Some(UNCOUNTED)
    } else if reports_failure(summary) || prose().any(reports_failure) {
        Some(PARTIAL)
    } else if !grades().any(explains_a_rejection) && prose().any(wording::rejects) {
        Some("it rejects the patch for more than it lists")
    } else {
        None
    }
}

fn tells_of_a_serious_finding(line: &str) -> bool {
    tag(line).is_some_and(|tag| tag.grade.is_serious())
        || has_serious_label(line) && !line.split(':').any(says_none)
        || wording::mentions_grave_finding(line)
}

/// Beside `Low:`, a label such as `Severe:` may be a grade. Only those of known parts are not.
fn has_unknown_label(line: &str) -> bool {
    let label = pattern!(
        r"^[-*#\d.)\s]*(?:[A-Za-z]+\**\s*(?::|- |\xe2\x80\x94).*\w|\[[A-Za-z]{2,}\]\**\s|[A-Z]{3,}\W*$)"
    );
    let known = pattern!(
        r"(?i)^[\W\d]*(?:file|path|lines?|location|severity|priority|evidence|impact|why|fix|suggestion|",
        r"recommendation|details?|verdict|status|result|summary|findings|tests?|scope|branch|base|commit|",
        r"date|reviewer|model|pass|lgtm)\b",
    );
    label.is_match(line.as_bytes())
        && !known.is_match(line.as_bytes())
        && !line.split(':').any(says_none)
}

/// `Must fix:`, `## Blockers`, `Severity: high`.
fn has_serious_label(line: &str) -> bool {
    pattern!(
        r"(?i)^[\W\d]*(?:blocking|blockers?|must[- ]fix|required|bugs?|important)(?: \w+)?(?:\W*$|\**:)|",
        r"^\W*(?:(?:severity|priority)\W+(?:blocker|critical|high|major)\b|(?:critical|high|major)\W*$)",
    )
    .is_match(line.as_bytes())
}

/// Codex calls a patch incorrect for a P2, but nobody does for a typo.
fn explains_a_rejection(grade: Grade) -> bool {
    matches!(
        grade,
        Grade::Priority(Priority::P0 | Priority::P1 | Priority::P2)
            | Grade::Word(SeverityWord::Medium)
    )
}
