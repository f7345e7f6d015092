//! A file before and after it is opened.

use std::{fs, path::PathBuf, sync::Arc};

use super::{
    Blocks,
    content::{Content, Extent},
    disk,
};
use crate::{Format, InputError};

/// A file that has been found. It is opened when it is needed, so a folder is never in memory.
#[derive(Clone)]
pub(crate) struct File {
    pub(crate) path: PathBuf,
    pub(super) size: u64,
    /// The content of a pipe or of a file in memory, which cannot be opened again.
    pub(super) held: Option<Arc<Content>>,
}

/// A recognised input, all in memory.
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

    pub(crate) fn blocks(&self) -> Result<Blocks, InputError> {
        if let Some(content) = &self.held {
            return Ok(Blocks::holding(&self.path, Arc::clone(content)));
        }
        let blocks = Blocks::open(&self.path)?;
        // What is left of a file that was cut after it was recognised may still look whole.
        if fs::metadata(&self.path).is_ok_and(|now| now.len() < self.size) {
            return Err(InputError::unreadable(&self.path, &disk::changed()));
        }
        Ok(blocks)
    }

    pub(crate) fn open(&self, format: Format) -> Result<Source, InputError> {
        Source::load(&self.blocks()?, format)
    }
}

impl Source {
    pub(crate) fn load(blocks: &Blocks, format: Format) -> Result<Self, InputError> {
        let content = blocks.load(format.limit_in_memory())?;
        Ok(Self { name: blocks.name.clone(), path: blocks.path.clone(), format, content })
    }

    /// The content as UTF-8 without a byte order mark. A folder has none.
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.content
    }
}
