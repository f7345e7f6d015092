//! A checkout of one commit that lasts as long as its review.

use std::{
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use retrial_corpus::atomic::{self, Tracked};
use tempfile::TempDir;

use super::RecordError;
use crate::git::{Git, ObjectId};

const PREFIX: &str = "retrial-";
const NAME: &str = "checkout";

/// Git reads all of a repository's worktrees to add one, and fails on one that is half made.
static CHANGING_WORKTREES: Mutex<()> = Mutex::new(());

pub(super) struct Worktree<'a> {
    git: &'a Git,
    path: PathBuf,
    _parent: (Tracked, TempDir),
}

impl<'a> Worktree<'a> {
    pub(super) fn add(git: &'a Git, commit: &ObjectId) -> Result<Self, RecordError> {
        let parent = atomic::track(|| TempDir::with_prefix(PREFIX)).map_err(RecordError::Folder)?;
        let path = parent.1.path().canonicalize().map_err(RecordError::Folder)?.join(NAME);
        let _alone = CHANGING_WORKTREES.lock().unwrap_or_else(PoisonError::into_inner);
        forget_interrupted(git)?;
        git.run(&["worktree", "add", "--detach", &path.to_string_lossy(), commit.as_str()])?;
        Ok(Self { git, path, _parent: parent })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }
}

/// An interruption removes our folders, and leaves git's notes of them. The user's own are kept.
fn forget_interrupted(git: &Git) -> Result<(), RecordError> {
    let listed = git.run(&["worktree", "list", "--porcelain"])?;
    let listed = String::from_utf8_lossy(&listed);
    let is_ours = |path: &Path| {
        let parent = path.parent().and_then(Path::file_name).unwrap_or_default();
        path.ends_with(NAME) && parent.to_string_lossy().starts_with(PREFIX) && !path.exists()
    };
    let paths = listed.lines().filter_map(|line| line.strip_prefix("worktree "));
    paths
        .filter(|path| is_ours(path.as_ref()))
        .for_each(|path| _ = git.run(&["worktree", "remove", "--force", path]));
    Ok(())
}

impl Drop for Worktree<'_> {
    fn drop(&mut self) {
        let _alone = CHANGING_WORKTREES.lock().unwrap_or_else(PoisonError::into_inner);
        // If this fails the folder still goes, and git forgets it at its next pruning.
        _ = self.git.run(&["worktree", "remove", "--force", &self.path.to_string_lossy()]);
    }
}
