//! What a pack's reader and writer agree on.

use serde::{Deserialize, Serialize};

use crate::{files::PACK_OPENING, stored::cases::v2};

/// A frame that zstd skips, of 16 bytes: these twelve, and then the version.
pub(super) const OPENING: &[u8] = PACK_OPENING;
pub(super) const OPENING_BYTES: usize = OPENING.len() + size_of::<u32>();

/// A frame that zstd skips, of 72 bytes: the index's length, and its SHA-256 in hex.
pub(super) const CLOSING: &[u8] = b"\x50\x2a\x4d\x18\x48\0\0\0";
pub(super) const CLOSING_BYTES: usize = CLOSING.len() + size_of::<u64>() + 64;

pub(super) fn is_pack(content: &[u8]) -> bool {
    content.starts_with(OPENING)
}

#[derive(Serialize, Deserialize)]
pub(super) struct Index {
    pub(super) origins: Vec<v2::Origin>,
    pub(super) blocks: Vec<PackedBlock>,
    pub(super) labels: Frame,
    pub(super) notes: Vec<v2::Note>,
}

impl Index {
    /// The frames between the opening and the index, in order.
    pub(super) fn frames(&self) -> impl Iterator<Item = &Frame> {
        self.blocks.iter().flat_map(|block| [&block.cases, &block.prose]).chain([&self.labels])
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct PackedBlock {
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
