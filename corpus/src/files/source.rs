//! A file before and after it is opened.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    Blocks,
    content::{Content, Extent, Recognise},
    disk,
    limits::{self, SizeLimit},
};
use crate::InputError;

/// A file that has been found. It is opened when it is needed, so a folder is never in memory.
#[derive(Clone)]
pub(crate) struct File {
    pub(crate) path: PathBuf,
    pub(crate) size: u64,
    place: Location,
}

#[derive(Clone)]
enum Location {
    Disk(Recognise),
    /// The content of a pipe or of a file in memory, which cannot be opened again.
    Memory(Arc<Content>),
}

/// An input that is all in memory.
pub(crate) struct Source {
    /// The path as the user named it, for messages.
    pub(crate) name: String,
    pub(crate) path: PathBuf,
    content: Arc<Content>,
}

impl File {
    pub(crate) fn on_disk(path: PathBuf, size: u64, recognise: Recognise) -> Self {
        Self { path, size, place: Location::Disk(recognise) }
    }

    pub(crate) fn holding(path: PathBuf, content: Content) -> Self {
        Self { path, size: content.len() as u64, place: Location::Memory(Arc::new(content)) }
    }

    pub(crate) fn name(&self) -> String {
        self.path.display().to_string()
    }

    pub(crate) fn content(&self, extent: Extent) -> Result<Arc<Content>, InputError> {
        match &self.place {
            Location::Disk(recognise) => {
                Content::open(&self.path, extent, *recognise).map(Arc::new)
            }
            Location::Memory(content) => Ok(Arc::clone(content)),
        }
    }

    pub(crate) fn blocks(&self) -> Result<Blocks, InputError> {
        let blocks = match &self.place {
            Location::Disk(recognise) => Blocks::open(&self.path, *recognise)?,
            Location::Memory(content) => {
                return Ok(Blocks::holding(&self.path, Arc::clone(content)));
            }
        };
        // What is left of a file that was cut after it was recognised may still look whole.
        if fs::metadata(&self.path).is_ok_and(|now| now.len() < self.size) {
            return Err(InputError::unreadable(&self.path, &disk::changed()));
        }
        Ok(blocks)
    }
}

impl Source {
    pub(crate) fn load(blocks: &Blocks) -> Result<Self, InputError> {
        Self::load_within(blocks, limits::IN_MEMORY)
    }

    pub(crate) fn load_within(blocks: &Blocks, limit: SizeLimit) -> Result<Self, InputError> {
        let content = blocks.load(limit)?;
        Ok(Self { name: blocks.name.clone(), path: blocks.path.clone(), content })
    }

    /// The content as UTF-8 without a byte order mark. A folder has none.
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.content
    }
}

/// The text of a small file.
pub fn read_text(path: &Path) -> Result<String, InputError> {
    let content = Blocks::open(path, |_| None)?.load(limits::TEXT)?;
    Ok(String::from_utf8_lossy(&content).into_owned())
}
