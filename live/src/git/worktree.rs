//! The state of the worktree and the index.

use std::{env, path::Path};

use itertools::Itertools;

use super::{EntryKind, Git, GitError, ObjectId, checked, command};

/// A tracked path that differs from `HEAD`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DirtyFile {
    /// Git's two status letters: for the index, then for the worktree.
    pub letters: String,
    /// The path from the top of the worktree.
    pub path: String,
}

/// What is checked out, and how the worktree differs from it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WorktreeStatus {
    /// The branch, unless `HEAD` is detached.
    pub branch: Option<String>,
    /// The commit, unless there is none yet.
    pub head: Option<ObjectId>,
    /// Changes to tracked files, staged or not.
    pub changes: Vec<DirtyFile>,
}

/// A path that the next commit would hold.
#[derive(Clone, Debug)]
pub struct IndexEntry {
    /// The path from the top of the worktree.
    pub path: String,
    pub kind: EntryKind,
    /// Its staged content.
    pub id: ObjectId,
}

impl Git {
    /// Compares the worktree and the index with `HEAD`.
    ///
    /// The user's line-ending settings and clean filters (such as Git LFS) apply, because they
    /// define what an unchanged file looks like on disk.
    pub fn status(&self) -> Result<WorktreeStatus, GitError> {
        let question = "status --porcelain=v2 -z --branch --no-ahead-behind --no-renames \
                        --untracked-files=no --ignore-submodules=untracked";
        let answer = self.run(&question.split(' ').collect_vec())?;
        let mut status = WorktreeStatus::default();
        for record in String::from_utf8_lossy(&answer).split_terminator('\0') {
            if let Some(id) = record.strip_prefix("# branch.oid ") {
                status.head = ObjectId::parse(id);
            } else if let Some(name) = record.strip_prefix("# branch.head ") {
                status.branch = (name != "(detached)").then(|| name.into());
            } else if !record.starts_with('#') {
                status.changes.push(change(record).ok_or(GitError::Unexpected("status"))?);
            }
        }
        Ok(status)
    }

    /// Everything that is tracked or staged.
    pub fn index(&self) -> Result<Vec<IndexEntry>, GitError> {
        let mut git = command(&self.root);
        // During `git commit --all` or `git commit PATH`, a hook is given a temporary index, and
        // that is the one about to be committed.
        let in_use = env::var_os("GIT_INDEX_FILE").and_then(|f| Path::new(&f).canonicalize().ok());
        git.envs(in_use.filter(|f| f.starts_with(&self.git_dir)).map(|f| ("GIT_INDEX_FILE", f)));
        git.args(["ls-files", "--stage", "-z"]);
        let answer = checked("ls-files", git.output()?)?;
        let answer = String::from_utf8_lossy(&answer);
        let entries: Option<_> = answer.split_terminator('\0').map(index_entry).collect();
        entries.ok_or(GitError::Unexpected("ls-files"))
    }
}

fn change(record: &str) -> Option<DirtyFile> {
    let fields = if record.starts_with('u') { 11 } else { 9 };
    let mut fields = record.splitn(fields, ' ');
    Some(DirtyFile { letters: fields.nth(1)?.replace('.', " "), path: fields.last()?.into() })
}

fn index_entry(record: &str) -> Option<IndexEntry> {
    let (about, path) = record.split_once('\t')?;
    let (mode, id, _stage) = about.split(' ').collect_tuple()?;
    let kind = EntryKind::of_mode(mode.as_bytes());
    Some(IndexEntry { path: path.into(), kind, id: ObjectId::parse(id)? })
}
