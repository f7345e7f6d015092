//! Packs, which hold typed cases in one file.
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
mod read;
mod write;

pub(crate) use self::write::{PackWriter, can_be_replaced};
use crate::reading::{Detector, Holds, ReadCases, Reader};

pub(crate) const READER: Reader = Reader {
    holds: Holds::AnyCase,
    read_cases: ReadCases::EachFile(read::read),
    read_labels: Some(read::verified_labels),
    ..Reader::new("pack", "retrial pack", Detector::Signature(layout::is_pack))
};
