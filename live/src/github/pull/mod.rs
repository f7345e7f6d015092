//! Saves the review history of a repository's newest pull requests, a file for each.

mod lists;

use std::{
    fs,
    path::{Path, PathBuf},
};

use itertools::Itertools;
use jiff::Timestamp;
use retrial_corpus::{InputError, atomic};
use serde_json::{Value, json};

use super::{GitHub, GitHubError, Repository, history};

/// More would risk GitHub's ten seconds for a query.
const PULL_REQUESTS_IN_A_QUERY: usize = 10;

pub struct PullOptions {
    pub repository: Repository,
    pub limit: usize,
    /// Pull requests that were opened before this are left out.
    pub since: Option<Timestamp>,
    pub folder: Option<PathBuf>,
    /// Where to write Gaston's historical manifest.
    pub manifest: Option<PathBuf>,
    /// Where to write a corpus for `--cases`.
    pub corpus: Option<PathBuf>,
}

pub enum PullEvent {
    /// This many are new or changed.
    Listed(usize),
    Saved(usize),
}

pub struct Pulled {
    pub folder: PathBuf,
    pub fetched: usize,
    pub unchanged: usize,
}

/// Each file is written whole as it comes, so running it again goes on where it stopped.
pub fn pull(
    github: &GitHub,
    options: &PullOptions,
    mut on_event: impl FnMut(PullEvent),
) -> Result<Pulled, GitHubError> {
    let repository = &options.repository;
    let usual = || Path::new(".private/github").join(&repository.owner).join(&repository.name);
    let folder = options.folder.clone().unwrap_or_else(usual);
    let path_of = |number: u32| folder.join(format!("pr-{number}.json"));
    let saved = |number| serde_json::from_slice::<Value>(&fs::read(path_of(number)).ok()?).ok();

    let newest = newest(github, options)?;
    let mut due = Vec::new();
    for (number, listed) in &newest {
        match saved(*number) {
            Some(saved) if saved["url"] != listed["url"] => {
                let why =
                    "it is not of this repository, so it was left alone; name another --output";
                return Err(InputError::new(path_of(*number), why).into());
            }
            Some(saved) if version(&saved) == version(listed) => {}
            _ => due.push(*number),
        }
    }
    on_event(PullEvent::Listed(due.len()));
    for numbers in due.chunks(PULL_REQUESTS_IN_A_QUERY) {
        for (&number, pull) in numbers.iter().zip(load(github, repository, numbers)?) {
            atomic::write_private(&path_of(number), |out| {
                out.write_all(history::export(&pull).as_bytes())
            })?;
        }
        on_event(PullEvent::Saved(numbers.len()));
    }

    let oldest_first = || newest.iter().rev().filter_map(|&(number, _)| saved(number));
    if let Some(path) = &options.manifest {
        lists::write(path, lists::manifest(repository, oldest_first()))?;
    }
    if let Some(path) = &options.corpus {
        lists::write(path, lists::corpus(repository, oldest_first()))?;
    }
    Ok(Pulled { folder, fetched: due.len(), unchanged: newest.len() - due.len() })
}

/// A query for several large pull requests may time out where one for each would not.
fn load(
    github: &GitHub,
    repository: &Repository,
    numbers: &[u32],
) -> Result<Vec<Value>, GitHubError> {
    match history::load(github, repository, numbers) {
        Err(GitHubError::Unavailable { .. }) if numbers.len() > 1 => numbers
            .iter()
            .map(|&number| history::load(github, repository, &[number]))
            .flatten_ok()
            .collect(),
        loaded => loaded,
    }
}

/// What changes when a pull request does. Resolving a thread leaves its time as it was.
fn version(pull: &Value) -> (&Value, Vec<&Value>) {
    let threads = pull["reviewThreads"]["nodes"].as_array().into_iter().flatten();
    (&pull["updatedAt"], threads.take(100).map(|thread| &thread["isResolved"]).collect())
}

/// The number of each, and enough of it to tell its [`version`].
fn newest(github: &GitHub, options: &PullOptions) -> Result<Vec<(u32, Value)>, GitHubError> {
    const QUERY: &str = "query($owner: String!, $name: String!, $first: Int!, $after: String) { \
        repository(owner: $owner, name: $name) { \
        pullRequests(first: $first, after: $after, orderBy: {field: CREATED_AT, direction: DESC}) { \
        pageInfo { hasNextPage endCursor } \
        nodes { number url createdAt updatedAt reviewThreads(first: 100) { nodes { isResolved } } } } } }";
    let Repository { owner, name } = &options.repository;
    let mut all = Vec::new();
    let mut after = Value::Null;
    while all.len() < options.limit {
        let first = (options.limit - all.len()).min(100);
        let mut data = github
            .query(QUERY, json!({"owner": owner, "name": name, "first": first, "after": after}))?;
        let mut page = history::taken(&mut data, "/repository/pullRequests")?;
        for pull in page["nodes"].as_array().ok_or_else(history::unexpected)? {
            let opened = pull["createdAt"].as_str().and_then(|time| time.parse::<Timestamp>().ok());
            if options.since.zip(opened).is_some_and(|(since, opened)| opened < since) {
                return Ok(all);
            }
            let number = pull["number"].as_u64().and_then(|number| number.try_into().ok());
            all.push((number.ok_or_else(history::unexpected)?, pull.clone()));
        }
        if page["pageInfo"]["hasNextPage"] != true {
            break;
        }
        after = page["pageInfo"]["endCursor"].take();
    }
    Ok(all)
}
