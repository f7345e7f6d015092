//! A checkout of one commit that lasts as long as its review.

use std::{
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use retrial_corpus::atomic::{self, Tracked};
use tempfile::TempDir;

use super::RecordError;
use crate::git::{Git, ObjectId};

/// Git reads all of a repository's worktrees to add one, and fails on one that is half made.
static CHANGING_WORKTREES: Mutex<()> = Mutex::new(());

pub(super) struct Worktree<'a> {
    git: &'a Git,
    path: PathBuf,
    _parent: (Tracked, TempDir),
}

impl<'a> Worktree<'a> {
    pub(super) fn add(git: &'a Git, commit: &ObjectId) -> Result<Self, RecordError> {
        let parent =
            atomic::track(|| TempDir::with_prefix("retrial-")).map_err(RecordError::Folder)?;
        let path = parent.1.path().canonicalize().map_err(RecordError::Folder)?.join("checkout");
        let _alone = CHANGING_WORKTREES.lock().unwrap_or_else(PoisonError::into_inner);
        git.run(&["worktree", "add", "--detach", &path.to_string_lossy(), commit.as_str()])?;
        Ok(Self { git, path, _parent: parent })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Worktree<'_> {
    fn drop(&mut self) {
        let _alone = CHANGING_WORKTREES.lock().unwrap_or_else(PoisonError::into_inner);
        // If this fails the folder still goes, and git forgets it at its next pruning.
        _ = self.git.run(&["worktree", "remove", "--force", &self.path.to_string_lossy()]);
    }
}
