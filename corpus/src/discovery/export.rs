//! Writes all of some inputs as a pack or as JSON Lines.

use std::{
    io::{self, Write},
    path::Path,
};

use super::{Inputs, Inventory};
use crate::{
    InputError,
    files::atomic,
    model::Case,
    reading::{Detail, ReadOptions},
    stored::{
        lines::LinesWriter,
        pack::{self, PackWriter},
    },
};

/// What [`Inputs::write_pack`] did.
#[derive(Debug, Default)]
pub struct Packed {
    /// What was read.
    pub inventory: Inventory,
    /// The cases in the pack.
    pub cases: usize,
    /// Its size.
    pub bytes: usize,
}

impl Inputs {
    /// Packs the inputs at `path`. If one of them has an error, or none has a case, nothing is
    /// written and `cases` is 0: a pack must not pass for the whole of sources that were read in part.
    pub fn write_pack(
        &self,
        path: &Path,
        options: &ReadOptions,
        progress: &dyn Fn(u64),
    ) -> Result<Packed, InputError> {
        if !pack::can_be_replaced(path) {
            let message = "this file is not a pack, so it is not replaced; choose another name";
            return Err(InputError::new(path, message));
        }
        let mut packed = Packed::default();
        let mut is_refused = false;
        // Any case may turn out to be a recording, which holds source code.
        let written = atomic::write_private(path, |out| {
            let mut writer = PackWriter::start(out)?;
            packed.inventory = self.copy(options, progress, |cases| {
                packed.cases += cases.len();
                writer.add(cases)
            })?;
            is_refused = packed.cases == 0 || !packed.inventory.errors.is_empty();
            if is_refused {
                return Err(io::ErrorKind::InvalidData.into());
            }
            packed.bytes = writer.finish(self.labels(), &packed.inventory.notes)?;
            Ok(())
        });
        if is_refused { Ok(Packed { cases: 0, ..packed }) } else { written.map(|()| packed) }
    }

    /// Writes the labels, cases and notes as JSON Lines.
    pub fn write_lines(
        &self,
        out: &mut dyn Write,
        options: &ReadOptions,
        progress: &dyn Fn(u64),
    ) -> io::Result<Inventory> {
        let mut writer = LinesWriter::start(out, self.labels())?;
        let inventory = self.copy(options, progress, |cases| writer.add(cases))?;
        writer.finish(&inventory.notes)?;
        Ok(inventory)
    }

    /// Hands the cases, with their prose, to `write` until it fails.
    fn copy(
        &self,
        options: &ReadOptions,
        progress: &dyn Fn(u64),
        mut write: impl FnMut(Vec<Case>) -> io::Result<()>,
    ) -> io::Result<Inventory> {
        let options = ReadOptions { detail: Detail::Prose, ..options.clone() };
        let mut written = Ok(());
        let inventory = self.stream(&options, progress, &mut |cases| {
            if written.is_ok() {
                written = write(cases);
            }
        });
        written.map(|()| inventory)
    }
}
