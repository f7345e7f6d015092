//! A capture whose exchanges are fetched from the disk one at a time.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    ops::Range,
    path::Path,
    sync::{Mutex, PoisonError},
};

use super::{CaptureSummary, detect, v1};
use crate::{
    InputError,
    files::limits,
    json::{self, Outline},
    model::capture::{CaptureLine, Exchange},
    stored::{appended::is_zstd, conversion::Stored},
};

pub struct CaptureFile {
    pub summary: CaptureSummary,
    name: String,
    /// It is never compressed.
    file: Mutex<File>,
    /// Where each exchange is.
    lines: Vec<Range<u64>>,
}

impl CaptureFile {
    /// `None` if the file is of another kind.
    pub fn open(path: &Path) -> Result<Option<Self>, InputError> {
        let unreadable = |error| InputError::unreadable(path, &error);
        let name = path.display().to_string();
        let file = uncompressed(path).map_err(unreadable)?;
        let mut reader = BufReader::with_capacity(1 << 16, &file);
        if !detect(&Outline::of(reader.fill_buf().map_err(unreadable)?)) {
            return Ok(None);
        }
        let mut summary = CaptureSummary::default();
        let mut lines = Vec::new();
        let mut line = Vec::new();
        let mut start = 0;
        loop {
            line.clear();
            let read = (&mut reader).take(limits::TEXT.0).read_until(b'\n', &mut line);
            let end = match read.map_err(unreadable)? as u64 {
                0 => return Ok(Some(Self { summary, name, file: Mutex::new(file), lines })),
                length if length == limits::TEXT.0 => {
                    return Err(unreadable(limits::TEXT.refusal()));
                }
                length => start + length,
            };
            lines.extend(summary.add(&name, &line)?.map(|_| start..end));
            start = end;
        }
    }

    pub fn count(&self) -> usize {
        self.lines.len()
    }

    pub fn exchange(&self, index: usize) -> Result<Exchange, InputError> {
        let Range { start, end } = self.lines[index];
        let mut line = vec![0; (end - start) as usize];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let read = file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(&mut line));
        drop(file);
        match read.ok().and_then(|()| json::value(&line).ok()).map(v1::Line::restore) {
            Some(CaptureLine::Exchange(exchange)) => Ok(exchange),
            _ => Err(InputError::new(&self.name, "it changed while it was being read")),
        }
    }
}

/// The file itself, or else a nameless copy of what it expands to.
fn uncompressed(path: &Path) -> io::Result<File> {
    let mut stored = BufReader::new(File::open(path)?);
    let mut file = if is_zstd(stored.fill_buf()?) {
        let mut copy = tempfile::tempfile()?;
        match io::copy(&mut zstd::Decoder::with_buffer(stored)?.take(limits::FILE.0), &mut copy) {
            // A kill leaves the last frame cut short.
            Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => return Err(error),
            _ => copy,
        }
    } else {
        stored.into_inner()
    };
    file.rewind()?;
    Ok(file)
}
