//! The loops of linked worktrees.
//!
//! Boatstack keeps a store in its worktree's own git folder, which `git worktree remove` deletes.
//! So each has a copy beside the main worktree's stores:
//!
//! ```text
//! .git/boatstack-review/LOOP                      a store of the main worktree
//! .git/worktrees/NAME/boatstack-review/LOOP       a store of a linked one
//! .git/boatstack-review/_worktrees/LOOP/ID        its copy
//! ```

use std::{
    fs,
    path::{Path, PathBuf},
};

use retrial_harness::{
    review_loop::{Instance, LoopHistory},
    sha256_hex,
};
use serde::{Deserialize, Serialize};

use super::{STORES, Store, VERSION};
use crate::InputError;

/// No loop's name can start with `_`.
const COPIES: &str = "_worktrees";
const WORKTREES: &str = "worktrees";
const ORIGIN: &str = "copied-from.json";
const ID_LENGTH: usize = 12;

/// Where a copy's store is or was.
#[derive(PartialEq, Serialize, Deserialize)]
struct CopiedFrom {
    schema_version: u32,
    worktree: String,
    /// The name of its folder, which says whether it is archived.
    folder: String,
}

/// A store as one of its repository's loops. A store and its copy give the same.
pub(super) struct Placed {
    /// The store itself while it exists, since Boatstack may have added to it, and then the copy.
    pub(super) store: Store,
    /// The name of the store's folder.
    pub(super) folder: String,
    /// What tells it from another worktree's loop of the same name, if there is one.
    pub(super) distinction: Option<String>,
}

/// Brings the copies up to date for every linked worktree of the repository whose shared git folder
/// is `common`. Only one caller may do so at a time.
pub fn keep_copies(common: &Path) -> Result<(), InputError> {
    for (worktree, store) in linked_stores(common) {
        // A damaged store must neither spoil its last good copy nor stop another loop.
        let Ok(Some(history)) = store.history() else { continue };
        let Some(copy) = copy_of(&common.join(STORES), &history) else { continue };
        let copied = copy.history().ok().flatten();
        if copied.as_ref().is_some_and(|copied| copied.state.revision > history.state.revision) {
            continue;
        }
        let origin =
            CopiedFrom { schema_version: VERSION, worktree, folder: name_of(store.folder()) };
        if origin_of(&copy).as_ref() != Some(&origin) {
            copy.write(ORIGIN, &origin)?;
        }
        store.copy_documents_to(&copy)?;
        if copied.as_ref() != Some(&history) {
            copy.replace_history(history)?;
        }
    }
    Ok(())
}

/// What to read for a path that a user named.
///
/// `.git/boatstack-review` means the loops of the whole repository, from whichever worktree, even
/// though `.git` is a file in a linked one. Any other path means itself.
pub(crate) fn paths_meant_by(path: &Path) -> Vec<PathBuf> {
    let is_stores = |folder: &&Path| folder.ends_with(Path::new(".git").join(STORES));
    let Some(stores) = path.ancestors().find(is_stores) else { return vec![path.into()] };
    let (Some(dot_git), Ok(inside)) = (stores.parent(), path.strip_prefix(stores)) else {
        return vec![path.into()];
    };
    let own = followed(dot_git, "gitdir:").unwrap_or_else(|| dot_git.into());
    let common = followed(&own.join("commondir"), "").unwrap_or_else(|| own.clone());
    let shared = common.join(STORES);
    if inside != "" {
        let mut places = [own.join(STORES), shared.clone(), shared.join(COPIES)].into_iter();
        let found = places.find_map(|place| Some(place.join(inside)).filter(|path| path.exists()));
        return vec![found.unwrap_or_else(|| path.into())];
    }
    // Boatstack makes no copies.
    let has_copy = |store: &Store| {
        let copy = store.history().ok().flatten().and_then(|history| copy_of(&shared, &history));
        copy.is_some_and(|copy| super::is_store(copy.folder()))
    };
    let linked = linked_stores(&common).into_iter().map(|(_, store)| store);
    let mut paths: Vec<PathBuf> =
        linked.filter(|store| !has_copy(store)).map(|store| store.folder().into()).collect();
    if shared.exists() || paths.is_empty() {
        paths.insert(0, if common == dot_git { path.into() } else { shared });
    }
    paths
}

/// Places the store or copy in `folder`.
pub(super) fn place(folder: &Path) -> Placed {
    let named = Store::at(folder);
    let real = folder.canonicalize().unwrap_or_default();
    let origin = origin_of(&named);
    let name = origin.as_ref().map_or_else(|| name_of(&real), |origin| origin.folder.clone());
    let history = named.history().ok().flatten();
    let (Some(shared), Some(history)) = (shared_folder_above(&real), history) else {
        return Placed { store: named, folder: name, distinction: None };
    };

    let id = loop_id(&history);
    let in_main = Store::at(shared.join(&name));
    let in_worktree = origin.map(|origin| {
        Store::at(shared.with_file_name(WORKTREES).join(origin.worktree).join(STORES).join(&name))
    });
    // Someone may have moved the store to the main worktree, to go on with it there.
    let originals = in_worktree.into_iter().chain([in_main.clone()]);
    let store = originals.into_iter().find(|store| id_of(store) == id).unwrap_or(named);

    let copy = copy_of(&shared, &history).filter(|copy| copy.folder().exists());
    let is_ambiguous = copy.is_some_and(|copy| {
        let siblings = copy.folder().parent().map(folders_in).unwrap_or_default();
        let others = siblings.into_iter().filter(|other| other != copy.folder()).map(Store::at);
        let mut others = others.filter_map(|other| origin_of(&other));
        match id_of(&in_main) {
            Some(main_id) => Some(main_id) != id,
            None => others.any(|other| other.folder == name),
        }
    });
    Placed { store, folder: name, distinction: id.filter(|_| is_ambiguous) }
}

/// The main worktree's folder of stores, if `store` is a copy or belongs to a linked worktree.
fn shared_folder_above(store: &Path) -> Option<PathBuf> {
    let above: Vec<&Path> = store.ancestors().skip(1).collect();
    match above[..] {
        [_, copies, shared, ..] if copies.ends_with(COPIES) => Some(shared.into()),
        [stores, _, worktrees, common, ..]
            if stores.ends_with(STORES) && worktrees.ends_with(WORKTREES) =>
        {
            Some(common.join(STORES))
        }
        _ => None,
    }
}

/// Each store of each linked worktree, with git's name for that worktree.
fn linked_stores(common: &Path) -> Vec<(String, Store)> {
    let mut stores = Vec::new();
    for worktree in folders_in(&common.join(WORKTREES)) {
        let folders = folders_in(&worktree.join(STORES)).into_iter();
        stores.extend(folders.map(|folder| (name_of(&worktree), Store::at(folder))));
    }
    stores
}

fn copy_of(shared: &Path, history: &LoopHistory) -> Option<Store> {
    let instance: Instance = history.state.instance_id.parse().ok()?;
    Some(Store::at(shared.join(COPIES).join(instance.as_str()).join(loop_id(history)?)))
}

/// Names are used again, and change on archiving. A loop's first receipt is its own for good.
fn loop_id(history: &LoopHistory) -> Option<String> {
    history.receipts.first().map(|first| sha256_hex(&first.id)[..ID_LENGTH].to_owned())
}

fn id_of(store: &Store) -> Option<String> {
    loop_id(&store.history().ok()??)
}

fn origin_of(copy: &Store) -> Option<CopiedFrom> {
    copy.read(ORIGIN).ok()?
}

/// The folder that one of git's pointer files names, after `label`.
fn followed(pointer: &Path, label: &str) -> Option<PathBuf> {
    let text = fs::read_to_string(pointer).ok()?;
    pointer.parent()?.join(text.strip_prefix(label)?.trim()).canonicalize().ok()
}

fn folders_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut folders: Vec<_> = entries.map(|entry| entry.path()).filter(|p| p.is_dir()).collect();
    folders.sort();
    folders
}

fn name_of(folder: &Path) -> String {
    folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
