//! What a pack's reader and writer agree on.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Note, Origin};

pub(super) const VERSION: u32 = 2;

/// A frame that zstd skips, of 16 bytes: these twelve, and then the version.
pub(super) const OPENING: &[u8] = b"\x50\x2a\x4d\x18\x10\0\0\0retrial pack";
pub(super) const OPENING_BYTES: usize = OPENING.len() + size_of::<u32>();

/// A frame that zstd skips, of 72 bytes: the index's length, and its SHA-256 in hex.
pub(super) const CLOSING: &[u8] = b"\x50\x2a\x4d\x18\x48\0\0\0";
pub(super) const CLOSING_BYTES: usize = CLOSING.len() + size_of::<u64>() + 64;

pub(crate) fn is_pack(content: &[u8]) -> bool {
    content.starts_with(OPENING)
}

#[derive(Serialize, Deserialize)]
pub(super) struct Index {
    pub(super) origins: Vec<Arc<Origin>>,
    pub(super) blocks: Vec<Block>,
    pub(super) labels: Frame,
    pub(super) notes: Vec<Note>,
}

impl Index {
    /// The frames between the opening and the index, in order.
    pub(super) fn frames(&self) -> impl Iterator<Item = &Frame> {
        self.blocks.iter().flat_map(|block| [&block.cases, &block.prose]).chain([&self.labels])
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Block {
    /// A JSON array of `[id, position in origins, body]`, without prose.
    pub(super) cases: Frame,
    pub(super) prose: Frame,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Frame {
    pub(super) start: usize,
    pub(super) length: usize,
    pub(super) sha256: String,
}
