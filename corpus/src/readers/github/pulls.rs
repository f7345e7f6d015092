//! Which pull request a post belongs to.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
    sync::Arc,
};

use itertools::Itertools;

use crate::files::{absolute, folder_name};

/// A pull request. One that no URL names is known by its file.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Pull {
    pub(super) id: String,
    folder: Option<Arc<Path>>,
}

impl Pull {
    /// From the URL of a pull request or of anything in it, on the site or in the API.
    pub(super) fn of_url(url: &str) -> Option<Self> {
        url.split('/').tuple_windows().find_map(|(owner, repository, kind, rest)| {
            let number = rest.split(|c: char| !c.is_ascii_digit()).next()?;
            let is_pull = matches!(kind, "pull" | "pulls" | "issues") && !number.is_empty();
            is_pull.then(|| Self { id: format!("{owner}/{repository}#{number}"), folder: None })
        })
    }

    /// What the files of one export have in common: `pr-7` for `pr-7.comments.json`.
    pub(super) fn of_file(path: &Path) -> Self {
        const KINDS: [&str; 11] = [
            "", "comment", "comments", "review", "reviews", "inline", "issue", "issues", "thread",
            "threads", "view",
        ];
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let words = name.split('.').next().unwrap_or_default().split(['-', '_', ' ']);
        let stem = words.filter(|word| !KINDS.contains(&word.to_lowercase().as_str())).join("-");
        let folder = path.parent().unwrap_or(Path::new(""));
        Self {
            id: if stem.is_empty() || stem == "pr" { folder_name(folder) } else { stem },
            folder: Some(absolute(&Path::new(".").join(folder)).into()),
        }
    }

    /// One of the pull requests of a file that gives their numbers, but no repository.
    pub(super) fn with_number(&self, number: u64) -> Self {
        Self { id: format!("pr-{number}"), folder: self.folder.clone() }
    }

    pub(super) fn is_named_by_url(&self) -> bool {
        self.folder.is_none()
    }

    /// The last number in its id.
    fn number(&self) -> Option<&str> {
        self.id.rsplit(|c: char| !c.is_ascii_digit()).next().filter(|digits| !digits.is_empty())
    }
}

/// The pull requests that URLs name, by the export that they are in.
#[derive(Default)]
pub(super) struct NamedPulls {
    by_export: HashMap<Pull, HashSet<Pull>>,
    by_number: HashMap<Pull, HashSet<Pull>>,
}

impl NamedPulls {
    pub(super) fn add(&mut self, export: &Pull, named: &Pull) {
        self.by_export.entry(export.clone()).or_default().insert(named.clone());
        if let Some(key) = number_in_folder(named, export) {
            self.by_number.entry(key).or_default().insert(named.clone());
        }
    }

    /// The pull request that `unnamed` is, if the files beside it leave only one.
    pub(super) fn find(&self, unnamed: &Pull) -> Option<&Pull> {
        let named = match number_in_folder(unnamed, unnamed) {
            Some(key) if self.by_number.contains_key(&key) => &self.by_number[&key],
            _ => self.by_export.get(unnamed)?,
        };
        named.iter().exactly_one().ok()
    }
}

fn number_in_folder(pull: &Pull, export: &Pull) -> Option<Pull> {
    Some(Pull { id: pull.number()?.to_owned(), folder: export.folder.clone() })
}
