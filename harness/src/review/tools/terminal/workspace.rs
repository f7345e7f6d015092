//! The paths of the head commit, as folders under `/workspace`.

use std::{
    cell::Cell,
    collections::{BTreeMap, HashMap},
};

use super::refusal::Refusal;
use crate::review::tools::TreeEntry;

const MOUNT: &str = "/workspace";
const ROOT: Node = Node { path: "", kind: Kind::Folder, size: 0 };
const MOST_VISITS: usize = 1_000_000;
const MOST_PATH_BYTES: usize = 100_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    File,
    Folder,
    Link,
    /// A folder whose files are in another repository.
    Submodule,
}

#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    /// From the root of the repository.
    pub(super) path: &'a str,
    pub(super) kind: Kind,
    pub(super) size: usize,
}

impl<'a> Node<'a> {
    pub(super) fn name(self) -> &'a str {
        folder_and_name(self.path).1
    }

    pub(super) fn is_hidden(self) -> bool {
        self.name().starts_with('.')
    }

    pub(super) fn is_folder(self) -> bool {
        matches!(self.kind, Kind::Folder | Kind::Submodule)
    }
}

/// A node, as a command reached it.
pub(super) struct Visit<'a> {
    pub(super) node: Node<'a>,
    /// Its path as the program prints it.
    pub(super) shown: String,
    /// 0 if the command names it.
    pub(super) depth: usize,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum PathError {
    #[error("No such file or directory")]
    Missing,
    #[error("Not a directory")]
    NotFolder,
    #[error("Only paths inside {MOUNT} can be read")]
    Outside,
    #[error("Symbolic links are not followed")]
    ThroughLink,
    #[error("The files of a submodule cannot be read")]
    InSubmodule,
}

pub(super) struct Workspace<'a> {
    /// What each folder holds, by name.
    folders: HashMap<&'a str, BTreeMap<&'a str, Node<'a>>>,
    visits: Cell<usize>,
    path_bytes: Cell<usize>,
}

impl<'a> Workspace<'a> {
    pub(super) fn new(tree: &'a [TreeEntry]) -> Self {
        let mut folders: HashMap<_, BTreeMap<_, _>> = HashMap::new();
        for entry in tree {
            let kind = match entry.kind {
                "link" => Kind::Link,
                "submodule" => Kind::Submodule,
                _ => Kind::File,
            };
            let mut node = Node { path: &entry.path, kind, size: entry.size };
            while !node.path.is_empty() {
                let (folder, name) = folder_and_name(node.path);
                if folders.entry(folder).or_default().insert(name, node).is_some() {
                    break;
                }
                node = Node { path: folder, ..ROOT };
            }
        }
        Self { folders, visits: Cell::new(0), path_bytes: Cell::new(0) }
    }

    /// The node at a path as a command spells it.
    pub(super) fn find(&self, path: &str) -> Result<Node<'a>, PathError> {
        let relative = match path.strip_prefix(MOUNT) {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => rest,
            _ if path.starts_with('/') => return Err(PathError::Outside),
            _ if path.is_empty() => return Err(PathError::Missing),
            _ => path,
        };
        relative.split('/').try_fold(ROOT, |node, name| self.step(node, name))
    }

    fn step(&self, from: Node<'a>, name: &str) -> Result<Node<'a>, PathError> {
        match (from.kind, name) {
            (Kind::File, _) => Err(PathError::NotFolder),
            (Kind::Link, _) => Err(PathError::ThroughLink),
            (_, "" | ".") => Ok(from),
            (_, "..") if from.path.is_empty() => Err(PathError::Outside),
            (_, "..") => Ok(Node { path: folder_and_name(from.path).0, ..ROOT }),
            (Kind::Submodule, _) => Err(PathError::InSubmodule),
            (Kind::Folder, _) => {
                let child = self.folders.get(from.path).and_then(|folder| folder.get(name));
                child.copied().ok_or(PathError::Missing)
            }
        }
    }

    /// What `node` holds, sorted by name.
    pub(super) fn children(&self, node: Node) -> Result<Vec<Node<'a>>, Refusal> {
        let Some(folder) = self.folders.get(node.path) else { return Ok(Vec::new()) };
        spend(&self.visits, folder.len(), MOST_VISITS, "paths visited by one command")?;
        Ok(folder.values().copied().collect())
    }

    /// Passes `start` and what lies below it to `enter`, which says whether to go into a folder.
    pub(super) fn walk(
        &self,
        start: Visit<'a>,
        mut enter: impl FnMut(&Visit<'a>) -> bool,
    ) -> Result<(), Refusal> {
        let mut pending = vec![start];
        while let Some(visit) = pending.pop() {
            if enter(&visit) && visit.node.is_folder() {
                for node in self.children(visit.node)?.into_iter().rev() {
                    let shown = join(&visit.shown, node.name());
                    spend(&self.path_bytes, shown.len(), MOST_PATH_BYTES, "bytes of paths")?;
                    pending.push(Visit { node, shown, depth: visit.depth + 1 });
                }
            }
        }
        Ok(())
    }
}

fn spend(spent: &Cell<usize>, more: usize, most: usize, unit: &'static str) -> Result<(), Refusal> {
    spent.set(spent.get() + more);
    if spent.get() > most { Err(Refusal::TooMany(most, unit)) } else { Ok(()) }
}

pub(super) fn join(folder: &str, name: &str) -> String {
    let slash = if folder.is_empty() || folder.ends_with('/') { "" } else { "/" };
    [folder, slash, name].concat()
}

pub(super) fn folder_and_name(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}
