//! The loop of one pull request: a round for each commit that a bot reviewed.

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;

use super::{
    bots::SummarySays,
    wire::{Post, PostKind},
};
use crate::{
    groups::grouped,
    model::{Findings, Loop, LoopNote, Review, RoundNote},
};

/// The shortest abbreviation of a commit that a bot prints.
const ABBREVIATION: usize = 7;

pub(super) fn assemble(all: &[Post], reviewers: &HashSet<String>) -> Loop {
    // A review with inline comments is told by them.
    let with_comments: HashSet<_> = all.iter().filter_map(|post| post.review).collect();
    let is_told = |post: &Post| {
        post.kind == PostKind::Review && post.id.is_some_and(|id| with_comments.contains(&id))
    };
    let counts =
        |post: &&Post| post.is_finding() || post.summary != SummarySays::Silent && !is_told(post);
    let mut posts =
        all.iter().filter(|post| reviewers.contains(&post.account)).filter(counts).collect_vec();
    if posts.iter().all(|post| post.time.is_some()) {
        posts.sort_by_key(|post| (post.time, post.id));
    } else {
        posts.sort_by_key(|post| post.review.or(post.id));
    }

    let bots = posts.iter().map(|post| post.account.as_str()).unique().sorted().collect_vec();
    let mut found = Loop { source: Some(bots.join("+")), ..Loop::default() };
    if bots.len() > 1 {
        found.notes.push(LoopNote::MixedReviewers {
            reviewers: bots.iter().copied().map_into().collect(),
        });
        // Another bot may have found faults in the same commit.
        let before = posts.len();
        posts.retain(|post| post.commit.is_some() || post.is_finding());
        if posts.len() < before {
            found.notes.push(LoopNote::CleanReviewWithoutCommit);
        }
    }
    let commits: BTreeSet<_> = posts.iter().filter_map(|post| post.commit.as_deref()).collect();
    let in_full = |commit: &'_ str| {
        let longer = commits.range(commit..).take_while(|other| other.starts_with(commit)).last();
        longer
            .filter(|_| commit.len() >= ABBREVIATION)
            .map_or(commit.to_owned(), |&full| full.to_owned())
    };
    let by_commit = grouped(posts.iter().copied().enumerate(), |(index, post)| {
        post.commit.as_deref().map(in_full).ok_or(*index)
    });
    for (number, posts) in (1..).zip(by_commit) {
        let posts = posts.into_iter().map(|(_, post)| post).collect_vec();
        let review = review_in(&posts).unwrap_or_else(|reason| {
            found.notes.push(LoopNote::on_round(number, RoundNote::Unreadable { reason }));
            Review::unreadable()
        });
        found.reviews.push(Review {
            pull_request: Some(posts[0].pull.id.clone()),
            head: posts[0].commit.as_deref().map(in_full),
            reviewer: posts.iter().map(|post| &post.account).all_equal_value().ok().cloned(),
            ..review
        });
    }
    if all.iter().all(|post| post.kind == PostKind::Inline) {
        found.notes.push(LoopNote::OnlyInlineComments);
    }
    found
}

/// The review that the posts about one commit make, or why it cannot be read.
fn review_in(posts: &[&Post]) -> Result<Review, &'static str> {
    let says = |summary| posts.iter().any(|post| post.summary == summary);
    let has_inline = |account: &str| {
        posts.iter().any(|post| post.kind == PostKind::Inline && post.account == account)
    };
    let lacks_comments = |post: &&Post| {
        post.summary == SummarySays::Findings
            && !post.is_finding()
            && !has_inline(post.account.as_str())
    };
    if posts.iter().any(lacks_comments) {
        Err("its review reports findings that are not in the export")
    } else if posts.iter().any(|post| post.is_finding()) || says(SummarySays::Clean) {
        let grades = posts.iter().flat_map(|post| post.grades.iter().copied());
        Ok(Review::complete(Findings::Counted(grades.collect())))
    } else if says(SummarySays::Failed) {
        Err("the bot reports that it could not review")
    } else {
        Err("its review has no comments in the export, and does not say that nothing was found")
    }
}
