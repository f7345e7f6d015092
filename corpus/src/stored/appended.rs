//! A file of JSON Lines that grows as a run goes, so that a kill loses at most the line in hand.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use serde::Serialize;

use crate::{InputError, files::atomic};

/// It holds the file's lock, so two runs cannot write to one.
pub(super) struct AppendedFile {
    path: PathBuf,
    file: File,
    /// Each line is then a zstd frame of its own.
    is_compressed: bool,
}

/// A file that is open to go on with, and has not been changed yet.
pub(super) struct ReopenedFile {
    appended: AppendedFile,
    /// The length of its whole lines or frames.
    whole: u64,
}

impl AppendedFile {
    /// Begins a file that only its owner can read. `if_taken` is the remedy if it exists.
    pub(super) fn create(
        path: &Path,
        first_line: &impl Serialize,
        if_taken: &str,
    ) -> Result<Self, InputError> {
        let is_compressed = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("zst"));
        // The first line is written under another name, so the file never exists without one.
        let create = || {
            let (_tracked, mut draft) = atomic::draft(path, atomic::Readers::Owner)?;
            draft.as_file().lock()?;
            draft.write_all(&encoded(first_line, is_compressed)?)?;
            Ok(draft.persist_noclobber(path))
        };
        match create().map_err(|error: io::Error| cannot("write", path, error))? {
            Ok(file) => Ok(Self { path: path.into(), file, is_compressed }),
            Err(refusal) if refusal.error.kind() == io::ErrorKind::AlreadyExists => {
                Err(InputError::new(path, format!("it already exists; {if_taken}")))
            }
            Err(refusal) => Err(cannot("write", path, refusal.error)),
        }
    }

    /// Opens a file to go on with it, and calls `visit` with each of its whole lines.
    pub(super) fn reopen(
        path: &Path,
        mut visit: impl FnMut(&[u8]) -> Result<(), InputError>,
    ) -> Result<ReopenedFile, InputError> {
        let failed = |error| cannot("resume", path, error);
        let file = File::options().read(true).write(true).open(path).map_err(failed)?;
        if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
            return Err(InputError::new(path, "another run is still writing to it"));
        }
        let mut stored = BufReader::new(&file);
        let is_compressed = is_zstd(stored.fill_buf().map_err(failed)?);
        let mut whole = 0;
        while let Some(lines) = next_lines(&mut stored, is_compressed)
            .map_err(|_| InputError::new(path, "it is damaged, so it cannot be resumed"))?
        {
            lines.split_inclusive(|&byte| byte == b'\n').try_for_each(&mut visit)?;
            whole = stored.stream_position().map_err(failed)?;
        }
        Ok(ReopenedFile { appended: Self { path: path.into(), file, is_compressed }, whole })
    }

    /// Adds a line. It outlasts a kill of the process, and after [`Self::sync`] a power cut.
    pub(super) fn append(&mut self, line: &impl Serialize) -> Result<(), InputError> {
        let written = encoded(line, self.is_compressed).and_then(|it| self.file.write_all(&it));
        written.map_err(|error| cannot("write", &self.path, error))
    }

    pub(super) fn sync(&self) -> Result<(), InputError> {
        self.file.sync_data().map_err(|error| cannot("write", &self.path, error))
    }
}

impl ReopenedFile {
    /// Drops a last line that was cut off mid-write. Call it once the file has proved to be ours.
    pub(super) fn go_on(self) -> Result<AppendedFile, InputError> {
        let Self { mut appended, whole } = self;
        let cut = appended.file.set_len(whole).and_then(|()| appended.file.seek(SeekFrom::End(0)));
        cut.map_err(|error| cannot("resume", &appended.path, error))?;
        Ok(appended)
    }
}

pub(super) fn is_zstd(start: &[u8]) -> bool {
    start.starts_with(&zstd::zstd_safe::MAGICNUMBER.to_le_bytes())
}

/// The next line, or the lines of the next frame. `None` at the end, or where that is cut off.
fn next_lines(stored: &mut impl BufRead, is_compressed: bool) -> io::Result<Option<Vec<u8>>> {
    let mut lines = Vec::new();
    if !is_compressed {
        stored.read_until(b'\n', &mut lines)?;
        return Ok(lines.ends_with(b"\n").then_some(lines));
    }
    if stored.fill_buf()?.is_empty() {
        return Ok(None);
    }
    match io::copy(&mut zstd::Decoder::with_buffer(stored)?.single_frame(), &mut lines) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(None),
        copied => copied.map(|_| Some(lines)),
    }
}

fn encoded(line: &impl Serialize, is_compressed: bool) -> io::Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec(line)?;
    bytes.push(b'\n');
    if is_compressed { zstd::bulk::compress(&bytes, 0) } else { Ok(bytes) }
}

fn cannot(verb: &str, path: &Path, error: io::Error) -> InputError {
    InputError::new(path, format!("cannot {verb}: {error}"))
}
