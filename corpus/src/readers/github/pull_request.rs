//! From the posts on one pull request to its loop.

use std::collections::HashSet;

use itertools::Itertools;
use retrial_harness::convergence::Round;

use super::{
    joining, own_posts,
    post::{Post, PostKind},
    review::{self, Doubt, Reading},
    rounds::{self, RoundPosts},
    statement::Statement,
    summary::Verdict,
};
use crate::{
    groups::grouped,
    model::{Loop, LoopEnd, LoopNote, Review, ReviewStatus, RoundNote},
};

/// What the export has of one pull request.
pub(super) struct PullRequest {
    pub(super) id: String,
    /// The first file that has a post on it.
    pub(super) file: usize,
    /// Those of bots, and of the reviewer that the user chose.
    pub(super) statements: Vec<Statement>,
    pub(super) copies: usize,
    pub(super) notices: usize,
    /// The author of each inline comment that was taken for a person's.
    pub(super) people: Vec<String>,
    has_only_inline_comments: bool,
    lacks_pages: bool,
    is_merged: bool,
}

impl PullRequest {
    /// `chosen` is the account that the user named, which may be a person's.
    pub(super) fn new(exported: Vec<Post>, chosen: Option<&str>, is_for_a_check: bool) -> Self {
        let id = exported[0].pull.id.clone();
        let file = exported[0].file;
        let count = exported.len();
        let lacks_pages = joining::lacks_pages(&exported);
        let is_merged = exported.iter().any(|post| post.is_merged);
        let mut posts = joining::merge_copies(exported);
        let copies = count - posts.len();
        joining::attach_replies(&mut posts);
        for post in posts.iter_mut().filter(|post| is_for_a_check && post.author.is_only_signed) {
            post.author.is_bot = false;
        }
        own_posts::expand(&mut posts, chosen, is_for_a_check);

        let has_only_inline_comments =
            posts.iter().all(|post| matches!(post.kind, PostKind::Inline | PostKind::Reply));
        let reviews_with_comments: HashSet<_> = posts.iter().filter_map(|it| it.review).collect();
        // A reply is wrapped in a review without a body.
        let is_wrapper = |it: &Statement| {
            it.says(Verdict::Empty)
                && it.post.id.is_some_and(|id| reviews_with_comments.contains(&id))
        };
        let mut statements = Vec::new();
        let mut people = Vec::new();
        for mut post in posts {
            if chosen == Some(post.author.login.as_str()) {
                post.author.account.clone_from(&post.author.login);
            } else if !post.author.is_bot {
                people.extend((post.kind == PostKind::Inline).then_some(post.author.login));
                continue;
            }
            statements.extend(Statement::of(post).filter(|it| !is_wrapper(it)));
        }
        let notices = statements.extract_if(.., |it| it.is_notice()).count();
        Self {
            id,
            file,
            statements,
            copies,
            notices,
            people,
            has_only_inline_comments,
            lacks_pages,
            is_merged,
        }
    }

    /// `None` if none of `reviewers` reviewed it.
    pub(super) fn into_loop(mut self, reviewers: &HashSet<String>) -> Option<Loop> {
        let mut statements = std::mem::take(&mut self.statements);
        statements.retain(|it| reviewers.contains(it.reviewer()));
        let bots = statements.iter().map(Statement::reviewer).unique().sorted().collect_vec();
        let end = if self.is_merged { LoopEnd::Merged } else { LoopEnd::Unknown };
        let mut found = Loop { source: Some(bots.join("+")), end, ..Loop::default() };
        if bots.len() > 1 {
            let reviewers = bots.into_iter().map_into().collect();
            found.notes.push(LoopNote::MixedReviewers { reviewers });
        }
        let exported =
            statements.iter().filter(|it| it.is_inline()).filter_map(|it| it.post.id).collect();
        let arranged = rounds::arrange(statements);
        if arranged.lost_clean_review {
            found.notes.push(LoopNote::CleanReviewWithoutCommit);
        }
        for (number, round) in (1..).zip(arranged.rounds) {
            self.add_round(&mut found, number, round, &exported);
        }
        if self.has_only_inline_comments {
            found.notes.push(LoopNote::OnlyInlineComments);
        }
        (!found.reviews.is_empty()).then_some(found)
    }

    fn add_round(&self, found: &mut Loop, number: u32, round: RoundPosts, exported: &HashSet<u64>) {
        let mut readings = Vec::new();
        for statements in grouped(round.statements, |it| it.reviewer().to_owned()) {
            let reviewer = statements[0].reviewer().to_owned();
            let may_span_commits = round.commit.is_none() && statements[0].is_inline();
            let doubt = if self.lacks_pages {
                Some(Doubt::MissingPages)
            } else if may_span_commits {
                Some(Doubt::NoCommit)
            } else {
                round.may_lack_reviewers.then_some(Doubt::ApartFromOtherBots)
            };
            readings.push((reviewer, review::read(statements, exported, doubt)));
        }
        for reviewer in round.doubted_by {
            let reason = "a review that names no commit may be of this one";
            readings.push((reviewer, Reading::without_findings(ReviewStatus::Unknown, reason)));
        }

        let doubts = readings.iter().filter_map(|(_, it)| Some((it.review.status, it.reason?)));
        let doubt = doubts.min_by_key(|&(status, _)| status == ReviewStatus::Failed);
        let first = found.reviews.len();
        found.reviews.extend(readings.into_iter().map(|(reviewer, reading)| Review {
            pull_request: Some(self.id.clone()),
            head: round.commit.clone(),
            reviewer: Some(reviewer),
            round_number: Some(number),
            ..reading.review
        }));
        let Some((_, reason)) = doubt else { return };
        let note = match Loop::round_of(&found.reviews[first..]) {
            Round::Unreadable => RoundNote::Unreadable { reason },
            Round::Unsettled(_) => RoundNote::MayHaveMoreFindings { reason },
            _ => return,
        };
        found.notes.push(LoopNote::on_round(number.into(), note));
    }
}
