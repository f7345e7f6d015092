//! The changes that `resolve` has asked to have reviewed since the last round.
//!
//! Each is an empty file, named after it. So `resolve` needs no lock, and can run inside a reviewer
//! whose output is piped to `submit`. They are outside the store, to outlast a `reset`.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use retrial_corpus::InputError;
use retrial_harness::review_loop::{Instance, ReviewScope};

/// Marks that the review of an earlier handout has come back, and was refused.
const ANSWERED: &str = "answered";

pub(super) struct Handouts(PathBuf);

impl Handouts {
    pub(super) fn of(git_dir: &Path, instance: &Instance) -> Self {
        Self(git_dir.join("retrial-resolved").join(instance.as_str()))
    }

    /// Adds one. The earlier ones stay while their reviews may still arrive.
    pub(super) fn add(&self, scope: &ReviewScope) -> Result<(), InputError> {
        if self.0.join(ANSWERED).exists() {
            self.clear()?;
        }
        self.touch(&format!("{}-{}", scope.reviewed_tree, scope.merge_base))
    }

    /// Lets the next handout replace these. Until then they still count.
    pub(super) fn mark_answered(&self) -> Result<(), InputError> {
        self.touch(ANSWERED)
    }

    pub(super) fn all(&self) -> Result<Vec<ReviewScope>, InputError> {
        let names = fs::read_dir(&self.0).and_then(|files| {
            files.map(|file| Ok(file?.file_name())).collect::<io::Result<Vec<_>>>()
        });
        let mut names = match names {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            names => names.map_err(|error| self.cannot("read", &error))?,
        };
        names.sort();
        let ids = names.iter().filter_map(|name| name.to_str()?.split_once('-'));
        let scope = |(tree, base): (&str, &str)| ReviewScope {
            reviewed_tree: tree.into(),
            merge_base: base.into(),
        };
        Ok(ids.map(scope).collect())
    }

    pub(super) fn clear(&self) -> Result<(), InputError> {
        match fs::remove_dir_all(&self.0) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                Err(self.cannot("clear", &error))
            }
            _ => Ok(()),
        }
    }

    fn touch(&self, name: &str) -> Result<(), InputError> {
        let written = fs::create_dir_all(&self.0).and_then(|()| fs::write(self.0.join(name), ""));
        written.map_err(|error| self.cannot("write", &error))
    }

    fn cannot(&self, verb: &str, error: &io::Error) -> InputError {
        InputError::new(&self.0, format!("cannot {verb} the note of what is under review: {error}"))
    }
}
