//! Loads what is ours on a pull request: the summary with its history, the reviews and the threads.

use retrial_corpus::stored::posts::Marker;
use retrial_harness::ledger::Thread;
use retrial_replay::delivery::{OwnPosts, OwnThread, Wording};
use serde::Deserialize;
use serde_json::Value;

use super::{
    GitHub, GitHubError, PullRequestName, comment::Post, history::Connection, identity::Account,
};

pub(super) struct LoadedPosts {
    pub(super) posts: OwnPosts,
    pub(super) summary_id: Option<u64>,
    /// Our reviews that still request changes.
    pub(super) blocking_reviews: Vec<u64>,
}

impl LoadedPosts {
    /// `author` is the pull request's.
    pub(super) fn load(
        github: &GitHub,
        name: &PullRequestName,
        own: &Account,
        author: Option<&Account>,
        wording: &dyn Wording,
    ) -> Result<Self, GitHubError> {
        let mut loaded =
            Self { posts: OwnPosts::default(), summary_id: None, blocking_reviews: Vec::new() };
        let posts = &mut loaded.posts;
        for comment in Post::own_comments(github, name, own)? {
            if let Some(Marker::Summary(history)) = Marker::of(comment.body()) {
                loaded.summary_id = Some(comment.id);
                posts.is_history_damaged = history.is_none();
                posts.history = history.unwrap_or_default();
                break;
            }
        }
        for review in Post::own(github, name, format!("pulls/{}/reviews", name.number), own)? {
            match Marker::of(review.body()) {
                Some(Marker::Review(findings)) => posts.placed.extend(findings),
                Some(Marker::Unplaced(finding)) => {
                    let head = review.commit_id.clone().unwrap_or_default();
                    posts.unplaced.insert(finding.fingerprint(), (finding, head));
                }
                _ => continue,
            }
            if review.state.as_deref() == Some("CHANGES_REQUESTED") {
                loaded.blocking_reviews.push(review.id);
            }
        }
        let fields = "id isResolved resolvedBy { login } path line originalLine \
                      comments(first: 1) { nodes { body author { __typename login } } }";
        let threads = Connection { name: "reviewThreads", fields: fields.into() };
        posts.threads = match threads.all(github, &name.repository, name.number) {
            Ok(all) => all.as_array().map(|all| {
                all.iter().filter_map(|it| own_thread(it, own, author, wording)).collect()
            }),
            Err(error @ (GitHubError::Forbidden { .. } | GitHubError::RateLimited(_))) => {
                return Err(error);
            }
            // Without them the review is still delivered, and its verdict cannot be a pass.
            Err(_) => None,
        };
        Ok(loaded)
    }
}

fn own_thread(
    thread: &Value,
    own: &Account,
    author: Option<&Account>,
    wording: &dyn Wording,
) -> Option<OwnThread> {
    let first = &thread["comments"]["nodes"][0];
    let body = first["body"]
        .as_str()
        .filter(|_| own.is(Account::deserialize(&first["author"]).ok().as_ref()))?;
    let Marker::Finding(fingerprint, severity) = Marker::of(body)? else { return None };
    // GitHub lets only the author and those who can write resolve a thread.
    let resolver = Account::deserialize(&thread["resolvedBy"]).ok();
    Some(OwnThread {
        is_resolved_by_other: resolver.is_some_and(|resolver| !resolver.is(author)),
        thread: Thread {
            thread_id: thread["id"].as_str()?.into(),
            fingerprint,
            resolved: thread["isResolved"] == true,
            path: thread["path"].as_str()?.into(),
            line: thread["line"].as_u64().or(thread["originalLine"].as_u64()).unwrap_or(1),
            severity,
            title: wording.title_in(body),
        },
    })
}
