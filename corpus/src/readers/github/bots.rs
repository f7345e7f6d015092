//! The table of review bots: their logins, and the markers in what they post.

use retrial_harness::finding::SeverityWord::{self, High, Medium, Nit, Unrated};

/// Regular expressions over bytes, with ASCII classes. `^` and `$` are the ends of a line.
pub(super) type Patterns = &'static [&'static str];

/// One bot. Its patterns are tried on every reviewer's posts, because a bot that runs in a
/// workflow has the workflow's login.
pub(super) struct Bot {
    /// As [`account`] gives them. The first is its name.
    pub(super) logins: &'static [&'static str],
    /// Shows that a post under a person's login is this bot's.
    pub(super) signature: Patterns,
    /// Captures a finding's grade.
    pub(super) grade: Patterns,
    /// Grades that open a finding. They hold for this bot alone, since bots disagree on them.
    pub(super) symbols: &'static [(&'static str, SeverityWord)],
    /// Whether an issue comment of its own may be a review in free prose, with no marker.
    pub(super) reviews_in_prose: bool,
    /// Shows that an issue comment is a review.
    pub(super) review_comment: Patterns,
    /// Shows that an issue comment is rewritten after each review.
    pub(super) rewritten: Patterns,
    /// Captures the reviewed commit.
    pub(super) commit: Patterns,
    /// Captures how many inline comments the review has.
    pub(super) inline_count: Patterns,
    /// Captures how many findings the review has anywhere. Without a number, there is at least one.
    pub(super) total_count: Patterns,
    /// Heads a list of findings, and captures their number.
    pub(super) section: Patterns,
    /// The same, for a list that may be a part of another.
    pub(super) subsection: Patterns,
    /// The same, for a list of findings that `inline_count` includes.
    pub(super) unposted_section: Patterns,
    /// Heads a list of things that only look like findings.
    pub(super) other_section: Patterns,
    /// Says that there are findings which are not on GitHub.
    pub(super) withheld: Patterns,
    /// Says that nothing was found, whatever the prose beside it says of the change.
    pub(super) clean: Patterns,
    /// Keeps a review without findings from being clean.
    pub(super) reservation: Patterns,
    /// Says that a review ended, and nothing of its result.
    pub(super) finished: Patterns,
    /// Says that no review took place.
    pub(super) notice: Patterns,
}

const NO_MARKERS: Bot = Bot {
    logins: &[],
    signature: &[],
    grade: &[],
    symbols: &[],
    reviews_in_prose: false,
    review_comment: &[],
    rewritten: &[],
    commit: &[],
    inline_count: &[],
    total_count: &[],
    section: &[],
    subsection: &[],
    unposted_section: &[],
    other_section: &[],
    withheld: &[],
    clean: &[],
    reservation: &[],
    finished: &[],
    notice: &[],
};

pub(super) static BOTS: &[Bot] = &[
    Bot {
        logins: &["chatgpt-codex-connector"],
        signature: &[r"<sub>!\[P\d Badge\]"],
        grade: &[r"(?i)!\[(p\d) badge\]"],
        review_comment: &[r"(?i)\A\W*codex review\b"],
        rewritten: &["<!-- codex-pull-request-review-summary"],
        commit: &[
            r"Reviewed commit\W+([0-9a-f]{7,40})\b",
            r"\*\*Completed\*\*.*`([0-9a-f]{7,40})`",
        ],
        total_count: &["(?i)here are some automated review suggestions"],
        finished: &[r"^\|.*\*\*Completed\*\*"],
        notice: &["reached your (?:Codex )?usage limits"],
        ..NO_MARKERS
    },
    Bot {
        logins: &["coderabbitai"],
        signature: &["auto-generated (?:comment|reply) by CodeRabbit"],
        grade: &[r"(?i)_(?:[\x80-\xff]+|\?+) ?(critical|major|minor|trivial)_"],
        symbols: &[("🧹 Nitpick", Nit)],
        review_comment: &["No actionable comments were generated"],
        rewritten: &[r"auto-generated comment: summarize by coderabbit\.ai"],
        commit: &[r"\bbetween `?[0-9a-f]{7,40}`? and `?([0-9a-f]{7,40})\b"],
        inline_count: &[r"(?i)actionable comments posted: (\d+)"],
        section: &[
            r"(?i)(?:outside diff range(?: and nitpick)?|duplicate|nitpick|critical|major|minor) comments \((\d+)\)",
            "Recent nitpick comments",
        ],
        unposted_section: &[r"(?i)comments failed to post \((\d+)\)"],
        other_section: &[r"Additional comments(?: not posted)? \(\d+\)"],
        clean: &[r"(?i)actionable comments posted: 0\b", "No actionable comments were generated"],
        notice: &[
            r"auto-generated comment: (?:skip review|rate limited|review paused|review in progress|failure) by coderabbit",
            r"(?i)^[> ]*#+ (?:reviews? (?:skipped|paused|failed|limit reached)|rate limit exceeded)",
            "^Review rate limited",
        ],
        ..NO_MARKERS
    },
    Bot {
        logins: &["copilot"],
        grade: &[r#"(?i)(?:alt="|!\[)(critical|high|medium|low) severity["\]]"#],
        inline_count: &[r"(?i)generated (\d+) (?:\w+ )?comment", r"Comments generated:\W*(\d+)"],
        total_count: &[r"\b(\d+) open findings?\b", r"\*\*Findings:\*\* *(\d+)"],
        section: &[
            r"(?i)(?:suppressed comments|comments suppressed[\w ]*) \((\d+)\)",
            r"(?:<strong>|<summary>|# |\*\*)Open \((\d+)\)",
        ],
        subsection: &[r"(?i)previously missed[\w ]*\((\d+)\)"],
        other_section: &[r"Resolved since last review \(\d+\)"],
        clean: &[
            "(?i)generated no (?:new )?comments",
            r"Comments generated:\W*0\b",
            r"\*\*Findings:\*\* *None\b",
            r"\b0 open findings\b",
        ],
        reservation: &[
            r"(?i)^#+ \W*(?:needs a closer look|changes recommended|not ready to approve)",
            r"(?i)(?:<summary>|^#+ ).*(?:suppressed|low.confidence|previously missed)",
            r"^\*\*[^*\s]+:\d+\*\*\s*$",
        ],
        notice: &[
            r"(?i)reviewed 0 (?:out )?of \d",
            r"Files reviewed:\W*0/",
            "Copilot encountered an error",
        ],
        ..NO_MARKERS
    },
    Bot {
        logins: &["cursor"],
        signature: &["<!-- BUGBOT_"],
        grade: &[r"(?i)\*\*(critical|high|medium|low) severity\*\*"],
        commit: &[r"Bugbot\S* for commit ([0-9a-f]{7,40})\b"],
        reservation: &[r"\b[1-9]\d* (?:\w+ ){0,2}issues? from (?:a )?previous review"],
        ..NO_MARKERS
    },
    Bot {
        logins: &["gemini-code-assist"],
        signature: &[r"gstatic\.com/codereviewagent/"],
        grade: &[r"(?i)!\[(?:security-)?(critical|high|medium|low)(?: priority)?\]\("],
        ..NO_MARKERS
    },
    Bot {
        logins: &["greptile-apps", "greptile", "greptileai"],
        signature: &["greptile-static-assets", "<!-- greptile_"],
        grade: &[r#"(?i)alt="(p[0-3])""#],
        reviews_in_prose: true,
        review_comment: &["<!-- greptile_summary", "Greptile (?:Summary|Overview)"],
        rewritten: &["<!-- greptile_summary", "Greptile (?:Summary|Overview)"],
        commit: &[r"Last reviewed commit:(?:.*/commit/|\W*)([0-9a-f]{7,40})\b"],
        inline_count: &[r"(?i)reviewed, (\d+) comment"],
        section: &[r"(?:Additional Comments|Comments Outside Diff) \((\d+)\)"],
        clean: &[r"files? reviewed, no comments"],
        reservation: &[r"(?i)confidence score: [0-3]/5"],
        ..NO_MARKERS
    },
    Bot {
        logins: &["claude"],
        signature: &[r"Generated with \[?Claude Code", r"<summary>Extended reasoning"],
        symbols: &[("🔴", High), ("🟡", Nit), ("🟣", Unrated)],
        reviews_in_prose: true,
        review_comment: &[r"\A\W*Claude finished (?s:.*)\b[Rr]eview"],
        rewritten: &[r"\A\W*Claude finished "],
        clean: &[
            r"^No issues found\. Checked for bugs and CLAUDE\.md compliance\.\s*(?:\z|(?u:🤖))",
        ],
        notice: &[r"\A\W*Claude (?:encountered an error|Code is working)"],
        ..NO_MARKERS
    },
    Bot {
        logins: &["devin-ai-integration"],
        signature: &["<!-- devin-review-"],
        symbols: &[("🔴", High), ("🟡", Medium)],
        withheld: &[r"\b[1-9]\d* additional (?:finding|flag)"],
        clean: &["Devin Review: No Issues Found"],
        ..NO_MARKERS
    },
    Bot {
        logins: &["kody", "kody-ai"],
        signature: &[r"!\[kody code-review\]", "<!-- kody-codereview"],
        grade: &[r"(?i)severity_level-(critical|high|medium|low)\b"],
        notice: &["(?i)^#+ code review (?:started|skipped)"],
        ..NO_MARKERS
    },
    Bot { logins: &["retrial"], ..NO_MARKERS },
    Bot { logins: &["github-code-quality"], ..NO_MARKERS },
    // Markers that no one bot owns. A post with such a signature keeps the login that it has.
    Bot {
        signature: &[
            r"(?i)!\[(?:p[0-3]|critical|high|medium|low)\b[\w ]*\]\(",
            r#"(?i)alt="(?:p[0-3]|\w+ severity)""#,
            r"(?i)\*\*(?:critical|high|medium|low) severity\*\*",
            r"(?i)_[\x80-\xff]+ ?(?:critical|major|minor|trivial)_",
            r"(?i)shields\.io/badge/(?:severity|priority)",
            r"\A[*# ]*(?:P[0-3]:|(?u:[🔴🟠🟡]))",
            r"^[-*#\d. ]*\[P[0-3]\]",
            r"(?i)^[\W_]*(?:posted|generated) by (?:\w+ ){0,2}(?:ai|bot)\b",
            r"(?i)^\W*severity\W+(?:critical|high|medium|low)\b",
            r"^\W*(?u:🤖)",
            r"(?i)<!--[^>\n]*\b(?:auto-generated|ai[- _]review|bot\b)",
        ],
        grade: &[
            r"(?i)!\[(p[0-3])\]\(",
            r"^[-*#\d. ]*\[(P[0-3])\]",
            r"^\**(P[0-3]):",
            r"(?i)^(?:<sub>)?[*_]*severity[*_: ]+(critical|high|medium|low)\b",
            r"(?i)badge/(?:severity|priority)-(p[0-3]|critical|high|medium|low)\b",
        ],
        review_comment: &[
            r"(?i)^(?:#+ |\*\*|<h\d>)[^\w\n]*(?:[\w-]+ ){0,2}(?:code|pr|pull request|ai|security) review(?:er)?\b",
            r"(?i)^(?:#+ |\*\*|<h\d>)[^\w\n]*review(?:\W*$|:| (?:of|summary|results|findings)\b)",
            r"(?i)\A.*(?:did(?:n.{1,3}t| not) find any (?:major )?issues|found no (?:new )?(?:bugs|issues))",
            r"(?i)\A.*(?:generated no (?:new )?comments|actionable comments posted: 0\b)",
            r"(?i)^#+ [^\w\n]*(?:[\w-]+ ){0,2}(?:review|findings|code suggestions)\W*$",
            r"(?i)\A\W*no (?:bugs|issues) found\b",
            r"(?i)\A.*\bI(?:.{1,3}ve| have)? (?:reviewed|found [1-9]\d* (?:\w+ )?(?:issue|bug))",
            r"(?i)^\W*(?:I )?found [1-9]\d* (?:\w+ )?(?:issue|bug)s?\W*$",
        ],
        total_count: &[
            r"(?i)\b(?:found|generated) (\d+) (?:\w+ ){0,2}(?:comment|issue|bug)",
            r"(?i)\b(\d+) (?:\w+ )?(?:issue|bug)s? found",
            r"(?i)\bI(?:.{1,3}ve| have)? (?:left|added|made|provided|included) (?:an?|one|two|three|some|several|[1-9]) (?:\w+ ){0,3}(?:comment|suggestion)",
        ],
        reservation: &[
            r"(?i)(?:<summary>|^#+ |^\*\*).*\b(?:comment|finding|issue|suggestion|nit|bug)s?\b[\w ]*\([1-9]",
        ],
        ..NO_MARKERS
    },
];

/// A login as it is compared. Copilot comments under one login and reviews under another.
pub(super) fn account(login: &str) -> String {
    let login = login.trim().to_lowercase();
    login.trim_end_matches("[bot]").trim_end_matches("-pull-request-reviewer").to_owned()
}

/// The bot with this account. It reviews code even where it left no finding, as a bot that only
/// approves does not.
pub(super) fn known(account: &str) -> Option<&'static Bot> {
    BOTS.iter().find(|bot| bot.logins.contains(&account))
}
