//! What is where in the data folder.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use retrial_corpus::InputError;
use retrial_live::git::cache::LAST_USE;

use crate::{
    ServerError,
    job::{Job, Target, now},
};

pub(crate) struct DataFolder(PathBuf);

impl DataFolder {
    pub(crate) fn at(path: &Path) -> Self {
        Self(path.into())
    }

    /// Makes it if need be, and keeps other services out while the result is open.
    pub(crate) fn take(&self) -> Result<File, ServerError> {
        let create = || {
            let mut builder = fs::DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
            for folder in [self.recordings(), self.unfinished(), self.clones(), self.packages()] {
                builder.recursive(true).create(folder)?;
            }
            File::create(self.0.join("serve.lock"))
        };
        let lock = create().map_err(|error| self.cannot_use(&error))?;
        match lock.try_lock() {
            Ok(()) => Ok(lock),
            Err(fs::TryLockError::WouldBlock) => Err(ServerError::InUse(self.0.clone())),
            Err(fs::TryLockError::Error(error)) => Err(self.cannot_use(&error).into()),
        }
    }

    pub(crate) fn database(&self) -> PathBuf {
        self.0.join("jobs.sqlite")
    }

    pub(crate) fn labels(&self) -> PathBuf {
        self.0.join("labels.csv")
    }

    /// The reviews that were delivered, which are the history to calibrate on.
    pub(crate) fn recordings(&self) -> PathBuf {
        self.0.join("recordings")
    }

    /// A review that was superseded or never ended is no round of its pull request, so it stays here.
    fn unfinished(&self) -> PathBuf {
        self.0.join("unfinished")
    }

    fn clones(&self) -> PathBuf {
        self.0.join("cache/git")
    }

    pub(crate) fn packages(&self) -> PathBuf {
        self.0.join("cache/packages")
    }

    pub(crate) fn clone_for(&self, target: &Target) -> PathBuf {
        self.clones().join(target.repository_id.to_string())
    }

    /// Where the job's recording is, or is to begin.
    pub(crate) fn recording_of(&self, job: &Job, target: &Target) -> PathBuf {
        let name = file_name(job, target);
        let delivered = self.recordings().join(&name);
        if delivered.exists() { delivered } else { self.unfinished().join(name) }
    }

    /// Moves the job's recording, if it has one, among those that were delivered.
    pub(crate) fn file_as_delivered(&self, job: &Job, target: &Target) -> Result<(), InputError> {
        let name = file_name(job, target);
        match fs::rename(self.unfinished().join(&name), self.recordings().join(name)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(self.cannot_use(&error)),
            _ => Ok(()),
        }
    }

    /// Keeps a recording that cannot be gone on with, and makes way for a new one.
    pub(crate) fn set_aside(&self, job: &Job, target: &Target) -> Result<(), InputError> {
        let aside = self.unfinished().join(format!("{}-{}", now(), file_name(job, target)));
        fs::rename(self.recording_of(job, target), aside).map_err(|error| self.cannot_use(&error))
    }

    /// Removes the clones and packages that have not been used for `age`.
    pub(crate) fn prune_caches(&self, age: Duration) -> io::Result<()> {
        let is_old = |path: &Path| {
            let modified = fs::metadata(path).and_then(|file| file.modified());
            modified.is_ok_and(|time| time.elapsed().is_ok_and(|unused| unused > age))
        };
        for clone in fs::read_dir(self.clones())? {
            let clone = clone?.path();
            let removed = clone.with_extension("removed");
            if clone == removed || is_old(&clone.join(LAST_USE)) {
                // Half a clone under its own name would be taken for a whole one.
                fs::rename(clone, &removed)?;
                fs::remove_dir_all(removed)?;
            }
        }
        for package in fs::read_dir(self.packages())? {
            let package = package?.path();
            if package.is_file() && is_old(&package) {
                fs::remove_file(package)?;
            }
        }
        Ok(())
    }

    fn cannot_use(&self, error: &io::Error) -> InputError {
        InputError::new(&self.0, format!("cannot write in it: {error}"))
    }
}

fn file_name(job: &Job, target: &Target) -> String {
    let request = &job.request;
    let head = &target.comparison.head[..12];
    format!(
        "{}_{}-{}-{head}-{}.jsonl.zst",
        request.owner, request.repo, request.pull_number, job.id
    )
}
