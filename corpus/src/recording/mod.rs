//! Recordings of whole reviews.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Format, InputError,
    inputs::{Emit, Source},
    json::Outline,
};

/// A whole review, from its first request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Recording {}

pub(crate) fn detect(_: &Outline) -> Option<Format> {
    None
}

pub(crate) fn read(source: &Source, _: Emit) -> Result<(), InputError> {
    Err(InputError::new(&source.name, "recordings are not read yet"))
}
