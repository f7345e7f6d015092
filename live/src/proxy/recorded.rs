//! The exchanges of a recording or a cassette.

use std::path::Path;

use retrial_corpus::{
    InputError,
    capture::{CaptureHeader, Exchange, RunFolders},
    readers::traces::cassette,
    stored::capture::CaptureFile,
};

/// A recording or a cassette.
pub enum Recorded {
    Capture(Box<CaptureFile>),
    Cassette(Vec<Exchange>),
}

impl Recorded {
    pub fn open(path: &Path) -> Result<Self, InputError> {
        if let Some(file) = CaptureFile::open(path)? {
            return Ok(Self::Capture(Box::new(file)));
        }
        let why = "it is neither from `retrial record` nor a VCR cassette; \
                   a recording from `retrial review` is replayed by `retrial replay`";
        cassette::exchanges(path)?.map(Self::Cassette).ok_or_else(|| InputError::new(path, why))
    }

    pub fn header(&self) -> Option<&CaptureHeader> {
        match self {
            Self::Capture(file) => Some(&file.summary.header),
            Self::Cassette(_) => None,
        }
    }

    pub fn is_cut_off(&self) -> bool {
        matches!(self, Self::Capture(file) if file.summary.end.is_none())
    }

    pub(super) fn folders(&self) -> &[RunFolders] {
        match self {
            Self::Capture(file) => &file.summary.folders,
            Self::Cassette(_) => &[],
        }
    }

    pub(crate) fn exchanges(&self) -> impl Iterator<Item = Result<Exchange, InputError>> {
        let count = match self {
            Self::Capture(file) => file.count(),
            Self::Cassette(all) => all.len(),
        };
        (0..count).map(|index| self.exchange(index))
    }

    pub(super) fn exchange(&self, index: usize) -> Result<Exchange, InputError> {
        match self {
            Self::Capture(file) => file.exchange(index),
            Self::Cassette(all) => Ok(all[index].clone()),
        }
    }
}
