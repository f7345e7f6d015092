//! A file before and after it is opened.

use std::{
    borrow::Cow,
    fs,
    io::{self, Read, Seek},
    ops::Range,
    path::PathBuf,
    sync::Arc,
};

use super::content::{Content, Extent};
use crate::{Format, InputError};

/// A file that has been found. It is opened when it is needed, so a folder is never in memory.
#[derive(Clone)]
pub(crate) struct File {
    pub(crate) path: PathBuf,
    pub(super) size: u64,
    /// The content of a pipe or of a file in memory, which cannot be opened again.
    pub(super) held: Option<Arc<Content>>,
}

/// A recognised input, opened.
pub(crate) struct Source {
    /// The path as the user named it, for messages.
    pub(crate) name: String,
    pub(crate) path: PathBuf,
    pub(crate) format: Format,
    content: Arc<Content>,
}

impl File {
    pub(super) fn holding(path: PathBuf, content: Content) -> Self {
        Self { path, size: content.len() as u64, held: Some(Arc::new(content)) }
    }

    pub(crate) fn name(&self) -> String {
        self.path.display().to_string()
    }

    pub(super) fn content(&self, extent: Extent) -> Result<Arc<Content>, InputError> {
        self.held.clone().map_or_else(|| Content::open(&self.path, extent).map(Arc::new), Ok)
    }

    pub(crate) fn open(&self, format: Format) -> Result<Source, InputError> {
        let content = self.content(Extent::Whole)?;
        Ok(Source { name: self.name(), path: self.path.clone(), format, content })
    }
}

impl Source {
    /// The content as UTF-8 without a byte order mark. A folder has none.
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.content
    }

    /// A part of the content. Unlike a slice of [`Self::bytes`], it leaves memory when dropped.
    pub(crate) fn part(&self, range: Range<usize>) -> io::Result<Cow<'_, [u8]>> {
        let slice = self.bytes().get(range.clone()).ok_or(io::ErrorKind::UnexpectedEof)?;
        if let Content::Owned(_) = *self.content {
            return Ok(slice.into());
        }
        let (mut file, mut part) = (fs::File::open(&self.path)?, Vec::with_capacity(slice.len()));
        file.seek(io::SeekFrom::Start(range.start as u64))?;
        file.take(slice.len() as u64).read_to_end(&mut part)?;
        Ok(part.into())
    }
}
