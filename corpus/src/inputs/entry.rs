//! What is read as one source: a file, a store, or several files that belong together.

use std::fs;

use retrial_harness::sha256_hex;

use super::{Batch, Emit, File, ReadOptions, SourceSummary};
use crate::{Format, InputError, RunIdentity, codex, github};

pub(super) enum Entry {
    File(File, Format),
    CodexLoop(codex::LoopFiles),
    /// One pull request may be spread over several files, so all are read together.
    GithubExport(Vec<File>),
}

impl Entry {
    pub(super) fn format(&self) -> Format {
        match self {
            Self::File(_, format) => *format,
            Self::CodexLoop(_) => Format::CodexReviews,
            Self::GithubExport(_) => Format::GithubExport,
        }
    }

    pub(super) fn files(&self) -> Vec<&File> {
        match self {
            Self::File(file, _) => vec![file],
            Self::CodexLoop(found) => found.files().collect(),
            Self::GithubExport(files) => files.iter().collect(),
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
            [store] if format == Format::BoatstackStore => {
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
        let read: Result<(), InputError> = match self {
            Self::File(file, format) => file.blocks().and_then(|blocks| {
                let share = file.size as f64 / blocks.len().max(1) as f64;
                format.read(&blocks, options, &mut |batch| counted(batch, share))
            }),
            Self::CodexLoop(found) => {
                counted(codex::read(&self.name(), found), 1.0);
                Ok(())
            }
            Self::GithubExport(files) => {
                github::read(&self.name(), files, options).map(|batch| counted(batch, 1.0))
            }
        };
        emit(Batch { errors: Vec::from_iter(read.err()), bytes: left, ..Batch::default() });
    }
}
