//! Runs git so that the user's settings and environment cannot change the answer.
//!
//! Nothing here runs a hook, a diff driver or a file system monitor, and only a fetch reaches a
//! network.

pub mod cache;
mod objects;
mod worktree;

use std::{
    env,
    ffi::OsStr,
    fs, io,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

pub use objects::{EntryKind, GitTreeEntry, Object, ObjectId, Objects, Tree};
pub use worktree::{DirtyFile, IndexEntry, WorktreeStatus};

const FETCH: [&str; 5] =
    ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("cannot run git: {0}; check that it is installed and on PATH")]
    Unavailable(#[from] io::Error),
    #[error("git {command} failed: {message}")]
    Failed { command: String, status: Option<i32>, message: String },
    #[error("`{0}` names no commit in this repository; fetch it, or name another revision")]
    UnknownRevision(String),
    #[error("{0} and {1} share no history; if this is a shallow clone, `git fetch --unshallow`")]
    NoMergeBase(ObjectId, ObjectId),
    #[error(
        "object {0} is missing; in a partial clone, `git fetch --refetch --no-filter origin` \
         (git 2.36 or later) fetches all that a review may read"
    )]
    MissingObject(ObjectId),
    #[error("git {0} printed something unexpected")]
    Unexpected(&'static str),
}

#[derive(Clone, Debug)]
pub struct Git {
    root: PathBuf,
    git_dir: PathBuf,
    common_dir: PathBuf,
    object_dir: PathBuf,
    object_format: String,
}

impl Git {
    /// Opens the repository that holds `folder`.
    pub fn open(folder: &Path) -> Result<Self, GitError> {
        let question = "rev-parse --path-format=absolute --show-toplevel --git-dir \
                        --git-common-dir --git-path objects --show-object-format";
        let answer = checked("rev-parse", command(folder).args(question.split(' ')).output()?)?;
        match String::from_utf8_lossy(&answer).lines().collect::<Vec<_>>()[..] {
            [root, git_dir, common_dir, object_dir, object_format] => Ok(Self {
                root: root.into(),
                git_dir: git_dir.into(),
                common_dir: common_dir.into(),
                object_dir: object_dir.into(),
                object_format: object_format.into(),
            }),
            _ => Err(GitError::Unexpected("rev-parse")),
        }
    }

    /// [`Self::open`] and [`Self::objects`] in the time of one, as both wait for git to start.
    pub fn open_with_objects(folder: &Path) -> Result<(Self, Objects), GitError> {
        let objects = Objects::start(command(folder))?;
        Ok((Self::open(folder)?, objects))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// This worktree's own git folder.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// The git folder that all of the repository's worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// Starts a reader of revisions and objects.
    pub fn objects(&self) -> Result<Objects, GitError> {
        Objects::start(command(&self.root))
    }

    /// Fetches those of `commits` that are not here from `origin`, with git's own credentials.
    /// It changes no ref.
    pub fn fetch_missing(&self, commits: &[&str]) -> Result<(), GitError> {
        let mut objects = self.objects()?;
        let missing: Vec<_> =
            commits.iter().filter(|commit| objects.commit(commit).is_err()).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let mut git = command(&self.root);
        pass_transport_settings(&mut git);
        checked("fetch", git.args(FETCH).arg("origin").args(missing).output()?).map(drop)
    }

    /// The best common ancestor of two commits.
    pub fn merge_base(&self, a: &ObjectId, b: &ObjectId) -> Result<ObjectId, GitError> {
        match self.run(&["merge-base", a.as_str(), b.as_str()]) {
            Ok(id) => ObjectId::parse(id.trim_ascii()).ok_or(GitError::Unexpected("merge-base")),
            Err(GitError::Failed { status: Some(1), .. }) => {
                Err(GitError::NoMergeBase(a.clone(), b.clone()))
            }
            Err(error) => Err(error),
        }
    }

    /// Whether `commit` is `tip` or in its history.
    pub fn is_ancestor(&self, commit: &ObjectId, tip: &ObjectId) -> Result<bool, GitError> {
        match self.run(&["merge-base", "--is-ancestor", commit.as_str(), tip.as_str()]) {
            Ok(_) => Ok(true),
            Err(GitError::Failed { status: Some(1), .. }) => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// The difference between two commits. `options` are those of `git diff-tree`, such as
    /// `--patch`, `--unified=0`, `--find-renames`, or `--name-status -z`.
    pub fn diff(
        &self,
        from: &ObjectId,
        to: &ObjectId,
        options: &[&str],
    ) -> Result<Vec<u8>, GitError> {
        let pinned = ["diff-tree", "-r", "--full-index", from.as_str(), to.as_str()];
        self.run_on_objects(&[&pinned, options].concat())
    }

    /// Runs a command that needs only objects, named by id, such as `grep` or `ls-tree`.
    ///
    /// It runs in an empty repository that borrows this one's objects. That is the only way to
    /// shut out every setting and attribute: no option turns off `info/attributes`.
    pub fn run_on_objects(&self, arguments: &[&str]) -> Result<Vec<u8>, GitError> {
        let (_tracked, scratch) = retrial_corpus::atomic::track(tempfile::tempdir)?;
        let config = format!(
            "[core]\nrepositoryFormatVersion = 1\nbare = true\nquotePath = false\n\
             attributesFile = /dev/null\n[extensions]\nobjectFormat = {}\n",
            self.object_format
        );
        fs::create_dir(scratch.path().join("refs"))?;
        fs::write(scratch.path().join("HEAD"), "ref: refs/heads/none\n")?;
        fs::write(scratch.path().join("config"), config)?;
        let mut git = command(scratch.path());
        git.env_remove("GIT_CONFIG_COUNT").env_remove("GIT_CONFIG_PARAMETERS");
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        git.env("GIT_ATTR_NOSYSTEM", "1");
        git.env("GIT_DIR", ".").env("GIT_OBJECT_DIRECTORY", &self.object_dir);
        checked(arguments[0], git.args(arguments).output()?)
    }

    /// Runs a command that needs refs, history or the index. The user's settings are read, since
    /// `safe.directory` is among them, so give it plumbing or spell out every option.
    pub fn run(&self, arguments: &[&str]) -> Result<Vec<u8>, GitError> {
        checked(arguments[0], command(&self.root).args(arguments).output()?)
    }
}

fn command(folder: &Path) -> Command {
    let mut git = Command::new("git");
    for (name, _) in env::vars_os().filter(|(name, _)| redirects_git(name)) {
        git.env_remove(name);
    }
    git.envs([
        ("GIT_LITERAL_PATHSPECS", "1"),
        ("GIT_NO_LAZY_FETCH", "1"),
        ("GIT_NO_REPLACE_OBJECTS", "1"),
        ("GIT_OPTIONAL_LOCKS", "0"),
        ("LC_ALL", "C"),
    ]);
    git.arg("-C").arg(folder);
    git.args(["-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null"]);
    git.stdin(Stdio::null());
    git
}

/// Gives a fetch the user's settings for SSH and TLS, and keeps it from asking at the terminal.
fn pass_transport_settings(git: &mut Command) {
    let is_of_transport = |name: &OsStr| {
        name.to_str().is_some_and(|it| it.starts_with("GIT_SS") || it == "GIT_ASKPASS")
    };
    git.envs(env::vars_os().filter(|(name, _)| is_of_transport(name)));
    git.env("GIT_TERMINAL_PROMPT", "0");
}

/// Whether a variable could point git at other data or change what it prints.
fn redirects_git(name: &OsStr) -> bool {
    let kept = |name: &str| {
        name.starts_with("CONFIG_") || matches!(name, "EXEC_PATH" | "CEILING_DIRECTORIES")
    };
    name.to_str().and_then(|name| name.strip_prefix("GIT_")).is_some_and(|name| !kept(name))
}

fn checked(command: &str, output: Output) -> Result<Vec<u8>, GitError> {
    if output.status.success() {
        return Ok(output.stdout);
    }
    let message = String::from_utf8_lossy(&output.stderr);
    let message = message.trim().trim_start_matches("fatal: ");
    if let Some(id) = message.strip_prefix("unable to read ").and_then(ObjectId::parse) {
        return Err(GitError::MissingObject(id));
    }
    let command = command.into();
    let status = output.status.code();
    Err(GitError::Failed { command, status, message: message.into() })
}
