//! What `retrial github review` posted. Its summary lists every round, where its threads show a
//! finding only in the first.

use std::collections::HashMap;

use jiff::Timestamp;
use retrial_harness::ledger::LedgerStatus;

use super::post::{Author, OwnPost, Post, PostKind};
use crate::{
    model::{
        Comment, Finding,
        posted_history::{PostedRound, RoundFinding},
    },
    stored::posts::Marker,
};

const ACCOUNT: &str = "retrial";

/// Puts a review for each round, and a comment for each of its findings, in place of our posts.
/// `chosen` is the account that the user named, which may be a person's.
pub(super) fn expand(posts: &mut Vec<Post>, chosen: Option<&str>, leaves_out_resolved: bool) {
    let is_believed =
        |post: &Post| post.author.is_bot || chosen == Some(post.author.login.as_str());
    let marker = |post: &Post| Marker::of(&post.body).filter(|_| is_believed(post));
    let history = posts.iter().find_map(|post| match marker(post)? {
        Marker::Summary(history) => Some((history?, post.author.login.clone())),
        _ => None,
    });
    let Some((history, login)) = history else { return };
    let own = posts.extract_if(.., |post| post.author.login == login && marker(post).is_some());
    let threads = own.filter_map(|post| match marker(&post)? {
        Marker::Finding(fingerprint, _) => Some((fingerprint, post)),
        _ => None,
    });
    let threads: HashMap<_, _> = threads.collect();

    let author = Author { login, account: ACCOUNT.into(), is_bot: true, is_only_signed: false };
    let resolved = history.ledger.findings.iter().filter(|it| it.status == LedgerStatus::Resolved);
    let left_out: Vec<_> =
        resolved.filter(|_| leaves_out_resolved).map(|it| it.fingerprint).collect();
    for PostedRound { head, at, findings, is_settled } in history.rounds {
        let post = |kind, own| Post {
            kind,
            own: Some(Box::new(own)),
            author: author.clone(),
            commit: Some(head.clone()),
            created: Timestamp::from_second(at).ok(),
            ..Post::default()
        };
        posts.push(post(
            PostKind::Review,
            OwnPost::Round { has_review: findings.is_some(), is_settled },
        ));
        for RoundFinding { finding, confidence } in findings.unwrap_or_default() {
            if left_out.contains(&finding.fingerprint()) {
                continue;
            }
            let thread = threads.get(&finding.fingerprint());
            let prose =
                thread.and_then(|it| it.body.split_once('\n')).map(|(_marker, prose)| prose);
            let comment = Comment {
                title: finding.title,
                body: prose.unwrap_or_default().to_owned(),
                path: Some(finding.path),
                line: Some(finding.line),
                hunk: thread.and_then(|it| it.hunk.clone()),
                signals: thread.map(|it| it.signals.clone()).unwrap_or_default(),
            };
            let finding = Finding::posted(comment, Some(finding.severity.into()), Some(confidence));
            posts.push(post(PostKind::Inline, OwnPost::Finding(finding)));
        }
    }
}
