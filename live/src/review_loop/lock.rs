//! One writer at a time for each loop.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use retrial_corpus::{InputError, atomic, readers::boatstack::Store};
use retrial_harness::review_loop::Instance;

/// Boatstack holds its lock for a fraction of a second, so one this old was left by a crash.
const ABANDONED_AFTER: Duration = Duration::from_secs(60);

/// The locks are outside the stores, which `reset` renames.
const FOLDER: &str = "retrial-locks";

/// An operating-system lock, which ends with its process however that ends.
pub(super) struct Lock(File);

impl Lock {
    /// Takes the lock, unless another command has it.
    pub(super) fn take(
        git_dir: &Path,
        instance: &Instance,
        store: &Store,
    ) -> Result<Option<Self>, InputError> {
        let path = git_dir.join(FOLDER).join(instance.as_str());
        let file = open(&path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file)).filter(|_| !boatstack_is_writing(store))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(cannot_lock(&path, &error)),
        }
    }

    /// Waits for the sole right to copy the stores of linked worktrees.
    pub(super) fn for_copies(common_dir: &Path) -> Result<Self, InputError> {
        // No loop's name can start with `_`.
        let path = common_dir.join(FOLDER).join("_copies");
        let file = open(&path)?;
        file.lock().map_err(|error| cannot_lock(&path, &error))?;
        Ok(Self(file))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child that is being started still shares the file.
        let _ = self.0.unlock();
    }
}

/// Keeps Boatstack out of a store, for the holder of its [`Lock`].
///
/// Boatstack locks by making a folder. This is a file of the same name, which stops it just as
/// well. One that a crash left is thus known to be ours, and delays none of our commands.
pub(super) struct BoatstackLock {
    path: PathBuf,
    _tracked: Option<atomic::Tracked>,
}

impl BoatstackLock {
    /// Takes the lock, unless Boatstack has it.
    pub(super) fn take(store: &Store) -> Result<Option<Self>, InputError> {
        let path = boatstack_lock_path(store);
        let made = atomic::track(|| {
            fs::create_dir_all(store.folder())?;
            fs::write(&path, "").map(|()| &path)
        });
        let tracked = match made {
            Ok((tracked, _)) => Some(tracked),
            Err(_) if boatstack_is_writing(store) => return Ok(None),
            // A folder that it abandoned keeps it out already.
            Err(_) if path.is_dir() => None,
            Err(error) => return Err(cannot_lock(&path, &error)),
        };
        Ok(Some(Self { path, _tracked: tracked }))
    }
}

impl Drop for BoatstackLock {
    fn drop(&mut self) {
        // If this fails, the next command takes the file over.
        let _ = fs::remove_file(&self.path);
    }
}

fn boatstack_lock_path(store: &Store) -> PathBuf {
    store.folder().join("lock")
}

fn boatstack_is_writing(store: &Store) -> bool {
    let folder = fs::metadata(boatstack_lock_path(store)).ok().filter(fs::Metadata::is_dir);
    let age = folder.and_then(|folder| folder.modified().ok()?.elapsed().ok());
    age.is_some_and(|age| age < ABANDONED_AFTER)
}

fn open(path: &Path) -> Result<File, InputError> {
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    let file = folder.and_then(|()| File::options().append(true).create(true).open(path));
    file.map_err(|error| cannot_lock(path, &error))
}

fn cannot_lock(path: &Path, error: &io::Error) -> InputError {
    InputError::new(path, format!("cannot lock: {error}"))
}
