//! How review bots mark severity, and how they say that they found nothing.

use retrial_harness::convergence::SeverityWord;

use crate::{
    grades::Grade,
    pattern::{group, pattern},
};

/// A bot states a comment's severity within this many bytes. Later ones are quotations.
const OPENING: usize = 600;

/// What a post says about its review as a whole.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Summary {
    /// Nothing: it is not the summary of a review.
    Silent,
    Clean,
    /// That there are findings.
    Findings,
    Failed,
    /// It describes the change, and says neither.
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
    let sections = pattern!(r"(?:Outside diff range|Duplicate) comments \((?<count>\d{1,3})\)");
    let counts = sections
        .captures_iter(body.as_bytes())
        .filter_map(|found| group(&found, "count")?.parse::<usize>().ok());
    grades.resize(grades.len().max(counts.sum()), Grade::UNRATED);
    grades
}

fn says_clean(text: &[u8]) -> bool {
    pattern!(
        r"(?i)did(?:n.{1,3}t| not) find any (?:major )?issues|found no (?:new )?(?:bugs|issues)|",
        r"generated no (?:new )?comments|actionable comments posted: 0\b",
    )
    .is_match(text)
}

pub(super) fn of_review(body: &str, state: &str) -> Summary {
    let failure = pattern!(
        r"(?i)encountered an error|(?:unable|n.{1,3}t able|not able|failed) to (?:review|generate|complete)|",
        r"(?:could not|couldn.{1,3}t) (?:review|run|complete)|review (?:failed|skipped)|",
        r"usage limits?|(?:limit|quota) (?:exceeded|reached)|reached (?:your|the|their) [\w ]*(?:limit|quota)",
    );
    let findings = pattern!(
        r"(?i)actionable comments posted: [1-9]|(?:generated|found|reviewed,) [1-9]\d* (?:\w+ )?(?:comment|issue|bug)|",
        r"here are some automated review suggestions",
    );
    match body.as_bytes() {
        text if state == "CHANGES_REQUESTED" || findings.is_match(text) => Summary::Findings,
        text if says_clean(text) => Summary::Clean,
        _ if failure.is_match(opening(body)) => Summary::Failed,
        _ if state == "APPROVED" => Summary::Clean,
        // A reply to a comment is wrapped in a review without a body.
        _ if body.trim().is_empty() => Summary::Silent,
        _ => Summary::Neutral,
    }
}

/// Most issue comments are chat, or are edited after every push, so only Codex's reviews count.
pub(super) fn of_issue_comment(body: &str) -> (Vec<Grade>, Summary) {
    let is_review = pattern!(r"(?i)^\W*codex review\b").is_match(body.as_bytes());
    let grades = if is_review { grades_in_summary(body) } else { Vec::new() };
    let first_line = body.trim_start().lines().next().unwrap_or_default();
    let is_clean = grades.is_empty() && says_clean(first_line.as_bytes());
    (grades, if is_clean { Summary::Clean } else { Summary::Silent })
}

/// The commit that a summary names, which may be abbreviated.
pub(super) fn reviewed_commit(body: &str) -> Option<String> {
    let commit = pattern!(r"(?:Reviewed commit\W+|/blob/)(?<commit>[0-9a-f]{7,40})\b");
    group(&commit.captures(body.as_bytes())?, "commit").map(str::to_owned)
}
