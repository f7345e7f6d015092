//! From paths to readers, and from them to a stream of cases.

mod detection;
mod duplicates;
mod export;
mod format;
mod inventory;
mod named_paths;
mod naming;
mod review_files;
mod search;
mod source_files;
mod stream;
mod unknown;
mod walk;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

pub use self::{
    export::Packed,
    format::Format,
    inventory::{Inventory, SourceSummary},
    naming::Naming,
};
use self::{
    search::{FoundSources, Search},
    source_files::SourceFiles,
};
use crate::{
    InputError,
    model::{Case, labels::Labels},
    readers::{
        boatstack,
        codex::grouping::Grouping,
        gaston::{self, manifest::Manifest},
    },
    reading::ReadOptions,
    stored::recording::RecordingName,
};

/// Recognised sources, with their labels read and their cases not yet.
pub struct Inputs {
    found: FoundSources,
    labels: Labels,
}

impl Inputs {
    /// Opens files, folders and `-`. `label_paths` may hold labels only.
    ///
    /// A named file that cannot be used is an error. One in a folder goes to the [`Inventory`].
    pub fn open(paths: &[PathBuf], label_paths: &[PathBuf]) -> Result<Self, InputError> {
        Self::discover(Search::default(), paths, label_paths)
    }

    /// Like [`Self::open`], but passes over `output` in folders, where an earlier run left it.
    pub fn open_except(
        output: &Path,
        paths: &[PathBuf],
        label_paths: &[PathBuf],
    ) -> Result<Self, InputError> {
        Self::discover(Search::except(output), paths, label_paths)
    }

    fn discover(
        mut search: Search,
        paths: &[PathBuf],
        label_paths: &[PathBuf],
    ) -> Result<Self, InputError> {
        let paths = paths.iter().flat_map(|path| boatstack::paths_meant_by(path));
        search.add_all_labels(label_paths)?;
        search.add_all(&Vec::from_iter(paths))?;
        Self::new(search.finish()?)
    }

    /// Takes named files that are already in memory.
    pub fn from_memory(
        files: impl IntoIterator<Item = (String, Vec<u8>)>,
    ) -> Result<Self, InputError> {
        let mut search = Search::default();
        files.into_iter().try_for_each(|(name, bytes)| search.add_bytes(name, bytes))?;
        Self::new(search.finish()?)
    }

    fn new(mut found: FoundSources) -> Result<Self, InputError> {
        let mut labels = Labels::default();
        for entry in std::mem::take(&mut found.entries) {
            if let SourceFiles::File(file, format) = &entry
                && let Some(read_labels) = format.read_labels
            {
                match file.blocks().and_then(|blocks| read_labels(&blocks)) {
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

    /// Which review file is which round of which loop.
    pub fn grouping(&self) -> &Grouping {
        &self.found.grouping
    }

    /// What each recording is of. `None` if that is known only once they are read, as in a pack.
    pub fn recording_names(&self) -> Option<Vec<&RecordingName>> {
        self.found.recording_names()
    }

    /// Gaston's manifests of historical pull requests, which hold no cases.
    pub fn manifests(&self) -> impl Iterator<Item = Result<Manifest, InputError>> {
        self.found.entries.iter().filter_map(|entry| match entry {
            SourceFiles::File(file, format) if format.is(&gaston::manifest::READER) => {
                Some(file.blocks().and_then(|blocks| Manifest::read(&blocks)))
            }
            _ => None,
        })
    }

    /// The bytes to read, which `progress` counts towards.
    pub fn size(&self) -> u64 {
        self.found.entries.iter().map(SourceFiles::size).sum()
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
