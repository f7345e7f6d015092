//! What a review's body or an issue comment says about the review as a whole.

use std::borrow::Cow;

use super::{
    bots,
    listing::{self, Listing},
    markers::{
        self, CLEAN, COMMIT, FINISHED, GRADE, INLINE_COUNT, NOTICE, OTHER_SECTION, RESERVATION,
        REVIEW_COMMENT, REWRITTEN, SECTION, TOTAL_COUNT, WITHHELD,
    },
    markup,
    post::{OwnPost, Post, PostKind},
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
    /// Whether it says that it left something undecided or unread.
    pub(super) is_unsettled: bool,
    /// Whether the bot rewrites it after each review, so that it is of the time of its last edit.
    pub(super) is_rewritten: bool,
}

impl Summary {
    /// `None` if the post is not about a review, as most issue comments are not.
    pub(super) fn of(post: &Post) -> Option<Self> {
        if let Some(&OwnPost::Round { has_review, is_settled }) = post.own.as_deref() {
            let verdict = if has_review { Verdict::Clean } else { Verdict::Failed };
            return Some(Self { is_unsettled: !is_settled, ..Self::saying(verdict) });
        }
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
            is_unsettled: false,
            is_rewritten: false,
        }
    }

    fn of_review(post: &Post) -> Self {
        let body = &*without_walkthrough(&post.body);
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
            summary.verdict = verdict(post, body);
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
        if is_rewritten && FINISHED.is_in(body) {
            return Some(Self { is_rewritten, ..Self::saying(Verdict::Finished) });
        }
        let searched = if is_rewritten { body } else { markers::opening(body) };
        let is_marked = REVIEW_COMMENT.is_in(searched);
        if !is_marked && (is_rewritten || !may_be_review(post)) {
            return None;
        }
        let summary = Self::of_review(post);
        let verdict = match summary.verdict {
            // Words of failure that are no bot's notice may be part of a finding.
            Verdict::Failed => Verdict::Unclear,
            // Words of approval may be chat.
            Verdict::Clean if !is_marked => Verdict::Unclear,
            verdict => verdict,
        };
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

/// Whether an issue comment that does not call itself a review may be one.
fn may_be_review(post: &Post) -> bool {
    let is_own_login = post.author.login == post.author.account;
    let reviews_in_prose =
        bots::known(&post.author.account).is_some_and(|bot| bot.reviews_in_prose);
    reviews_in_prose && is_own_login || GRADE.is_in(&post.body) || SECTION.is_in(&post.body)
}

/// A summary without CodeRabbit's description of the change, whose words are not about the review.
fn without_walkthrough(body: &str) -> Cow<'_, str> {
    let Some((before, rest)) = body.split_once("<!-- walkthrough_start") else {
        return body.into();
    };
    let after = rest.split_once("<!-- walkthrough_end -->").map_or("", |(_, after)| after);
    [before, after].concat().into()
}

fn has_reservation(body: &str) -> bool {
    body.lines().any(|line| RESERVATION.is_in(line) && !OTHER_SECTION.is_in(line))
}

/// The verdict of a post that neither lists nor counts findings.
fn verdict(post: &Post, body: &str) -> Verdict {
    let is_approval = post.state == "APPROVED";
    if post.body.trim().is_empty() {
        return if is_approval { Verdict::Clean } else { Verdict::Empty };
    } else if NOTICE.is_in(body) {
        return Verdict::Failed;
    } else if has_reservation(body) {
        return Verdict::Unclear;
    }
    let says_clean = CLEAN.is_in(body);
    if says_clean && REWRITTEN.is_in(body) {
        // Its other prose is help text, or describes the change.
        return Verdict::Clean;
    }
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
