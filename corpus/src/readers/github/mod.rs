//! Exports of GitHub's API: inline comments, and optionally reviews and issue comments.

mod bots;
mod rounds;
mod wire;

use std::{collections::HashSet, path::Path, sync::Arc};

use itertools::Itertools;
use rayon::prelude::*;

use self::wire::Post;
use crate::{
    InputError,
    files::{File, Source},
    groups::grouped,
    json::Outline,
    model::{Body, Case, Origin, SourceNote},
    reading::{Batch, Detector, Holds, ReadCases, ReadOptions, Reader},
};

pub(crate) const READER: Reader = Reader {
    holds: Holds::Loops,
    read_cases: ReadCases::AllFilesTogether(read),
    ..Reader::new("github_export", "GitHub export", Detector::JsonKeys(detect))
};

fn detect(outline: &Outline) -> bool {
    let first = outline.first_object();
    let keys = ["original_commit_id", "pull_request_review_id", "diff_hunk", "issue_url"];
    let is_review = first.has("submitted_at") || first.has("state") && first.has("commit_id");
    // The pull request itself has a user and a state too.
    first.has("user") && !first.has("title") && (is_review || keys.iter().any(|key| first.has(key)))
}

/// A pull request without comments exports as `[]`, which only the file's name gives away.
pub(crate) fn is_empty_export(path: &Path, content: &[u8]) -> bool {
    let is_empty =
        content.iter().all(|byte| b"[], \t\r\n".contains(byte)) && content.contains(&b']');
    is_empty && file_name(path).contains("comment")
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn read(name: &str, files: &[File], options: &ReadOptions) -> Result<Batch, InputError> {
    let read = files
        .par_iter()
        .enumerate()
        .map(|(index, file)| wire::read(index, &Source::load(&file.blocks()?)?));
    let mut batch = Batch::default();
    let mut posts = Vec::new();
    for read in read.collect::<Vec<_>>() {
        match read {
            Ok(more) => posts.extend(more),
            Err(error) => batch.errors.push(error),
        }
    }
    let mut seen = HashSet::new();
    let all = posts.len();
    posts.retain(|post: &Post| {
        post.id.is_none_or(|id| seen.insert((post.pull.clone(), post.kind, id)))
    });
    if posts.len() < all {
        batch.notes.push(SourceNote::CommentsExportedTwice { count: all - posts.len() });
    }

    let reviewers = reviewers(&posts, options.reviewer.as_deref())
        .map_err(|message| InputError::new(name, message))?;
    let mut silent = 0;
    for posts in grouped(posts, |post| post.pull.clone()) {
        let file = &files[posts[0].file];
        let found = rounds::assemble(&posts, &reviewers);
        if found.reviews.is_empty() {
            silent += 1;
            continue;
        }
        let synthetic = posts.iter().any(|post| post.account == "synthetic-reviewer");
        let origin = Arc::new(Origin { synthetic, ..READER.origin(file.name()) });
        batch.cases.push(Case { id: posts[0].pull.id.clone(), origin, body: Body::Loop(found) });
    }
    if silent > 0 {
        batch.notes.push(SourceNote::UnreviewedPullRequests { count: silent });
    }
    Ok(batch)
}

/// The accounts whose posts count: the chosen one, or every bot that reviews.
fn reviewers(posts: &[Post], chosen: Option<&str>) -> Result<HashSet<String>, String> {
    let reviews =
        |post: &&Post| post.is_bot && (post.is_finding() || bots::is_reviewer(&post.account));
    let bots =
        posts.iter().filter(reviews).map(|post| &post.account).unique().sorted().collect_vec();
    let Some(chosen) = chosen else { return Ok(bots.into_iter().cloned().collect()) };
    let account = bots::account(chosen);
    if posts.iter().any(|post| post.account == account) {
        return Ok([account].into());
    }
    match bots.iter().filter(|bot| bot.contains(&account)).exactly_one() {
        Ok(only) => Ok([(*only).clone()].into()),
        Err(_) if bots.is_empty() => {
            Err(format!("--reviewer {chosen} wrote nothing here, nor did any bot"))
        }
        Err(_) => Err(format!(
            "--reviewer {chosen} is not one of the bots here: {}",
            bots.iter().format(", ")
        )),
    }
}
