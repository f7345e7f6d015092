//! The objects of the REST API.

use rayon::prelude::*;
use serde::{Deserialize, Deserializer};

use super::{
    post::{Author, Post, PostKind, end_of_hunk, time},
    pulls::Pull,
};
use crate::{
    InputError,
    json::{self, Outline},
    model::Signals,
};

/// An inline comment, a review or an issue comment.
#[derive(Deserialize)]
#[serde(expecting = "a comment or a review")]
struct ApiObject {
    id: Option<u64>,
    user: Option<User>,
    body: Option<String>,
    pull_request_review_id: Option<u64>,
    in_reply_to_id: Option<serde_json::Value>,
    original_commit_id: Option<String>,
    commit_id: Option<String>,
    state: Option<String>,
    created_at: Option<String>,
    updated_at: Option<String>,
    submitted_at: Option<String>,
    pull_request_url: Option<String>,
    issue_url: Option<String>,
    html_url: Option<String>,
    path: Option<String>,
    /// It is null once a later commit has changed the line.
    #[serde(default, deserialize_with = "present")]
    line: Option<Option<u64>>,
    original_line: Option<u64>,
    diff_hunk: Option<String>,
    subject_type: Option<String>,
    reactions: Option<Reactions>,
    /// What the API sends in place of a page when it fails.
    message: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a user with a `login`")]
enum User {
    Whole { login: String, r#type: Option<String> },
    Login(String),
}

#[derive(Default, Deserialize)]
struct Reactions {
    #[serde(rename = "+1")]
    thumbs_up: Option<u32>,
    #[serde(rename = "-1")]
    thumbs_down: Option<u32>,
}

/// Tells a null from a missing key.
fn present<'de, D: Deserializer<'de>>(json: D) -> Result<Option<Option<u64>>, D::Error> {
    Option::deserialize(json).map(Some)
}

pub(super) fn detect(outline: &Outline) -> bool {
    let first = outline.first_object();
    let keys = ["original_commit_id", "pull_request_review_id", "diff_hunk", "issue_url"];
    let is_review = first.has("submitted_at") || first.has("state") && first.has("commit_id");
    // The pull request itself has a user and a state too.
    first.has("user") && !first.has("title") && (is_review || keys.iter().any(|key| first.has(key)))
}

pub(super) fn read(name: &str, content: &[u8], unnamed: &Pull) -> Result<Vec<Post>, InputError> {
    let mut objects = Vec::new();
    let syntax = json::each_object(name, content, |text| {
        objects.push(text);
        Ok(())
    });
    let read_one = |(index, text): (usize, &[u8])| {
        let place = || format!("[{index}]");
        let object: ApiObject =
            json::value(text).map_err(|malformed| malformed.within(name, &place()))?;
        object.into_post(unnamed).map_err(|message| InputError::new(name, message).at(place()))
    };
    // The error is the first in the file, whichever thread met one first.
    let results: Vec<_> = objects.into_par_iter().enumerate().map(read_one).collect();
    let posts = results.into_iter().collect::<Result<_, _>>()?;
    syntax.map(|()| posts)
}

/// Why an export with this message from the API cannot be used.
pub(super) fn refusal(message: &str) -> String {
    format!("GitHub answered {message:?}, so the export is not whole; run it again")
}

impl ApiObject {
    fn kind(&self) -> Result<PostKind, String> {
        if let Some(message) = &self.message {
            Err(refusal(message))
        } else if self.original_commit_id.is_some() {
            Ok(if self.in_reply_to_id.is_some() { PostKind::Reply } else { PostKind::Inline })
        } else if self.state.is_some() || self.submitted_at.is_some() {
            Ok(PostKind::Review)
        } else if self.issue_url.is_some() {
            Ok(PostKind::IssueComment)
        } else {
            Err("expected `original_commit_id`, which tells the rounds apart; export every field"
                .into())
        }
    }

    fn is_outdated(&self) -> Option<bool> {
        let is_on_whole_file = self.subject_type.as_deref() == Some("file");
        self.line.filter(|_| !is_on_whole_file).map(|line| line.is_none())
    }

    fn into_post(self, unnamed: &Pull) -> Result<Post, String> {
        let kind = self.kind()?;
        let outdated = self.is_outdated();
        let url = self.pull_request_url.or(self.issue_url).or(self.html_url);
        let body = self.body.unwrap_or_default();
        let author = match &self.user {
            Some(User::Whole { login, r#type }) => Author::new(login, r#type.as_deref(), &body),
            Some(User::Login(login)) => Author::new(login, None, &body),
            None => Author::new("", None, &body),
        };
        let Reactions { thumbs_up, thumbs_down } = self.reactions.unwrap_or_default();
        Ok(Post {
            pull: url.as_deref().and_then(Pull::of_url).unwrap_or_else(|| unnamed.clone()),
            kind,
            id: self.id,
            review: self.pull_request_review_id,
            reply_to: self.in_reply_to_id.and_then(|id| id.as_u64()),
            author,
            state: self.state.unwrap_or_default().to_uppercase(),
            commit: self.original_commit_id.or(self.commit_id),
            created: time(self.submitted_at.or(self.created_at)),
            updated: time(self.updated_at),
            body,
            path: self.path,
            line: self.original_line.or(self.line.flatten()),
            hunk: end_of_hunk(self.diff_hunk),
            signals: Signals { outdated, thumbs_up, thumbs_down, ..Signals::default() },
            ..Post::default()
        })
    }
}
