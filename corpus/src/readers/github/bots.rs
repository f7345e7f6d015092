//! How review bots mark severity, and how they say that they found nothing.

use retrial_harness::finding::{Grade, SeverityWord};

use crate::{
    pattern::{group, pattern},
    readers::codex::wording::{Wording, judge},
};

/// A bot states a comment's severity within this many bytes. Later ones are quotations.
const OPENING: usize = 600;

/// What a post says about its review as a whole.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SummarySays {
    /// Nothing: it is not the summary of a review.
    Silent,
    Clean,
    /// That there are findings.
    Findings,
    Failed,
    /// It does not say that the whole change is clean, nor that there are findings.
    Neutral,
}

/// A login as it is compared. Copilot comments under one login and reviews under another.
pub(super) fn account(login: &str) -> String {
    let login = login.trim().to_lowercase();
    login.trim_end_matches("[bot]").trim_end_matches("-pull-request-reviewer").to_owned()
}

/// Whether this bot reviews code even where it left no finding, as a bot that only approves does not.
pub(super) fn is_reviewer(account: &str) -> bool {
    let known =
        ["chatgpt-codex-connector", "coderabbitai", "copilot", "cursor", "gemini-code-assist"];
    known.contains(&account)
}

fn markers(text: &[u8]) -> impl Iterator<Item = Grade> {
    let marker = pattern!(
        r"(?i)!\[(?<codex>p\d) badge\]|",
        r"!\[(?:security-)?(?<gemini>critical|high|medium|low)(?: priority)?\]\(|",
        r"\*\*(?<bugbot>critical|high|medium|low) severity\*\*|",
        r"_(?:[\x80-\xff]+|\?+) ?(?<coderabbit>critical|major|minor|trivial)_",
    );
    marker.captures_iter(text).filter_map(|found| {
        ["codex", "gemini", "bugbot", "coderabbit"]
            .iter()
            .find_map(|bot| Grade::parse(group(&found, bot)?))
    })
}

fn opening(body: &str) -> &[u8] {
    &body.as_bytes()[..body.len().min(OPENING)]
}

/// The grade of an inline comment.
pub(super) fn grade(body: &str) -> Grade {
    let is_nit = || pattern!(r"^_[\x80-\xff]+ Nitpick\b").is_match(body.as_bytes());
    let nit = || is_nit().then_some(Grade::Word(SeverityWord::Nit));
    markers(opening(body)).next().or_else(nit).unwrap_or(Grade::UNRATED)
}

/// The findings that a bot lists in its summary because it cannot attach them to a changed line.
pub(super) fn grades_in_summary(body: &str) -> Vec<Grade> {
    let mut grades: Vec<_> = markers(body.as_bytes()).collect();
    let sections = pattern!(
        r"(?i)(?:(?:outside diff range|duplicate|(?<grade>critical|major|minor)) comments|",
        r"comments failed to post) \((?<count>\d{1,3})\)",
    );
    let mut total = pattern!(r"(?m)(?:<h\d>|^#+ )Bug: ").find_iter(body.as_bytes()).count();
    for section in sections.captures_iter(body.as_bytes()) {
        let count = group(&section, "count").and_then(|count| count.parse().ok()).unwrap_or(0);
        total += count;
        if let Some(grade) = group(&section, "grade").and_then(Grade::parse) {
            let marked = grades.iter().filter(|other| **other == grade).count();
            grades.extend(std::iter::repeat_n(grade, count.saturating_sub(marked)));
        }
    }
    grades.resize(grades.len().max(total), Grade::UNRATED);
    grades
}

fn says_clean(text: &[u8]) -> bool {
    pattern!(
        r"(?i)did(?:n.{1,3}t| not) find any (?:major )?issues|found no (?:new )?(?:bugs|issues)|",
        r"generated no (?:new )?comments|actionable comments posted: 0\b",
    )
    .is_match(text)
}

/// What the bot itself says, without its folded help text and its markup.
fn wording_of(body: &str) -> Wording {
    let markup = pattern!(r"(?s)<details>.*</details>|<!--.*?-->|<[^<>\n]*>");
    judge(&String::from_utf8_lossy(&markup.replace_all(body.as_bytes(), b"\n\n")))
}

pub(super) fn of_review(body: &str, state: &str) -> SummarySays {
    let findings = pattern!(
        r"(?i)actionable comments posted: [1-9]|(?:generated|found|reviewed,) [1-9]\d* (?:\w+ )?(?:comment|issue|bug)|",
        r"here are some automated review suggestions|comments failed to post|",
        r"(?:suppressed|previously missed)[\w ]*\([1-9]|",
        r"\bI(?:.{1,3}ve| have)? (?:left|added|made|provided|included) (?:an?|one|two|three|some|several|[1-9]) ",
        r"(?:\w+ ){0,3}(?:comment|suggestion)",
    );
    // The prose beside such a count describes the change, faults that it fixes included.
    let none = pattern!(r"(?i)generated no (?:new )?comments|actionable comments posted: 0\b");
    let text = body.as_bytes();
    if state == "CHANGES_REQUESTED" || findings.is_match(text) {
        return SummarySays::Findings;
    } else if pattern!(r"(?i)reviewed 0 (?:out )?of \d").is_match(text) {
        return SummarySays::Failed;
    }
    match wording_of(body) {
        Wording::Failure => SummarySays::Failed,
        Wording::Clean => SummarySays::Clean,
        _ if none.is_match(text) || state == "APPROVED" => SummarySays::Clean,
        Wording::Rejection => SummarySays::Findings,
        // A reply to a comment is wrapped in a review without a body.
        _ if body.trim().is_empty() => SummarySays::Silent,
        _ => SummarySays::Neutral,
    }
}

/// Most issue comments are chat, or are edited after every push, so only Codex's reviews count.
pub(super) fn of_issue_comment(body: &str) -> (Vec<Grade>, SummarySays) {
    let is_review = pattern!(r"(?i)^\W*codex review\b").is_match(body.as_bytes());
    let grades = if is_review { grades_in_summary(body) } else { Vec::new() };
    let first_line = body.trim_start().lines().next().unwrap_or_default();
    if !grades.is_empty() || !says_clean(first_line.as_bytes()) {
        return (grades, SummarySays::Silent);
    }
    let summary = match wording_of(body) {
        Wording::Clean => SummarySays::Clean,
        Wording::Failure => SummarySays::Failed,
        Wording::Qualified | Wording::Rejection | Wording::NoVerdict => SummarySays::Neutral,
    };
    (grades, summary)
}

/// The commit that a summary names, which may be abbreviated.
pub(super) fn reviewed_commit(body: &str) -> Option<String> {
    let commit = pattern!(r"(?:Reviewed commit\W+|/blob/)(?<commit>[0-9a-f]{7,40})\b");
    group(&commit.captures(body.as_bytes())?, "commit").map(str::to_owned)
}
