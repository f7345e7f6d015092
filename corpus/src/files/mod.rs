//! Bytes from and to the disk, whatever their format.

pub mod atomic;
mod blocks;
mod content;
mod disk;
pub(crate) mod limits;
mod paths;
mod private_folder;
mod source;

pub use self::source::read_text;
pub(crate) use self::{
    blocks::{Blocks, Window},
    content::{Content, Extent, FIRST_BLOCK, Opened, PACK_OPENING, Storage, decode, is_binary},
    paths::{absolute, folder_name, natural_order},
    source::{File, Source},
};
