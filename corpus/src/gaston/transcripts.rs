//! Gaston's transcript files.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    InputError,
    inputs::{Emit, Source},
};

/// The provider responses and tool results of one agent phase.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Transcript {}

/// Limits on a file's transcripts as a whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TranscriptGates {}

pub(crate) fn read(source: &Source, _: Emit) -> Result<(), InputError> {
    Err(InputError::new(&source.name, "transcripts are not read yet"))
}
