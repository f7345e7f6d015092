//! One writer at a time for each loop.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::Path,
    time::Duration,
};

use retrial_corpus::{InputError, boatstack::Store};
use retrial_harness::admission::Instance;

/// Boatstack holds its lock for a fraction of a second, so one this old was left by a crash.
const ABANDONED_AFTER: Duration = Duration::from_secs(60);

/// An operating-system lock, which ends with its process however that ends.
pub(super) struct Lock(File);

impl Lock {
    /// Takes the lock, unless another command has it.
    pub(super) fn take(
        git_dir: &Path,
        instance: &Instance,
        store: &Store,
    ) -> Result<Option<Self>, InputError> {
        // It is outside the store, which `reset` renames.
        let folder = git_dir.join("retrial-locks");
        let path = folder.join(instance.as_str());
        let take = || {
            fs::create_dir_all(&folder)?;
            let file = File::options().append(true).create(true).open(&path)?;
            match file.try_lock() {
                Ok(()) => Ok(Some(Self(file)).filter(|_| !boatstack_is_writing(store))),
                Err(TryLockError::WouldBlock) => Ok(None),
                Err(TryLockError::Error(error)) => Err(error),
            }
        };
        take().map_err(|error: io::Error| InputError::new(&path, format!("cannot lock: {error}")))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child that is being started still shares the file.
        let _ = self.0.unlock();
    }
}

/// Boatstack's lock is a folder in the store.
fn boatstack_is_writing(store: &Store) -> bool {
    let taken = fs::metadata(store.folder().join("lock")).and_then(|lock| lock.modified());
    taken.is_ok_and(|taken| taken.elapsed().is_ok_and(|age| age < ABANDONED_AFTER))
}
