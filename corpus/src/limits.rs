//! The sizes past which an input is refused. `docs/inputs.md` lists them for users.

use std::fmt;

/// A number of bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Limit(pub(crate) u64);

/// A file that is read in place.
pub(crate) const FILE: Limit = Limit(64 << 30);
/// Content that must be held in memory: what is decompressed, piped in or converted from UTF-16.
pub(crate) const IN_MEMORY: Limit = Limit(4 << 30);
/// Free text, such as a session log, and one line of JSON Lines.
pub(crate) const TEXT: Limit = Limit(256 << 20);
/// One row of a table.
pub(crate) const ROW: Limit = Limit(16 << 20);

/// What `size` compressed bytes may expand to. Real data stays far below this ratio.
pub(crate) fn expanded(size: usize) -> Limit {
    Limit((size as u64).saturating_mul(2000)).clamp(TEXT, IN_MEMORY)
}

impl Limit {
    pub(crate) fn is_passed_by(self, size: usize) -> bool {
        size as u64 > self.0
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 % (1 << 30) {
            0 => write!(f, "{} GiB", self.0 >> 30),
            _ => write!(f, "{} MiB", self.0 >> 20),
        }
    }
}
