//! Archives on disk, each in a file named by its hash.

use std::{fs::File, io::Read, path::PathBuf, time::SystemTime};

use retrial_corpus::atomic;

use super::{download::LARGEST_DOWNLOAD, package::LockedArchive};

/// A cache that cannot be read or written costs a download, and fails no search.
pub(super) struct Cache {
    folder: PathBuf,
}

impl Cache {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub fn get(&self, locked: &LockedArchive) -> Option<Vec<u8>> {
        let path = self.path(locked);
        let mut bytes = Vec::new();
        File::open(&path).ok()?.take(LARGEST_DOWNLOAD).read_to_end(&mut bytes).ok()?;
        if !locked.matches(&bytes) {
            return None;
        }
        // Old files are pruned by this time.
        let file = File::options().write(true).open(&path);
        let _ = file.and_then(|file| file.set_modified(SystemTime::now()));
        Some(bytes)
    }

    pub fn put(&self, locked: &LockedArchive, bytes: &[u8]) {
        let _ = atomic::write_private(&self.path(locked), |out| out.write_all(bytes));
    }

    fn path(&self, locked: &LockedArchive) -> PathBuf {
        self.folder.join(locked.hash.file_name())
    }
}
