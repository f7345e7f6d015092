//! Exports of GitHub's APIs: inline comments, reviews and issue comments.
//!
//! `rest` and `graphql` give posts, and `joining` keeps each once. A reviewer's post is a
//! `statement`. `rounds` sorts those by commit, and `review` reads each reviewer's share of a round.

mod bots;
mod graphql;
mod joining;
mod listing;
mod markers;
mod markup;
mod own_posts;
mod post;
mod pull_request;
mod pulls;
mod rest;
mod review;
mod rounds;
mod statement;
mod summary;

use std::{collections::HashSet, path::Path, sync::Arc};

use itertools::Itertools;
use rayon::prelude::*;

use self::{post::Post, pull_request::PullRequest, pulls::Pull, statement::Statement};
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
    rest::detect(outline) || graphql::detect(outline)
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
    let mut batch = Batch::default();
    let posts = read_posts(files, &mut batch.errors);
    let exported = posts.len();
    let posts = joining::merge_nodes(posts);
    let copied_nodes = exported - posts.len();

    let chosen = options.reviewer.as_deref();
    let chosen_account = chosen.map(bots::account);
    let accounts_in_export = accounts(&posts);
    let pulls: Vec<_> = grouped(posts, |post| post.pull.clone())
        .into_par_iter()
        .map(|posts| PullRequest::new(posts, chosen_account.as_deref(), options.is_for_a_check))
        .collect();
    let reviewers = reviewers(&pulls, &accounts_in_export, chosen)
        .map_err(|message| InputError::new(name, message))?;
    batch.notes = notes(&pulls, copied_nodes, chosen.is_some());

    let pull_count = pulls.len();
    let case_of = |pull: PullRequest| {
        let id = pull.id.clone();
        let synthetic = pull.statements.iter().any(|it| it.reviewer() == "synthetic-reviewer");
        let origin = Arc::new(Origin { synthetic, ..READER.origin(files[pull.file].name()) });
        Some(Case { id, origin, body: Body::Loop(pull.into_loop(&reviewers)?) })
    };
    batch.cases = pulls.into_par_iter().filter_map(case_of).collect();
    if batch.cases.len() < pull_count {
        batch
            .notes
            .push(SourceNote::UnreviewedPullRequests { count: pull_count - batch.cases.len() });
    }
    Ok(batch)
}

fn read_posts(files: &[File], errors: &mut Vec<InputError>) -> Vec<Post> {
    let exports: Vec<_> = files.iter().map(|file| Pull::of_file(&file.path)).collect();
    let read_file = |(index, file): (usize, &File)| {
        let source = Source::load(&file.blocks()?)?;
        let outline = Outline::of(source.bytes());
        let is_graphql = !rest::detect(&outline) && graphql::detect(&outline);
        let read = if is_graphql { graphql::read } else { rest::read };
        let mut posts = read(&source.name, source.bytes(), &exports[index])?;
        posts.iter_mut().for_each(|post| post.file = index);
        Ok(posts)
    };
    let mut posts = Vec::new();
    for result in files.par_iter().enumerate().map(read_file).collect::<Vec<_>>() {
        match result {
            Ok(more) if posts.is_empty() => posts = more,
            Ok(more) => posts.extend(more),
            Err(error) => errors.push(error),
        }
    }
    joining::name_pulls(&mut posts, &exports);
    posts
}

/// Every account that posted or wrote anything.
fn accounts(posts: &[Post]) -> HashSet<String> {
    let all = posts.iter().flat_map(|post| [&post.author.login, &post.author.account]);
    all.dedup().unique().cloned().collect()
}

/// The accounts whose posts count: the chosen one, or every bot that reviews.
fn reviewers(
    pulls: &[PullRequest],
    accounts: &HashSet<String>,
    chosen: Option<&str>,
) -> Result<HashSet<String>, String> {
    let reviews = |it: &&Statement| it.shows_a_reviewer() || bots::known(it.reviewer()).is_some();
    let statements = pulls.iter().flat_map(|pull| &pull.statements);
    let bots =
        statements.filter(reviews).map(Statement::reviewer).dedup().unique().sorted().collect_vec();
    let Some(chosen) = chosen else { return Ok(bots.into_iter().map_into().collect()) };
    let account = bots::account(chosen);
    if accounts.contains(&account) || bots.contains(&account.as_str()) {
        return Ok([account].into());
    }
    match bots.iter().filter(|bot| bot.contains(&account)).exactly_one() {
        Ok(&only) => Ok([only.to_owned()].into()),
        Err(_) if bots.is_empty() => {
            Err(format!("--reviewer {chosen} wrote nothing here, nor did any bot"))
        }
        Err(_) => Err(format!(
            "--reviewer {chosen} is not one of the bots here: {}",
            bots.iter().format(", ")
        )),
    }
}

/// What was left out.
fn notes(pulls: &[PullRequest], copied_nodes: usize, is_reviewer_chosen: bool) -> Vec<SourceNote> {
    let mut notes = Vec::new();
    let copies = copied_nodes + pulls.iter().map(|pull| pull.copies).sum::<usize>();
    if copies > 0 {
        notes.push(SourceNote::CommentsExportedTwice { count: copies });
    }
    let notices = pulls.iter().map(|pull| pull.notices).sum();
    if notices > 0 {
        notes.push(SourceNote::NoticesOfNoReview { count: notices });
    }
    let people = pulls.iter().flat_map(|pull| &pull.people).collect_vec();
    if !people.is_empty() && !is_reviewer_chosen {
        let logins = people.iter().copied().filter(|it| !it.is_empty()).unique().cloned().collect();
        notes.push(SourceNote::CommentsByPeople { count: people.len(), logins });
    }
    notes
}
