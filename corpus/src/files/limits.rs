//! The sizes past which an input is refused. `docs/inputs.md` lists them for users.

use std::{fmt, io};

/// A number of bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SizeLimit(pub(crate) u64);

/// A file that is read in blocks.
pub(crate) const FILE: SizeLimit = SizeLimit(64 << 30);
/// What is held in memory at once: a file that is not read in blocks, or one value of one that is.
pub(crate) const IN_MEMORY: SizeLimit = SizeLimit(4 << 30);
/// Free text, such as a session log, and one line of JSON Lines.
pub(crate) const TEXT: SizeLimit = SizeLimit(256 << 20);
/// One row of a table.
pub(crate) const ROW: SizeLimit = SizeLimit(16 << 20);
/// Every JSON format shows a key of its own within this many bytes.
pub(crate) const KEYS: SizeLimit = SizeLimit(256 << 10);

/// What `size` compressed bytes may expand to. Real data stays far below this ratio.
pub(crate) fn expanded(size: usize) -> SizeLimit {
    SizeLimit((size as u64).saturating_mul(2000)).clamp(TEXT, IN_MEMORY)
}

impl SizeLimit {
    pub(crate) fn is_passed_by(self, size: usize) -> bool {
        size as u64 > self.0
    }

    pub(crate) fn bytes(self) -> usize {
        usize::try_from(self.0).unwrap_or(usize::MAX)
    }

    /// The error for an input that is past this limit.
    pub(crate) fn refusal(self) -> io::Error {
        io::Error::other(format!("it is larger than the limit of {self}; split it"))
    }
}

impl fmt::Display for SizeLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.trailing_zeros() {
            30.. => write!(f, "{} GiB", self.0 >> 30),
            _ if self.0 >= 1 << 20 => write!(f, "{} MiB", self.0 >> 20),
            _ => write!(f, "{} KiB", self.0 >> 10),
        }
    }
}
