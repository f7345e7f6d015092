//! Writes a file whole or not at all.

use std::{
    fs,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

use tempfile::NamedTempFile;

use super::private_folder;
use crate::InputError;

const DRAFT_PREFIX: &str = ".retrial-draft-";

/// Creates or replaces `path` with what `fill` writes. Missing folders are created.
pub fn write(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), InputError> {
    replace(path, Readers::Usual, fill)
}

/// Like [`write`], but owner-only from the first byte, whatever it replaces.
pub fn write_private(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), InputError> {
    replace(path, Readers::Owner, fill)
}

#[derive(Clone, Copy)]
pub(crate) enum Readers {
    /// Those of the file that is replaced, or else those that the umask allows.
    Usual,
    Owner,
}

fn replace(
    path: &Path,
    readers: Readers,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), InputError> {
    // Renaming over a link would replace the link and leave the file that it names stale.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let replace = || {
        let existing = fs::metadata(&target).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return Err(io::Error::other("it is not a regular file"));
        }
        let (_tracked, file) = filled(&target, readers, fill)?;
        if let (Some(existing), Readers::Usual) = (existing, readers) {
            file.as_file().set_permissions(existing.permissions())?;
        }
        file.persist(&target).map(drop).map_err(|refusal| refusal.error)
    };
    replace().map_err(|error| cannot_write(path, &error))
}

/// Like [`write`], but leaves an existing file alone. Returns whether it wrote.
pub fn create(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<bool, InputError> {
    let (_tracked, file) =
        filled(path, Readers::Usual, fill).map_err(|error| cannot_write(path, &error))?;
    match file.persist_noclobber(path) {
        Ok(_) => Ok(true),
        Err(refusal) if refusal.error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        Err(refusal) => Err(cannot_write(path, &refusal.error)),
    }
}

fn filled(
    path: &Path,
    readers: Readers,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<(Tracked, NamedTempFile)> {
    let (tracked, file) = draft(path, readers)?;
    let mut writer = BufWriter::with_capacity(1 << 16, file.as_file());
    fill(&mut writer)?;
    writer.flush()?;
    drop(writer);
    Ok((tracked, file))
}

/// An empty temporary file in the folder of `path`, which is created if it is missing.
pub(crate) fn draft(path: &Path, readers: Readers) -> io::Result<(Tracked, NamedTempFile)> {
    let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
    private_folder::protect(folder)?;
    fs::create_dir_all(folder)?;
    let mut builder = tempfile::Builder::new();
    builder.prefix(DRAFT_PREFIX);
    track(|| match readers {
        Readers::Usual => builder.make_in(folder, |name| fs::File::create_new(name)),
        Readers::Owner => builder.tempfile_in(folder),
    })
}

/// Whether `path` is the draft of a write that is still going on, or was killed.
pub(crate) fn is_draft(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_random =
        |end: &str| end.len() == 6 && end.bytes().all(|byte| byte.is_ascii_alphanumeric());
    // Release 0.1.0 gave its drafts the second prefix.
    [DRAFT_PREFIX, ".tmp"].iter().any(|prefix| name.strip_prefix(prefix).is_some_and(is_random))
}

/// While this lives, [`abandon`] knows of a temporary file or folder.
pub struct Tracked(PathBuf);

/// Makes a temporary file or folder that an interruption will not leave behind.
pub fn track<T: AsRef<Path>>(make: impl FnOnce() -> io::Result<T>) -> io::Result<(Tracked, T)> {
    let mut paths = tracked_paths();
    let made = make()?;
    paths.push(made.as_ref().into());
    Ok((Tracked(made.as_ref().into()), made))
}

impl Drop for Tracked {
    fn drop(&mut self) {
        tracked_paths().retain(|path| *path != self.0);
    }
}

/// Removes everything temporary and calls `end`, which should end the process. Until it returns,
/// other threads can neither start a write nor report that theirs has failed.
pub fn abandon<T>(end: impl FnOnce() -> T) -> T {
    let paths = tracked_paths();
    for path in paths.iter() {
        // One that has just been renamed into place is gone already.
        let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
    }
    end()
}

fn tracked_paths() -> MutexGuard<'static, Vec<PathBuf>> {
    static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn cannot_write(path: &Path, error: &io::Error) -> InputError {
    InputError::new(path, format!("cannot write: {error}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("kept");
        assert!(create(&path, |out| out.write_all(b"old")).unwrap());
        assert!(!create(&path, |out| out.write_all(b"new")).unwrap());
        let half = |out: &mut dyn Write| out.write_all(b"ne").and(Err(io::Error::other("full")));
        assert!(write(&path, half).is_err());
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
