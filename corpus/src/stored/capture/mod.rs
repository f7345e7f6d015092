//! What `retrial record` writes: JSON Lines, with a header, a line for each exchange, and an end.

mod file;
mod summary;
mod v1;

use std::{path::Path, sync::Arc};

pub use self::{file::CaptureFile, summary::CaptureSummary};
use super::{appended::AppendedFile, conversion::Stored};
use crate::{
    InputError,
    files::{Blocks, Storage, limits},
    json::Outline,
    model::{
        Case,
        capture::{CaptureHeader, CaptureLine},
    },
    reading::{Batch, Detector, Emit, Holds, ReadCases, ReadOptions, Reader},
};

/// What results and packs call the format.
pub const KEY: &str = "capture";

pub(crate) const READER: Reader = Reader {
    holds: Holds::CasesOfItsOwn,
    read_cases: ReadCases::EachFile(read),
    storage: Storage::Appended,
    ..Reader::new(KEY, "recording of another reviewer", Detector::JsonKeys(detect))
};

fn detect(outline: &Outline) -> bool {
    outline.has("retrial_capture")
}

fn read(blocks: &Blocks, options: &ReadOptions, emit: Emit) -> Result<(), InputError> {
    let mut summary = CaptureSummary::default();
    blocks.each_line(limits::TEXT, |line| summary.add(&blocks.name, line).map(drop))?;
    let CaptureHeader { case, reviewer, .. } = &summary.header;
    let is_wanted = options.reviewer.as_ref().is_none_or(|it| it.eq_ignore_ascii_case(reviewer));
    let origin = Arc::new(READER.origin(&blocks.name).of_posted_findings(false));
    let case = Case { id: case.clone(), origin, body: summary.review().into() };
    let cases = Vec::from_iter(is_wanted.then_some(case));
    emit(Batch { cases, bytes: blocks.len(), ..Batch::default() });
    Ok(())
}

/// An open capture, which only its owner can read.
pub struct CaptureWriter(AppendedFile);

impl CaptureWriter {
    /// An existing file is an error.
    pub fn create(path: &Path, header: &CaptureHeader) -> Result<Self, InputError> {
        let header = Stored::store(header.clone());
        let first = v1::FirstLine { retrial_capture: v1::VERSION, header };
        AppendedFile::create(path, &first, "name another file").map(Self)
    }

    /// Opens a capture to add to it.
    pub fn resume(path: &Path) -> Result<Self, InputError> {
        let mut summary = CaptureSummary::default();
        let name = path.display().to_string();
        AppendedFile::reopen(path, |line| summary.add(&name, line).map(drop))?.go_on().map(Self)
    }

    pub fn append(&mut self, line: CaptureLine) -> Result<(), InputError> {
        self.0.append(&v1::Line::store(line))
    }

    /// Waits until all that was appended is on the disk.
    pub fn sync(&self) -> Result<(), InputError> {
        self.0.sync()
    }
}
