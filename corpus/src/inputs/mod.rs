//! From paths to a stream of cases.

mod batch;
mod blocks;
mod content;
mod discover;
mod disk;
mod duplicates;
mod entry;
mod inventory;
mod named_paths;
mod naming;
mod sighting;
mod source;
mod stream;
mod unknown;
mod walk;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

#[cfg(test)]
pub(crate) use self::content::Content;
pub(crate) use self::{
    batch::{Batch, Emit},
    blocks::{Blocks, Window},
    content::{decode, is_binary},
    named_paths::absolute,
    source::{File, Source},
    walk::folder_name,
};
pub use self::{
    content::read_text,
    inventory::{Inventory, Note, SourceSummary},
    naming::{LoopAliases, Naming},
};
use self::{
    discover::{Discovery, Found},
    entry::Entry,
};
use crate::{Case, Format, InputError, gaston::manifest::Manifest, labels::Labels};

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

/// Recognised sources, with their labels read and their cases not yet.
pub struct Inputs {
    found: Found,
    labels: Labels,
}

impl Inputs {
    /// Opens files, folders and `-`. `label_paths` may hold labels only.
    ///
    /// A named file that cannot be used is an error. One in a folder goes to the [`Inventory`].
    pub fn open(paths: &[PathBuf], label_paths: &[PathBuf]) -> Result<Self, InputError> {
        Self::discover(Discovery::default(), paths, label_paths)
    }

    /// Like [`Self::open`], but passes over `output` in folders, where an earlier run left it.
    pub fn open_except(
        output: &Path,
        paths: &[PathBuf],
        label_paths: &[PathBuf],
    ) -> Result<Self, InputError> {
        Self::discover(Discovery::except(output), paths, label_paths)
    }

    fn discover(
        mut discovery: Discovery,
        paths: &[PathBuf],
        label_paths: &[PathBuf],
    ) -> Result<Self, InputError> {
        let paths = paths.iter().flat_map(|path| crate::boatstack::paths_meant_by(path));
        discovery.add_all_labels(label_paths)?;
        discovery.add_all(&Vec::from_iter(paths))?;
        Self::new(discovery.finish()?)
    }

    /// Takes named files that are already in memory.
    pub fn from_memory(
        files: impl IntoIterator<Item = (String, Vec<u8>)>,
    ) -> Result<Self, InputError> {
        let mut discovery = Discovery::default();
        files.into_iter().try_for_each(|(name, bytes)| discovery.add_bytes(name, bytes))?;
        Self::new(discovery.finish()?)
    }

    fn new(mut found: Found) -> Result<Self, InputError> {
        let mut labels = Labels::default();
        for entry in std::mem::take(&mut found.entries) {
            if let Entry::File(file, format) = &entry {
                match format.labels(file) {
                    Ok(more) => {
                        labels.merge(more).map_err(|clash| InputError::new(&file.path, clash))?
                    }
                    Err(error) if found.named.contains(&file.path) => return Err(error),
                    Err(error) => {
                        found.inventory.errors.push(error);
                        continue;
                    }
                }
            }
            found.entries.push(entry);
        }
        // Only now, since baselines of 0.1.0 hold a hash of the known bugs in the order of the files.
        found.sort_label_files();
        Ok(Self { found, labels })
    }

    /// Every label in the sources.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// Gaston's manifests of historical pull requests, which hold no cases.
    pub fn manifests(&self) -> impl Iterator<Item = Result<Manifest, InputError>> {
        self.found.entries.iter().filter_map(|entry| match entry {
            Entry::File(file, format @ Format::GastonManifest) => {
                Some(file.open(*format).and_then(|source| Manifest::read(&source)))
            }
            _ => None,
        })
    }

    /// The bytes to read, which `progress` counts towards.
    pub fn size(&self) -> u64 {
        self.found.entries.iter().map(Entry::size).sum()
    }

    /// Passes on the cases in input order, a batch at a time.
    ///
    /// A case that an earlier source held is left out, and a different one with an earlier
    /// one's id gets a new id. The inventory notes both. Such ids follow the order of reading:
    /// before showing them, settle them with [`Naming::number_takes`].
    pub fn stream(
        &self,
        options: &ReadOptions,
        progress: &dyn Fn(u64),
        take: &mut dyn FnMut(Vec<Case>),
    ) -> Inventory {
        stream::stream(&self.found, options, progress, take)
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
