//! Appends to a recording as its review runs, so that a kill loses at most the line in hand.

use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use serde::Serialize;

use crate::{
    InputError,
    files::atomic,
    model::recording::{Recording, RecordingHeader, RecordingLine},
    stored::{
        cases::{VERSION, v2},
        conversion::Stored,
    },
};

/// An open recording. It holds the file's lock, so two runs cannot write to one.
pub struct RecordingWriter {
    path: PathBuf,
    file: File,
    /// Each line is then a zstd frame of its own.
    is_compressed: bool,
}

impl RecordingWriter {
    /// Begins a recording that only its owner can read. An existing file is an error.
    pub fn create(path: &Path, header: &RecordingHeader) -> Result<Self, InputError> {
        #[derive(Serialize)]
        struct FirstLine {
            retrial_recording: u32,
            #[serde(flatten)]
            header: v2::Header,
        }
        let is_compressed = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("zst"));
        // The header is written under another name, so the file never exists without one.
        let create = || {
            let (_tracked, mut draft) = atomic::draft(path, atomic::Readers::Owner)?;
            draft.as_file().lock()?;
            let first =
                FirstLine { retrial_recording: VERSION, header: Stored::store(header.clone()) };
            draft.write_all(&encoded(&first, is_compressed)?)?;
            Ok(draft.persist_noclobber(path))
        };
        match create().map_err(|error: io::Error| cannot("write", path, error))? {
            Ok(file) => Ok(Self { path: path.into(), file, is_compressed }),
            Err(refusal) if refusal.error.kind() == io::ErrorKind::AlreadyExists => {
                Err(InputError::new(path, "it already exists; name another file, or add --resume"))
            }
            Err(refusal) => Err(cannot("write", path, refusal.error)),
        }
    }

    /// Opens a recording to go on with it. A last line that was cut off mid-write is dropped.
    pub fn resume(path: &Path) -> Result<(Self, Recording), InputError> {
        let failed = |error| cannot("resume", path, error);
        let mut file = File::options().read(true).write(true).open(path).map_err(failed)?;
        if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
            return Err(InputError::new(path, "another run is still writing to it"));
        }
        let mut stored = Vec::new();
        file.read_to_end(&mut stored).map_err(failed)?;
        let is_compressed = stored.starts_with(&zstd::zstd_safe::MAGICNUMBER.to_le_bytes());
        let (whole, rest) = stored.split_at(whole_length(&stored, is_compressed));
        let is_torn = |error: io::Error| error.kind() == io::ErrorKind::UnexpectedEof;
        if is_compressed && !rest.is_empty() && !zstd::decode_all(rest).is_err_and(is_torn) {
            return Err(InputError::new(path, "it is damaged, so it cannot be resumed"));
        }
        let lines = if is_compressed { &zstd::decode_all(whole).map_err(failed)? } else { whole };
        // Nothing is cut until the file has proved to be a recording.
        let recording = Recording::parse(&path.display().to_string(), lines)?;
        file.set_len(whole.len() as u64)
            .and_then(|()| file.seek(SeekFrom::End(0)))
            .map_err(failed)?;
        Ok((Self { path: path.into(), file, is_compressed }, recording))
    }

    /// Adds a line. One that was paid for is on the disk when this returns.
    pub fn append(&mut self, line: &RecordingLine) -> Result<(), InputError> {
        let mut append = || {
            self.file.write_all(&encoded(
                &v2::RecordingLine::store(line.clone()),
                self.is_compressed,
            )?)?;
            if matches!(line, RecordingLine::Attempt(_)) { self.file.sync_data() } else { Ok(()) }
        };
        append().map_err(|error| cannot("write", &self.path, error))
    }
}

fn encoded(line: &impl Serialize, is_compressed: bool) -> io::Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec(line)?;
    bytes.push(b'\n');
    if is_compressed { zstd::bulk::compress(&bytes, 0) } else { Ok(bytes) }
}

/// The length of the whole lines or frames at the start of `stored`.
fn whole_length(stored: &[u8], is_compressed: bool) -> usize {
    if !is_compressed {
        return memchr::memrchr(b'\n', stored).map_or(0, |last| last + 1);
    }
    let mut length = 0;
    while let Ok(frame) = zstd::zstd_safe::find_frame_compressed_size(&stored[length..]) {
        length += frame;
    }
    length
}

fn cannot(verb: &str, path: &Path, error: io::Error) -> InputError {
    InputError::new(path, format!("cannot {verb}: {error}"))
}
