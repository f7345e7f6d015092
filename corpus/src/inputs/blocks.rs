//! An open input, of which only the parts in use are in memory.

use std::{
    io,
    ops::Range,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use sha2::{Digest, Sha256};

use super::{
    content::{Content, Extent, Opened, Signature},
    disk::DiskFile,
};
use crate::{InputError, limits::Limit};

/// How much to read at once when going through all of an input in order.
const SCAN_BYTES: usize = 256 << 10;

/// The content of an input, as UTF-8 without a byte order mark. Threads read it through [`Window`]s.
pub(crate) struct Blocks {
    /// The path as the user named it, for messages.
    pub(crate) name: String,
    pub(super) path: PathBuf,
    store: Store,
    /// The buffers of closed windows. Fresh memory costs more than the reading itself.
    spare_buffers: Mutex<Vec<Vec<u8>>>,
}

enum Store {
    /// What is small, piped in, compressed or UTF-16.
    Memory(Arc<Content>),
    Disk {
        file: DiskFile,
        mark_length: usize,
    },
}

impl Store {
    fn open(path: &Path) -> io::Result<Self> {
        let opened = Opened::at(path)?;
        match opened {
            Opened::Large(file, Signature::Plain { mark_length }) => {
                Ok(Self::Disk { file, mark_length })
            }
            _ => Ok(Self::Memory(Arc::new(opened.read(Extent::Whole)?))),
        }
    }
}

impl Blocks {
    /// Opens a file, or standard input for `-`.
    pub(super) fn open(path: &Path) -> Result<Self, InputError> {
        let store = Store::open(path).map_err(|error| InputError::unreadable(path, &error))?;
        Ok(Self::new(path, store))
    }

    pub(crate) fn holding(path: &Path, content: Arc<Content>) -> Self {
        Self::new(path, Store::Memory(content))
    }

    fn new(path: &Path, store: Store) -> Self {
        let name = path.display().to_string();
        Self { name, path: path.to_owned(), store, spare_buffers: Mutex::default() }
    }

    pub(crate) fn len(&self) -> usize {
        match &self.store {
            Store::Memory(content) => content.len(),
            Store::Disk { file, mark_length } => file.len() - mark_length,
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

    pub(super) fn sha256_hex(&self) -> Result<String, InputError> {
        let mut hasher = Sha256::new();
        self.scan(self.len(), |block| hasher.update(block))?;
        Ok(hex::encode(hasher.finalize()))
    }

    /// All of the content at once. One that is past `limit` is refused unread.
    pub(super) fn load(&self, limit: Limit) -> Result<Arc<Content>, InputError> {
        let content = match &self.store {
            _ if limit.is_passed_by(self.len()) => Err(limit.refusal()),
            Store::Memory(content) => Ok(Arc::clone(content)),
            Store::Disk { file, .. } => file.read(0..file.len()).map(Content::new).map(Arc::new),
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
        match &self.blocks.store {
            Store::Memory(content) => &content[self.range.clone()],
            Store::Disk { .. } => &self.buffer[..self.range.len()],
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
        if let Store::Disk { .. } = self.blocks.store {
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
        if let Store::Disk { file, mark_length } = &self.blocks.store {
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
