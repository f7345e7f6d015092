//! From paths to a stream of cases.

mod batch;
mod discover;
mod source;

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

pub(crate) use self::{
    batch::{Batch, Emit},
    source::{Source, decode, read_text},
};
use self::{discover::Found, source::Content};
use crate::{Case, Format, InputError, RunIdentity, labels::Labels};

/// How much of each case to decode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    /// Only what the rules read. A reader may leave prose out.
    #[default]
    Outcomes,
    /// The models' prose too.
    Prose,
}

/// How to read.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// How much to decode.
    pub detail: Detail,
    /// Whether tables give confidence from 0 to 100.
    pub percent_confidence: bool,
    /// The one bot whose comments count in a GitHub export.
    pub reviewer: Option<String>,
    /// Whether to hash each source, for a report's provenance.
    pub hash: bool,
}

/// What was read, and what was not.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Inventory {
    /// The sources, in order.
    pub sources: Vec<SourceSummary>,
    /// Files in folders that are of no known kind.
    pub ignored: Vec<String>,
    /// What a user should know.
    pub notes: Vec<Note>,
    /// Files and cases that are malformed.
    pub errors: Vec<InputError>,
}

/// What one file or folder was read as.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SourceSummary {
    /// The path, as the user named it.
    pub path: String,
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

/// A remark about one source.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Note {
    /// The source.
    pub file: String,
    /// The remark.
    pub message: String,
}

impl Inventory {
    /// Whether any source was made by a simulator.
    pub fn is_synthetic(&self) -> bool {
        self.sources.iter().any(|source| source.synthetic)
    }
}

/// Recognised sources, with their labels read and their cases not yet.
pub struct Inputs {
    found: Found,
    labels: Labels,
}

impl Inputs {
    /// Opens files, folders and `-`. `label_paths` may hold labels only.
    pub fn open(paths: &[PathBuf], label_paths: &[PathBuf]) -> Result<Self, InputError> {
        let mut found = Found::default();
        paths.iter().try_for_each(|path| found.add(path))?;
        label_paths.iter().try_for_each(|path| found.add_labels(path))?;
        Self::new(found)
    }

    /// Takes named files that are already in memory.
    pub fn from_memory(
        files: impl IntoIterator<Item = (String, Vec<u8>)>,
    ) -> Result<Self, InputError> {
        let mut found = Found::default();
        for (name, bytes) in files {
            match discover::recognise(Path::new(&name), Content::Owned(bytes).decoded()) {
                Some(source) => found.sources.push(source),
                None => found.ignored.push(name),
            }
        }
        Self::new(found)
    }

    fn new(found: Found) -> Result<Self, InputError> {
        let mut labels = Labels::default();
        for source in &found.sources {
            if let Some(more) = source.format.labels(source)? {
                labels.merge(more).map_err(|conflict| InputError::new(&source.name, conflict))?;
            }
        }
        Ok(Self { found, labels })
    }

    /// Every label in the sources.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// The bytes to read, which `progress` counts towards.
    pub fn size(&self) -> u64 {
        self.found.sources.iter().map(|source| source.bytes().len() as u64).sum()
    }

    /// Passes on the cases in input order, a batch at a time.
    pub fn stream(
        &self,
        options: &ReadOptions,
        progress: &dyn Fn(u64),
        take: &mut dyn FnMut(Vec<Case>),
    ) -> Inventory {
        let mut inventory = Inventory { ignored: self.found.ignored.clone(), ..Default::default() };
        for source in &self.found.sources {
            let mut summary = SourceSummary {
                path: source.name.clone(),
                format: source.format,
                cases: 0,
                synthetic: false,
                run: RunIdentity::default(),
                sha256: options.hash.then(|| retrial_harness::sha256_hex(source.bytes())),
            };
            let read = source.format.read(source, options, &mut |batch| {
                summary.cases += batch.cases.len();
                if let Some(case) = batch.cases.first() {
                    summary.synthetic |= case.origin.synthetic;
                    summary.run = case.origin.run.clone();
                }
                let note = |message| Note { file: source.name.clone(), message };
                inventory.notes.extend(batch.notes.into_iter().map(note));
                inventory.errors.extend(batch.errors);
                take(batch.cases);
                progress(batch.bytes as u64);
            });
            inventory.errors.extend(read.err());
            inventory.sources.push(summary);
        }
        inventory
    }

    /// Reduces each case with `summarise`, in parallel and in input order.
    /// Only a batch of whole cases is in memory at a time.
    pub fn read<T: Send>(
        &self,
        options: &ReadOptions,
        progress: &dyn Fn(u64),
        summarise: impl Fn(Case) -> T + Sync,
    ) -> (Vec<T>, Inventory) {
        let mut summaries = Vec::new();
        let inventory = self.stream(options, progress, &mut |cases| {
            summaries.par_extend(cases.into_par_iter().map(&summarise));
        });
        (summaries, inventory)
    }
}
