//! The API's objects, reduced to what decides a round.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use retrial_harness::finding::Grade;
use serde::{Deserialize, de::IgnoredAny};

use super::bots::{self, SummarySays};
use crate::{
    InputError,
    files::{Source, absolute, folder_name},
    json,
    pattern::{group, pattern},
};

/// An inline comment, a review or an issue comment.
#[derive(Deserialize)]
#[serde(expecting = "a comment or a review")]
struct ApiObject {
    id: Option<u64>,
    user: Option<User>,
    body: Option<String>,
    pull_request_review_id: Option<u64>,
    in_reply_to_id: Option<IgnoredAny>,
    original_commit_id: Option<String>,
    commit_id: Option<String>,
    state: Option<String>,
    created_at: Option<String>,
    submitted_at: Option<String>,
    pull_request_url: Option<String>,
    issue_url: Option<String>,
    html_url: Option<String>,
    /// What the API sends in place of a page when it fails.
    message: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a user with a `login`")]
enum User {
    Whole { login: String, r#type: Option<String> },
    Login(String),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum PostKind {
    Inline,
    Review,
    IssueComment,
}

/// A pull request. One that no URL names is known by its file.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Pull {
    pub(super) id: String,
    folder: Option<PathBuf>,
}

pub(super) struct Post {
    pub(super) file: usize,
    pub(super) pull: Pull,
    pub(super) kind: PostKind,
    pub(super) id: Option<u64>,
    /// The review that an inline comment is part of.
    pub(super) review: Option<u64>,
    pub(super) account: String,
    pub(super) is_bot: bool,
    pub(super) commit: Option<String>,
    pub(super) time: Option<jiff::Timestamp>,
    pub(super) grades: Vec<Grade>,
    pub(super) summary: SummarySays,
}

impl Post {
    pub(super) fn is_finding(&self) -> bool {
        !self.grades.is_empty()
    }
}

/// What the files of one export have in common: `pr-7` for `pr-7.comments.json`.
fn export_name(path: &Path) -> Pull {
    const KINDS: [&str; 8] =
        ["", "comment", "comments", "review", "reviews", "inline", "issue", "issues"];
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let words = name.split('.').next().unwrap_or_default().split(['-', '_', ' ']);
    let stem = words.filter(|word| !KINDS.contains(&word.to_lowercase().as_str())).join("-");
    let folder = path.parent().unwrap_or(Path::new(""));
    Pull {
        id: if stem.is_empty() { folder_name(folder) } else { stem },
        folder: Some(absolute(&Path::new(".").join(folder))),
    }
}

pub(super) fn read(file: usize, source: &Source) -> Result<Vec<Post>, InputError> {
    let name = &source.name;
    let unnamed = export_name(&source.path);
    let mut posts = Vec::new();
    json::each_object(name, source.bytes(), |text| {
        let place = || format!("[{}]", posts.len());
        let object: ApiObject =
            json::value(text).map_err(|malformed| malformed.within(name, &place()))?;
        let post = object.into_post(file, &unnamed);
        posts.push(post.map_err(|message| InputError::new(name, message).at(place()))?);
        Ok(())
    })?;
    Ok(posts)
}

impl ApiObject {
    fn kind(&self) -> Result<PostKind, String> {
        if let Some(message) = &self.message {
            Err(format!("GitHub answered {message:?}, so the export is not whole; run it again"))
        } else if self.original_commit_id.is_some() {
            Ok(PostKind::Inline)
        } else if self.state.is_some() || self.submitted_at.is_some() {
            Ok(PostKind::Review)
        } else if self.issue_url.is_some() {
            Ok(PostKind::IssueComment)
        } else {
            Err("expected `original_commit_id`, which tells the rounds apart; export every field"
                .into())
        }
    }

    fn pull(&self) -> Option<Pull> {
        let url = self
            .pull_request_url
            .as_ref()
            .or(self.issue_url.as_ref())
            .or(self.html_url.as_ref())?;
        let found = pattern!(r"/(?<name>[^/]+/[^/]+)/(?:pulls?|issues)/(?<number>\d+)")
            .captures(url.as_bytes())?;
        Some(Pull {
            id: format!("{}#{}", group(&found, "name")?, group(&found, "number")?),
            folder: None,
        })
    }

    fn into_post(self, file: usize, unnamed: &Pull) -> Result<Post, String> {
        let kind = self.kind()?;
        let pull = self.pull().unwrap_or_else(|| unnamed.clone());
        let (login, is_typed_as_bot) = match self.user {
            Some(User::Whole { login, r#type }) => {
                (login, r#type.is_some_and(|kind| kind.eq_ignore_ascii_case("bot")))
            }
            Some(User::Login(login)) => (login, false),
            None => Default::default(),
        };
        let body = self.body.unwrap_or_default();
        let state = self.state.unwrap_or_default().to_uppercase();
        let (grades, summary) = match kind {
            PostKind::Inline if self.in_reply_to_id.is_some() => (Vec::new(), SummarySays::Silent),
            PostKind::Inline => (vec![bots::grade(&body)], SummarySays::Silent),
            PostKind::Review if state == "PENDING" => (Vec::new(), SummarySays::Silent),
            PostKind::Review => (bots::grades_in_summary(&body), bots::of_review(&body, &state)),
            PostKind::IssueComment => bots::of_issue_comment(&body),
        };
        Ok(Post {
            file,
            pull,
            kind,
            id: self.id,
            review: self.pull_request_review_id,
            is_bot: is_typed_as_bot || login.ends_with("[bot]") || login == "Copilot",
            account: bots::account(&login),
            commit: self
                .original_commit_id
                .or(self.commit_id)
                .or_else(|| bots::reviewed_commit(&body)),
            time: self.submitted_at.or(self.created_at).and_then(|time| time.parse().ok()),
            grades,
            summary,
        })
    }
}
