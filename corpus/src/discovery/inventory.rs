//! What was read, and what was not.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Format, Naming};
use crate::{
    InputError,
    model::{Note, RunIdentity},
};

/// What was read, and what was not.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Inventory {
    /// The sources, in order.
    pub sources: Vec<SourceSummary>,
    /// Files in folders that are of no known kind.
    pub ignored: Vec<String>,
    /// The cases that have the id of an earlier one. `notes` says what became of them.
    pub duplicates: usize,
    /// What a user should know.
    pub notes: Vec<Note>,
    /// Files and cases that are malformed.
    pub errors: Vec<InputError>,
    /// What is known of the cases' names now that all have been read.
    #[serde(skip)]
    pub naming: Naming,
}

/// What one file or folder was read as.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SourceSummary {
    /// The path, as the user named it.
    pub path: String,
    /// Its files, if it has several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// Its format.
    pub format: Format,
    /// The cases it held.
    pub cases: usize,
    /// Whether a simulator made it.
    pub synthetic: bool,
    /// What was run.
    #[serde(flatten)]
    pub run: RunIdentity,
    /// The hash of its content, if one was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
}

impl Inventory {
    /// Whether any source gave a case.
    pub fn has_cases(&self) -> bool {
        self.sources.iter().any(|source| source.cases > 0)
    }

    /// Whether any source was made by a simulator.
    pub fn is_synthetic(&self) -> bool {
        self.sources.iter().any(|source| source.synthetic)
    }
}
