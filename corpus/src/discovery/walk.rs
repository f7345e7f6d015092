//! Lists the files under a folder, each once.

use std::{
    collections::{HashSet, VecDeque},
    fs, io,
    path::{Path, PathBuf},
};

use crate::{
    InputError,
    files::{atomic, natural_order},
    readers::boatstack,
};

/// Folders that are large and hold no reviews. They are read if they are named.
const SKIPPED: [&str; 5] = [".git", ".hg", ".svn", ".venv", "node_modules"];

/// One thing in a folder. `real` is its path without links.
pub(super) enum Item {
    File { path: PathBuf, real: PathBuf, size: u64 },
    Store { path: PathBuf, real: PathBuf },
    Skipped(PathBuf),
    Unreadable(PathBuf, InputError),
}

impl Item {
    fn path(&self) -> &Path {
        match self {
            Self::File { path, .. } | Self::Store { path, .. } => path,
            Self::Skipped(path) | Self::Unreadable(path, _) => path,
        }
    }
}

/// Everything under `root`, in natural order.
pub(super) fn walk(root: &Path) -> Vec<Item> {
    let mut walk = Walk::default();
    walk.links.push_back(root.to_owned());
    // Links wait until last, so that a file goes by its own name and not by `latest`.
    while let Some(link) = walk.links.pop_front() {
        match fs::canonicalize(&link) {
            Ok(real) => walk.pending.push((link, real)),
            Err(error) => walk.fail(link, &error),
        }
        while let Some((path, real)) = walk.pending.pop() {
            walk.visit(&path, real).unwrap_or_else(|error| walk.fail(path, &error));
        }
    }
    walk.items.sort_by(|a, b| natural_order(a.path(), b.path()));
    walk.items
}

#[derive(Default)]
struct Walk {
    pending: Vec<(PathBuf, PathBuf)>,
    links: VecDeque<PathBuf>,
    visited: HashSet<PathBuf>,
    items: Vec<Item>,
}

impl Walk {
    fn visit(&mut self, path: &Path, real: PathBuf) -> io::Result<()> {
        let metadata = fs::metadata(path)?;
        let path = path.to_owned();
        let is_skipped =
            !self.visited.is_empty() && SKIPPED.iter().any(|name| path.ends_with(name));
        if is_skipped || !self.visited.insert(real.clone()) {
            self.items.push(Item::Skipped(path));
        } else if metadata.is_file() {
            self.items.push(Item::File { path, real, size: metadata.len() });
        } else if !metadata.is_dir() {
            self.items.push(Item::Skipped(path));
        } else if boatstack::is_store(&path) {
            self.items.push(Item::Store { path, real });
        } else {
            let mut entries = path.read_dir()?.collect::<io::Result<Vec<_>>>()?;
            entries.sort_by_cached_key(fs::DirEntry::file_name);
            for entry in entries {
                let kind = entry.file_type()?;
                if kind.is_file() && atomic::is_draft(&entry.path()) {
                    self.items.push(Item::Skipped(entry.path()));
                } else if kind.is_symlink() {
                    self.links.push_back(entry.path());
                } else {
                    self.pending.push((entry.path(), real.join(entry.file_name())));
                }
            }
        }
        Ok(())
    }

    fn fail(&mut self, path: PathBuf, error: &io::Error) {
        let error = InputError::unreadable(&path, error);
        self.items.push(Item::Unreadable(path, error));
    }
}
