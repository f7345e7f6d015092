//! A reviewer's post, with what it says.

use jiff::Timestamp;

use super::{
    post::{Post, PostKind},
    summary::{Summary, Verdict, reviewed_commit},
};

/// An inline finding, or the summary of a review.
pub(super) struct Statement {
    pub(super) post: Post,
    /// `None` for an inline finding.
    pub(super) summary: Option<Summary>,
}

impl Statement {
    /// `None` for replies and chat.
    pub(super) fn of(mut post: Post) -> Option<Self> {
        if post.kind == PostKind::Inline {
            return Some(Self { post, summary: None });
        }
        let summary = Summary::of(&post)?;
        post.commit = post.commit.or_else(|| reviewed_commit(&post.body));
        Some(Self { post, summary: Some(summary) })
    }

    pub(super) fn reviewer(&self) -> &str {
        &self.post.author.account
    }

    pub(super) fn is_inline(&self) -> bool {
        self.summary.is_none()
    }

    pub(super) fn says(&self, verdict: Verdict) -> bool {
        self.summary.as_ref().is_some_and(|summary| summary.verdict == verdict)
    }

    pub(super) fn is_rewritten(&self) -> bool {
        self.summary.as_ref().is_some_and(|summary| summary.is_rewritten)
    }

    /// Whether it is an issue comment which says that no review took place.
    pub(super) fn is_notice(&self) -> bool {
        self.post.kind == PostKind::IssueComment && self.says(Verdict::Failed)
    }

    /// Whether it shows that its author reviews code, and does not only approve.
    pub(super) fn shows_a_reviewer(&self) -> bool {
        let is_approval = matches!(self.post.state.as_str(), "APPROVED" | "DISMISSED");
        let may_find_fault = self.says(Verdict::Unclear) || self.says(Verdict::Empty);
        self.is_inline() || self.says(Verdict::Findings) || may_find_fault && !is_approval
    }

    /// When it was said. A rewritten summary is of the last review, if the export has no edit time.
    pub(super) fn time(&self) -> Option<Timestamp> {
        if self.is_rewritten() {
            Some(self.post.updated.unwrap_or(Timestamp::MAX))
        } else {
            self.post.created
        }
    }
}
