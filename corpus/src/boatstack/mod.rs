//! Boatstack's stores, receipts and attestations.

use std::path::Path;

use crate::{
    Format, InputError,
    inputs::{Emit, Source},
    json::Outline,
};

/// Whether `folder` is one loop store, to be read as a whole.
pub(crate) fn is_store(_folder: &Path) -> bool {
    false
}

pub(crate) fn detect(_: &Outline) -> Option<Format> {
    None
}

pub(crate) fn read(source: &Source, _: Emit) -> Result<(), InputError> {
    Err(InputError::new(&source.path, "stores are not read yet"))
}
