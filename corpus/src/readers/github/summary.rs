//! What a review's body or an issue comment says about the review as a whole.

use super::{
    bots,
    listing::{self, Listing},
    markers::{
        self, CLEAN, COMMIT, FINISHED, GRADE, INLINE_COUNT, NOTICE, RESERVATION, REVIEW_COMMENT,
        REWRITTEN, TOTAL_COUNT, WITHHELD,
    },
    markup,
    post::{Post, PostKind},
};
use crate::{
    pattern::{group, pattern},
    readers::codex::wording::{Wording, judge},
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Clean,
    /// It lists findings, or says that there are some.
    Findings,
    /// No review took place.
    Failed,
    /// A review ended. Its result is elsewhere, if anywhere.
    Finished,
    /// The body is empty, so all that it said is in inline comments or replies.
    Empty,
    /// It has words that may tell of a fault.
    Unclear,
}

pub(super) struct Summary {
    pub(super) verdict: Verdict,
    pub(super) listing: Listing,
    /// How many inline comments it says that the review has.
    pub(super) inline_count: usize,
    /// How many findings it says that the review has, inline or listed.
    pub(super) total_count: usize,
    pub(super) withholds_findings: bool,
    /// Whether the bot rewrites it after each review, so that it is of the time of its last edit.
    pub(super) is_rewritten: bool,
}

impl Summary {
    /// `None` if the post is not about a review, as most issue comments are not.
    pub(super) fn of(post: &Post) -> Option<Self> {
        match post.kind {
            PostKind::Review if post.state != "PENDING" => Some(Self::of_review(post)),
            PostKind::IssueComment => Self::of_issue_comment(post),
            _ => None,
        }
    }

    fn saying(verdict: Verdict) -> Self {
        Self {
            verdict,
            listing: Listing::default(),
            inline_count: 0,
            total_count: 0,
            withholds_findings: false,
            is_rewritten: false,
        }
    }

    fn of_review(post: &Post) -> Self {
        let body = post.body.as_str();
        let listing = listing::read(body, &post.author.account);
        let requests_changes = usize::from(post.state == "CHANGES_REQUESTED");
        let inline_count = INLINE_COUNT.count(body).unwrap_or(0);
        // Beside a bot's own count, another number is likely to be a quotation.
        let total_count = if inline_count > 0 { None } else { TOTAL_COUNT.count(body) };
        let mut summary = Self {
            inline_count: inline_count.saturating_sub(listing.unposted),
            total_count: total_count.unwrap_or(0).max(requests_changes),
            withholds_findings: WITHHELD.is_in(body),
            listing,
            ..Self::saying(Verdict::Findings)
        };
        if !summary.tells_of_findings() {
            summary.verdict = verdict(post);
            summary.total_count = usize::from(summary.verdict == Verdict::Findings);
        }
        summary
    }

    fn of_issue_comment(post: &Post) -> Option<Self> {
        let body = post.body.as_str();
        let is_rewritten = REWRITTEN.is_in(body);
        // A notice may still carry the result of the review before it.
        if NOTICE.is_in(body) && (is_rewritten || !GRADE.is_in(body)) {
            return Some(Self::saying(Verdict::Failed));
        }
        let about_review = recent_review(body);
        let searched = if is_rewritten { about_review } else { markers::opening(body) };
        let has_grades = || bots::known(&post.author.account).is_some() && GRADE.is_in(body);
        let summary = if is_rewritten && FINISHED.is_in(body) {
            Self::saying(Verdict::Finished)
        } else if REVIEW_COMMENT.is_in(searched) || !is_rewritten && has_grades() {
            Self::of_review(post)
        } else {
            return None;
        };
        // Words of failure that are no bot's notice may be part of a finding.
        let is_unsure = summary.verdict == Verdict::Failed;
        let verdict = if is_unsure { Verdict::Unclear } else { summary.verdict };
        Some(Self { verdict, is_rewritten, ..summary })
    }

    fn tells_of_findings(&self) -> bool {
        self.inline_count > 0
            || self.total_count > 0
            || self.withholds_findings
            || !self.listing.items.is_empty()
            || !self.listing.only_counted.is_empty()
    }
}

/// The part of a summary that is about the last review, and not about the change.
fn recent_review(body: &str) -> &str {
    ["<!-- recent_review_end", "<!-- walkthrough_start"]
        .iter()
        .find_map(|end| body.split_once(end))
        .map_or(body, |(recent, _)| recent)
}

/// The verdict of a post that neither lists nor counts findings.
fn verdict(post: &Post) -> Verdict {
    let body = recent_review(&post.body);
    let is_approval = post.state == "APPROVED";
    if post.body.trim().is_empty() {
        return if is_approval { Verdict::Clean } else { Verdict::Empty };
    } else if NOTICE.is_in(body) {
        return Verdict::Failed;
    } else if RESERVATION.is_in(body) {
        return Verdict::Unclear;
    }
    let says_clean = CLEAN.is_in(body);
    match judge(&markup::own_prose(body)) {
        // Such words beside a clean pass may be a failure, or the description of a change.
        Wording::Failure if says_clean => Verdict::Unclear,
        // A long review may speak of a failure and still find faults.
        Wording::Failure if body != markers::opening(body) => Verdict::Unclear,
        Wording::Failure => Verdict::Failed,
        _ if says_clean || is_approval => Verdict::Clean,
        Wording::Clean if post.kind == PostKind::Review || !has_points(body) => Verdict::Clean,
        Wording::Rejection => Verdict::Findings,
        _ => Verdict::Unclear,
    }
}

/// A review in free prose may approve, and go on to list what it would have changed.
fn has_points(body: &str) -> bool {
    let point = pattern!(
        r"(?im)^[#* ]*\d+[.)] |(?-i:(?u:[🔴🟠🟡⚠❌]))|",
        r"^(?:#+ |\*\*).*\b(?:suggestions?|concerns?|recommendations?|nits?|bugs|(?:potential|minor|critical) issues?)\W*$",
    );
    point.is_match(body.as_bytes())
}

/// The commit that a summary names, which may be abbreviated.
pub(super) fn reviewed_commit(body: &str) -> Option<String> {
    let linked = || {
        let link = pattern!(r"/blob/(?<commit>[0-9a-f]{7,40})\b").captures(body.as_bytes())?;
        group(&link, "commit")
    };
    COMMIT.value(body).or_else(linked).map(str::to_owned)
}
