//! Joins the files of an export, which may overlap and come from different APIs.

use std::{
    collections::{HashMap, hash_map::Entry},
    hash::Hash,
};

use itertools::Itertools;

use super::{
    post::{Page, Post, PostKind},
    pulls::{NamedPulls, Pull},
};

/// Gives posts without a URL the pull request that the files beside theirs name.
pub(super) fn name_pulls(posts: &mut [Post], exports: &[Pull]) {
    if posts.iter().all(|post| post.pull.is_named_by_url()) {
        return;
    }
    let mut named = NamedPulls::default();
    let places = posts.iter().map(|post| (post.file, &post.pull)).dedup();
    for (file, pull) in places.filter(|(_, pull)| pull.is_named_by_url()) {
        named.add(&exports[file], pull);
    }
    for post in posts.iter_mut().filter(|post| !post.pull.is_named_by_url()) {
        if let Some(pull) = named.find(&post.pull) {
            post.pull = pull.clone();
        }
    }
}

/// Keeps one copy of each GraphQL node, even where the files' names suggest two pull requests.
pub(super) fn merge_nodes(posts: Vec<Post>) -> Vec<Post> {
    if posts.iter().all(|post| post.node.is_none()) {
        return posts;
    }
    merge_by(posts, |post| {
        let named_pull = post.pull.is_named_by_url().then(|| post.pull.id.clone());
        Some((post.node.clone()?, named_pull))
    })
}

/// Keeps one copy of each post of one pull request.
pub(super) fn merge_copies(mut posts: Vec<Post>) -> Vec<Post> {
    share_ids(&mut posts);
    merge_by(posts, |post| Some((post.kind, post.id?)))
}

/// A query need not ask for the REST id, so its posts get that of a post with the same content.
fn share_ids(posts: &mut [Post]) {
    if posts.iter().map(|post| post.id.is_some()).all_equal() {
        return;
    }
    let content = |post: &Post| {
        let commit = post.commit.clone().filter(|_| post.kind == PostKind::Review);
        (post.kind, post.author.login.clone(), post.path.clone(), post.body.clone(), commit)
    };
    let with_id = posts.iter().rev().filter_map(|post| Some((content(post), post.id?)));
    let mut ids = with_id.into_group_map();
    for post in posts.iter_mut().filter(|post| post.id.is_none()) {
        post.id = ids.get_mut(&content(post)).and_then(Vec::pop);
    }
}

fn merge_by<K: Hash + Eq>(posts: Vec<Post>, key: impl Fn(&Post) -> Option<K>) -> Vec<Post> {
    let mut kept = Vec::<Post>::with_capacity(posts.len());
    let mut positions = HashMap::<K, usize>::new();
    for post in posts {
        match key(&post).map(|key| positions.entry(key)) {
            Some(Entry::Occupied(first)) => merge(&mut kept[*first.get()], post),
            Some(Entry::Vacant(position)) => {
                position.insert(kept.len());
                kept.push(post);
            }
            None => kept.push(post),
        }
    }
    kept
}

/// An export does not say when it was made, so each signal is the furthest that either copy has.
fn merge(kept: &mut Post, mut other: Post) {
    if other.updated > kept.updated {
        std::mem::swap(kept, &mut other);
    }
    kept.commit = kept.commit.take().or(other.commit);
    kept.created = kept.created.or(other.created);
    kept.review = kept.review.or(other.review);
    kept.line = kept.line.or(other.line);
    kept.hunk = kept.hunk.take().or(other.hunk);
    if other.page == Page::Last {
        kept.page = Page::Last;
    }
    if other.author.is_bot {
        kept.author = other.author;
    }
    let signals = &mut kept.signals;
    signals.resolved = signals.resolved.max(other.signals.resolved);
    signals.outdated = signals.outdated.max(other.signals.outdated);
    signals.thumbs_up = signals.thumbs_up.max(other.signals.thumbs_up);
    signals.thumbs_down = signals.thumbs_down.max(other.signals.thumbs_down);
    if other.signals.replies.len() > signals.replies.len() {
        signals.replies = other.signals.replies;
    }
}

/// Gives each inline comment the replies that others wrote to it, in order.
pub(super) fn attach_replies(posts: &mut [Post]) {
    let replies = posts.iter_mut().filter_map(|post| {
        let parent = post.reply_to?;
        Some((parent, (post.created, post.id, post.author.clone(), std::mem::take(&mut post.body))))
    });
    let mut replies = replies.into_group_map();
    for post in posts.iter_mut().filter(|post| post.kind == PostKind::Inline) {
        let Some(mut thread) = post.id.and_then(|id| replies.remove(&id)) else { continue };
        thread.sort_by_key(|&(created, id, ..)| (created, id));
        let of_others = thread.into_iter().filter(|(.., author, _)| !author.is(&post.author));
        let texts = of_others.map(|(.., text)| text).collect_vec();
        if texts.len() > post.signals.replies.len() {
            post.signals.replies = texts;
        }
    }
}

/// Whether a list of one pull request's posts goes on in a page that the export lacks.
pub(super) fn lacks_pages(posts: &[Post]) -> bool {
    let has = |kind, page| posts.iter().any(|post| post.kind == kind && post.page == page);
    [PostKind::Inline, PostKind::Review, PostKind::IssueComment]
        .into_iter()
        .any(|kind| has(kind, Page::HasNext) && !has(kind, Page::Last))
}
