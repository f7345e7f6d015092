//! Appends to a recording as its review runs.

use std::path::Path;

use serde::Serialize;

use crate::{
    InputError,
    model::recording::{Recording, RecordingHeader, RecordingLine},
    stored::{
        appended::AppendedFile,
        cases::{VERSION, v2},
        conversion::Stored,
    },
};

/// An open recording, which only its owner can read.
pub struct RecordingWriter(AppendedFile);

impl RecordingWriter {
    /// An existing file is an error.
    pub fn create(path: &Path, header: &RecordingHeader) -> Result<Self, InputError> {
        #[derive(Serialize)]
        struct FirstLine {
            retrial_recording: u32,
            #[serde(flatten)]
            header: v2::Header,
        }
        let first = FirstLine { retrial_recording: VERSION, header: Stored::store(header.clone()) };
        AppendedFile::create(path, &first, "name another file, or add --resume").map(Self)
    }

    /// Opens a recording to go on with it. A last line that was cut off mid-write is dropped.
    pub fn resume(path: &Path) -> Result<(Self, Recording), InputError> {
        let mut lines = Vec::new();
        let reopened = AppendedFile::reopen(path, |line| {
            lines.extend(line);
            Ok(())
        })?;
        let recording = Recording::parse(&path.display().to_string(), &lines)?;
        Ok((Self(reopened.go_on()?), recording))
    }

    /// Adds a line. One that was paid for is on the disk when this returns.
    pub fn append(&mut self, line: &RecordingLine) -> Result<(), InputError> {
        self.0.append(&v2::RecordingLine::store(line.clone()))?;
        if matches!(line, RecordingLine::Attempt(_)) { self.0.sync() } else { Ok(()) }
    }
}
