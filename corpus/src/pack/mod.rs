//! Packs, which hold typed cases in one file, and their text form, JSON Lines.
//!
//! A pack is a sequence of zstd frames:
//!
//! ```text
//! opening | (cases, prose) for each block | labels | index | closing
//! ```
//!
//! The opening holds the version. The closing holds the index's length and SHA-256, and the index
//! holds those of every other frame, so each byte is checked. Blocks are read in parallel, and
//! their prose is only decompressed for a command that needs it.

mod layout;
pub mod lines;
pub(crate) mod prose;
mod read;
mod version_1;
mod write;

pub use self::write::{Packed, write};
pub(crate) use self::{
    layout::is_pack,
    read::{read, verified_labels},
};
