//! A regular file that is read by position, and must not change meanwhile.

use std::{
    fs::{File, Metadata},
    io::{self, Read},
    ops::Range,
    time::SystemTime,
};

use rayon::prelude::*;

/// A longer read is shared among the cores.
const PIECE: usize = 1 << 20;

pub(crate) struct DiskFile {
    file: File,
    size: u64,
    modified: Option<SystemTime>,
}

impl DiskFile {
    pub(super) fn new(file: File, metadata: &Metadata) -> Self {
        Self { file, size: metadata.len(), modified: metadata.modified().ok() }
    }

    pub(super) fn len(&self) -> usize {
        self.size as usize
    }

    /// Fills `buffer` from `offset` on, with bytes of the file as it was when it was opened.
    pub(super) fn read_into(&self, buffer: &mut [u8], offset: usize) -> io::Result<()> {
        let read = if buffer.len() <= PIECE {
            read_exact_at(&self.file, buffer, offset as u64)
        } else {
            buffer.par_chunks_mut(PIECE).enumerate().try_for_each(|(index, piece)| {
                read_exact_at(&self.file, piece, (offset + index * PIECE) as u64)
            })
        };
        self.ensure_unchanged().and(read)
    }

    pub(super) fn read(&self, range: Range<usize>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; range.len()];
        self.read_into(&mut bytes, range.start)?;
        Ok(bytes)
    }

    /// The file from its start, as a stream.
    pub(super) fn stream(&self) -> impl Read {
        Stream { file: self, offset: 0 }
    }

    fn ensure_unchanged(&self) -> io::Result<()> {
        let now = self.file.metadata()?;
        let is_same = now.len() == self.size && now.modified().ok() == self.modified;
        if is_same { Ok(()) } else { Err(changed()) }
    }
}

pub(super) fn changed() -> io::Error {
    io::Error::other("it changed while it was being read; wait until it is written, and try again")
}

struct Stream<'a> {
    file: &'a DiskFile,
    offset: usize,
}

impl Read for Stream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.file.len() - self.offset);
        self.file.read_into(&mut buffer[..length], self.offset)?;
        self.offset += length;
        Ok(length)
    }
}

#[cfg(unix)]
fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}

#[cfg(windows)]
fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    use std::os::windows::fs::FileExt;

    let mut filled = 0;
    while filled < buffer.len() {
        match file.seek_read(&mut buffer[filled..], offset + filled as u64)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            length => filled += length,
        }
    }
    Ok(())
}
