//! The loop of one pull request: a round for each commit that a bot reviewed.

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;
use retrial_harness::convergence::Round;

use super::{
    bots::Summary,
    wire::{Kind, Post},
};
use crate::{Loop, grades::round_of, groups::grouped};

/// The shortest abbreviation of a commit that a bot prints.
const ABBREVIATION: usize = 7;

pub(super) fn assemble(all: &[Post], reviewers: &HashSet<String>) -> Loop {
    // A review with inline comments is told by them.
    let with_comments: HashSet<_> = all.iter().filter_map(|post| post.review).collect();
    let is_told = |post: &Post| {
        post.kind == Kind::Review && post.id.is_some_and(|id| with_comments.contains(&id))
    };
    let counts =
        |post: &&Post| post.is_finding() || post.summary != Summary::Silent && !is_told(post);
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
        found.notes.push(format!(
            "it mixes the reviews of {}; choose one with --reviewer",
            bots.join(", ")
        ));
        // Another bot may have found faults in the same commit.
        let before = posts.len();
        posts.retain(|post| post.commit.is_some() || post.is_finding());
        if posts.len() < before {
            found.notes.push("a clean review that names no commit is left out".into());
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
        let (round, remark) = round(&posts.into_iter().map(|(_, post)| post).collect_vec());
        found.rounds.push(round);
        found.notes.extend(remark.map(|remark| format!("round {number} {remark}")));
    }
    if all.iter().all(|post| post.kind == Kind::Inline) {
        found.notes.push("inline comments alone cannot show a clean round; export the reviews and issue comments too".into());
    }
    found
}

fn round(posts: &[&Post]) -> (Round, Option<&'static str>) {
    let says = |summary| posts.iter().any(|post| post.summary == summary);
    let has_inline = |account: &str| {
        posts.iter().any(|post| post.kind == Kind::Inline && post.account == account)
    };
    let lacks_comments = |post: &&Post| {
        post.summary == Summary::Findings
            && !post.is_finding()
            && !has_inline(post.account.as_str())
    };
    if posts.iter().any(lacks_comments) {
        (
            Round::Unreadable,
            Some("is unreadable: its review reports findings that are not in the export"),
        )
    } else if posts.iter().any(|post| post.is_finding()) || says(Summary::Clean) {
        (round_of(posts.iter().flat_map(|post| post.grades.iter().copied())), None)
    } else if says(Summary::Failed) {
        (Round::Unreadable, Some("is unreadable: the bot reports that it could not review"))
    } else {
        let remark = "is unreadable: its review has no comments in the export, \
                      and does not say that nothing was found";
        (Round::Unreadable, Some(remark))
    }
}
