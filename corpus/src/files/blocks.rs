//! An open input, of which only the parts in use are in memory.

use std::{
    io,
    ops::Range,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use sha2::{Digest, Sha256};

use super::{
    content::{ByteEncoding, Content, Extent, Opened, Recognise},
    disk::DiskFile,
    limits::SizeLimit,
};
use crate::InputError;

/// How much to read at once when going through all of an input in order.
const SCAN_BYTES: usize = 256 << 10;

/// The content of an input, as UTF-8 without a byte order mark. Threads read it through [`Window`]s.
pub(crate) struct Blocks {
    /// The path as the user named it, for messages.
    pub(crate) name: String,
    pub(crate) path: PathBuf,
    backing: Backing,
    /// The buffers of closed windows. Fresh memory costs more than the reading itself.
    spare_buffers: Mutex<Vec<Vec<u8>>>,
}

enum Backing {
    /// What is small, piped in, compressed or UTF-16.
    Memory(Arc<Content>),
    Disk {
        file: DiskFile,
        mark_length: usize,
    },
}

impl Backing {
    fn open(path: &Path, recognise: Recognise) -> io::Result<Self> {
        let opened = Opened::at(path, recognise)?;
        match opened {
            Opened::Large(file, ByteEncoding::Plain { mark_length }) => {
                Ok(Self::Disk { file, mark_length })
            }
            _ => Ok(Self::Memory(Arc::new(opened.read(Extent::Whole, recognise)?))),
        }
    }
}

impl Blocks {
    /// Opens a file, or standard input for `-`.
    pub(crate) fn open(path: &Path, recognise: Recognise) -> Result<Self, InputError> {
        let backing =
            Backing::open(path, recognise).map_err(|error| InputError::unreadable(path, &error))?;
        Ok(Self::new(path, backing))
    }

    pub(crate) fn holding(path: &Path, content: Arc<Content>) -> Self {
        Self::new(path, Backing::Memory(content))
    }

    fn new(path: &Path, backing: Backing) -> Self {
        let name = path.display().to_string();
        Self { name, path: path.to_owned(), backing, spare_buffers: Mutex::default() }
    }

    /// A file that holds one case gives it its name, without any extension.
    pub(crate) fn case_name(&self) -> String {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let name = name.strip_suffix(".zst").unwrap_or(&name);
        name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_owned()
    }

    pub(crate) fn len(&self) -> usize {
        match &self.backing {
            Backing::Memory(content) => content.len(),
            Backing::Disk { file, mark_length } => file.len() - mark_length,
        }
    }

    /// The bytes in `range`, as far as there are any.
    pub(crate) fn window(&self, range: Range<usize>) -> Result<Window<'_>, InputError> {
        let start = range.start.min(self.len());
        let buffer = self.spare_buffers().pop().unwrap_or_default();
        let mut window = Window { blocks: self, range: start..start, buffer };
        window.extend_to(range.end)?;
        Ok(window)
    }

    /// Visits the first `length` bytes in order, a block at a time.
    pub(crate) fn scan(
        &self,
        length: usize,
        mut visit: impl FnMut(&[u8]),
    ) -> Result<(), InputError> {
        for start in (0..length).step_by(SCAN_BYTES) {
            visit(self.window(start..length.min(start + SCAN_BYTES))?.bytes());
        }
        Ok(())
    }

    /// Visits each line with its line end, if it has one. A line past `limit` is an error.
    pub(crate) fn each_line(
        &self,
        limit: SizeLimit,
        mut visit: impl FnMut(&[u8]) -> Result<(), InputError>,
    ) -> Result<(), InputError> {
        let mut window = self.window(0..SCAN_BYTES)?;
        loop {
            let whole = memchr::memrchr(b'\n', window.bytes()).map_or(0, |last| last + 1);
            let length = if window.is_last() { window.bytes().len() } else { whole };
            let mut start = 0;
            for end in memchr::memchr_iter(b'\n', &window.bytes()[..length])
                .map(|at| at + 1)
                .chain([length])
            {
                let line = &window.bytes()[std::mem::replace(&mut start, end)..end];
                if !line.is_empty() {
                    visit(line)?;
                }
            }
            if window.is_last() {
                return Ok(());
            }
            window.advance_to(window.start() + length);
            let unfinished = window.bytes().len();
            if limit.is_passed_by(unfinished) {
                return Err(InputError::unreadable(&self.path, &limit.refusal()));
            }
            window.extend_to(window.end() + unfinished.max(SCAN_BYTES))?;
        }
    }

    pub(crate) fn sha256_hex(&self) -> Result<String, InputError> {
        let mut hasher = Sha256::new();
        self.scan(self.len(), |block| hasher.update(block))?;
        Ok(hex::encode(hasher.finalize()))
    }

    /// All of the content at once. One that is past `limit` is refused unread.
    pub(crate) fn load(&self, limit: SizeLimit) -> Result<Arc<Content>, InputError> {
        let content = match &self.backing {
            _ if limit.is_passed_by(self.len()) => Err(limit.refusal()),
            Backing::Memory(content) => Ok(Arc::clone(content)),
            Backing::Disk { file, .. } => file.read(0..file.len()).map(Content::new).map(Arc::new),
        };
        content.map_err(|error| InputError::unreadable(&self.path, &error))
    }

    fn spare_buffers(&self) -> MutexGuard<'_, Vec<Vec<u8>>> {
        self.spare_buffers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A run of an input's bytes. All positions count from the start of the input.
pub(crate) struct Window<'a> {
    blocks: &'a Blocks,
    range: Range<usize>,
    /// Starts with the bytes in `range`, if they are from disk.
    buffer: Vec<u8>,
}

impl Window<'_> {
    pub(crate) fn bytes(&self) -> &[u8] {
        match &self.blocks.backing {
            Backing::Memory(content) => &content[self.range.clone()],
            Backing::Disk { .. } => &self.buffer[..self.range.len()],
        }
    }

    pub(crate) fn start(&self) -> usize {
        self.range.start
    }

    pub(crate) fn end(&self) -> usize {
        self.range.end
    }

    /// Whether the input ends where the window does.
    pub(crate) fn is_last(&self) -> bool {
        self.range.end == self.blocks.len()
    }

    /// Lets go of the bytes before `start`, which is within the window.
    pub(crate) fn advance_to(&mut self, start: usize) {
        if let Backing::Disk { .. } = self.blocks.backing {
            self.buffer.copy_within(start - self.range.start..self.range.len(), 0);
        }
        self.range.start = start;
    }

    /// Reads on to `end`, or to the end of the input.
    pub(crate) fn extend_to(&mut self, end: usize) -> Result<(), InputError> {
        let end = end.min(self.blocks.len());
        if end <= self.range.end {
            return Ok(());
        }
        if let Backing::Disk { file, mark_length } = &self.blocks.backing {
            let length = end - self.range.start;
            if self.buffer.len() < length {
                self.buffer.resize(length, 0);
            }
            let unread = &mut self.buffer[self.range.len()..length];
            file.read_into(unread, mark_length + self.range.end)
                .map_err(|error| InputError::unreadable(&self.blocks.path, &error))?;
        }
        self.range.end = end;
        Ok(())
    }
}

impl Drop for Window<'_> {
    fn drop(&mut self) {
        self.blocks.spare_buffers().push(std::mem::take(&mut self.buffer));
    }
}
