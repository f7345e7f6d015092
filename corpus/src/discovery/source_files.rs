//! What is read as one source: a file, a store, or several files that belong together.

use std::fs;

use retrial_harness::sha256_hex;

use super::{Format, SourceSummary};
use crate::{
    InputError,
    files::File,
    model::RunIdentity,
    readers::{boatstack, codex},
    reading::{Batch, Emit, ReadCases, ReadOptions},
};

pub(super) enum SourceFiles {
    File(File, Format),
    CodexLoop(codex::LoopFiles),
    /// All files of a format in which one case may be spread over several.
    Together(Vec<File>, Format),
}

impl SourceFiles {
    pub(super) fn format(&self) -> Format {
        match self {
            Self::File(_, format) | Self::Together(_, format) => *format,
            Self::CodexLoop(_) => Format::of(&codex::READER),
        }
    }

    pub(super) fn files(&self) -> Vec<&File> {
        match self {
            Self::File(file, _) => vec![file],
            Self::CodexLoop(found) => found.files().collect(),
            Self::Together(files, _) => files.iter().collect(),
        }
    }

    pub(super) fn size(&self) -> u64 {
        self.files().iter().map(|file| file.size).sum()
    }

    /// The file, or the folder that holds all of the files.
    fn name(&self) -> String {
        let files = self.files();
        let mut above = files.iter().take(1).flat_map(|file| file.path.ancestors());
        let common = above.find(|path| files.iter().all(|file| file.path.starts_with(path)));
        common.filter(|path| *path != "").map_or(".".into(), |path| path.display().to_string())
    }

    /// A summary that has counted no case yet.
    pub(super) fn summary(&self, options: &ReadOptions) -> SourceSummary {
        let files = self.files();
        SourceSummary {
            path: self.name(),
            files: files.iter().filter(|_| files.len() > 1).map(|file| file.name()).collect(),
            format: self.format(),
            cases: 0,
            synthetic: false,
            run: RunIdentity::default(),
            sha256: options.hash.then(|| self.hash()).flatten(),
        }
    }

    fn hash(&self) -> Option<String> {
        let format = self.format();
        let of_file = |file: &File| file.blocks().ok()?.sha256_hex().ok();
        match self.files().as_slice() {
            [store] if format.is(&boatstack::STORE) => {
                fs::read(store.path.join("journal.json")).ok().map(sha256_hex)
            }
            [only] => of_file(only),
            files => files.iter().copied().map(of_file).collect::<Option<String>>().map(sha256_hex),
        }
    }

    /// Emits the cases, and then a failure if there was one. The batches' bytes add up to
    /// [`Self::size`], also for a file that is compressed.
    pub(super) fn read(&self, options: &ReadOptions, emit: Emit) {
        let mut left = self.size() as usize;
        let mut counted = |batch: Batch, share: f64| {
            let bytes = left.min((batch.bytes as f64 * share) as usize);
            left -= bytes;
            emit(Batch { bytes, ..batch });
        };
        let read: Result<(), InputError> = match (self, &self.format().read_cases) {
            (Self::File(file, _), ReadCases::EachFile(read)) => file.blocks().and_then(|blocks| {
                let share = file.size as f64 / blocks.len().max(1) as f64;
                read(&blocks, options, &mut |batch| counted(batch, share))
            }),
            (Self::Together(files, _), ReadCases::AllFilesTogether(read)) => {
                read(&self.name(), files, options).map(|batch| counted(batch, 1.0))
            }
            (Self::CodexLoop(found), _) => {
                counted(codex::read(&self.name(), found), 1.0);
                Ok(())
            }
            // Labels and manifests have no cases.
            _ => Ok(()),
        };
        emit(Batch { errors: Vec::from_iter(read.err()), bytes: left, ..Batch::default() });
    }
}
