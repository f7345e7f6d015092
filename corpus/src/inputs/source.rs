//! One file or folder, opened and recognised.

use std::{
    borrow::Cow,
    fs::File,
    io::{self, Read},
    ops::Deref,
    path::{Path, PathBuf},
};

use crate::{Format, InputError};

/// Below this size, reading a file is faster than mapping it.
const MAP_FROM: u64 = 256 << 10;

/// A recognised input.
pub(crate) struct Source {
    /// The path as the user named it, for messages.
    pub(crate) name: String,
    pub(crate) path: PathBuf,
    pub(crate) format: Format,
    pub(super) content: Content,
}

impl Source {
    /// The content as UTF-8 without a byte order mark. A folder has none.
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.content
    }
}

pub(super) enum Content {
    Mapped(memmap2::Mmap),
    Owned(Vec<u8>),
}

impl Content {
    /// Opens a file, or standard input for `-`.
    pub(super) fn open(path: &Path) -> Result<Self, InputError> {
        let raw = if path == "-" { Self::read(io::stdin()) } else { Self::of_file(path) };
        raw.map(Self::decoded).map_err(|e| InputError::new(path, format!("cannot read: {e}")))
    }

    pub(super) fn decoded(self) -> Self {
        match encoding_rs::Encoding::for_bom(&self) {
            Some(_) => Self::Owned(decode(&self).into_owned()),
            None => self,
        }
    }

    fn of_file(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        if file.metadata()?.len() < MAP_FROM {
            return Self::read(file);
        }
        // SAFETY: the map is read-only and its bytes are parsed as untrusted. As with any tool
        // that maps its input, the file must not be rewritten in place while it is being read.
        #[expect(unsafe_code, reason = "copying a large input would double time and memory")]
        unsafe { memmap2::Mmap::map(&file) }.map(Self::Mapped)
    }

    fn read(mut reader: impl Read) -> io::Result<Self> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).map(|_| Self::Owned(bytes))
    }
}

impl Deref for Content {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Mapped(map) => map,
            Self::Owned(bytes) => bytes,
        }
    }
}

/// `bytes` as UTF-8, if a byte order mark names their encoding.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, [u8]> {
    match encoding_rs::Encoding::for_bom(bytes) {
        Some((encoding, _)) => encoding.decode(bytes).0.into_owned().into_bytes().into(),
        None => bytes.into(),
    }
}

/// The text of a small file.
pub(crate) fn read_text(path: &Path) -> Result<String, InputError> {
    Ok(String::from_utf8_lossy(&Content::open(path)?).into_owned())
}
