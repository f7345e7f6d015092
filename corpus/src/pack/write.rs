//! Writes a pack, a batch of cases at a time.

use std::{
    fs::File,
    io::{self, Read, Write},
    path::Path,
    sync::Arc,
};

use rayon::prelude::*;
use retrial_harness::sha256_hex;

use super::{
    layout::{Block, CLOSING, Frame, Index, OPENING, VERSION},
    prose,
};
use crate::{Case, Detail, InputError, Inputs, Inventory, Origin, ReadOptions, atomic, limits};

/// A block is closed once it holds this much, so that it is still in the cache when it is parsed.
const BLOCK_BYTES: usize = 1 << 20;
const LEVEL: i32 = 3;

/// What [`write`] did.
#[derive(Debug)]
pub struct Packed {
    /// What was read.
    pub inventory: Inventory,
    /// The cases in the pack.
    pub cases: usize,
    /// Its size.
    pub bytes: usize,
}

/// Packs `inputs` at `path`. If one of them has an error, or none has a case, nothing is written
/// and `cases` is 0: a pack must not pass for the whole of sources that were read in part.
pub fn write(
    path: &Path,
    inputs: &Inputs,
    options: &ReadOptions,
    progress: &dyn Fn(u64),
) -> Result<Packed, InputError> {
    if holds_something_else(path) {
        let message = "this file is not a pack, so it is not replaced; choose another name";
        return Err(InputError::new(path, message));
    }
    let options = ReadOptions { detail: Detail::Prose, ..options.clone() };
    let mut packed = Packed { inventory: Inventory::default(), cases: 0, bytes: 0 };
    let mut is_refused = false;
    // Any case may turn out to be a recording, which holds source code.
    let written = atomic::write_private(path, |out| {
        let mut writer = Writer {
            out,
            at: 0,
            origins: Vec::new(),
            blocks: Vec::new(),
            open: Encoded::default(),
        };
        let mut result = writer.put(&[OPENING, &VERSION.to_le_bytes()].concat()).map(drop);
        packed.inventory = inputs.stream(&options, progress, &mut |cases| {
            packed.cases += cases.len();
            if result.is_ok() {
                result = writer.add(cases);
            }
        });
        result?;
        is_refused = packed.cases == 0 || !packed.inventory.errors.is_empty();
        if is_refused {
            return Err(io::ErrorKind::InvalidData.into());
        }
        writer.finish(inputs, &packed.inventory).map(|bytes| packed.bytes = bytes)
    });
    if is_refused { Ok(Packed { cases: 0, ..packed }) } else { written.map(|()| packed) }
}

/// A slip in the arguments must not overwrite a source, which a pack cannot give back.
fn holds_something_else(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = |file: File| file.take(OPENING.len() as u64).read_to_end(&mut start);
    path.is_file() && !(File::open(path).and_then(read).is_ok() && OPENING.starts_with(&start))
}

struct Writer<'a> {
    out: &'a mut dyn Write,
    at: usize,
    origins: Vec<Arc<Origin>>,
    blocks: Vec<Block>,
    open: Encoded,
}

/// Some cases, each after a comma, and their prose.
#[derive(Default)]
struct Encoded {
    cases: Vec<u8>,
    prose: Vec<u8>,
}

impl Encoded {
    fn of(mut case: Case, origin: usize) -> io::Result<Self> {
        let mut encoded = Self::default();
        prose::take(&mut case.body, &mut encoded.prose);
        serde_json::to_writer(&mut encoded.cases, &(&case.id, origin, &case.body))?;
        Ok(encoded)
    }

    fn compressed(&self) -> io::Result<[Vec<u8>; 2]> {
        Ok([compress(&[b"[", &self.cases[1..], b"]"].concat())?, compress(&self.prose)?])
    }
}

fn compress(bytes: &[u8]) -> io::Result<Vec<u8>> {
    if limits::TEXT.is_passed_by(bytes.len()) {
        return Err(io::Error::other(format!(
            "a case or the labels take more than {}",
            limits::TEXT
        )));
    }
    zstd::bulk::compress(bytes, LEVEL)
}

impl Writer<'_> {
    fn add(&mut self, cases: Vec<Case>) -> io::Result<()> {
        let origins: Vec<_> = cases.iter().map(|case| self.position(&case.origin)).collect();
        let encoded =
            cases.into_par_iter().zip(origins).map(|(case, origin)| Encoded::of(case, origin));
        let mut full = Vec::new();
        for case in encoded.collect::<io::Result<Vec<_>>>()? {
            self.open.cases.push(b',');
            self.open.cases.extend(case.cases);
            self.open.prose.extend(case.prose);
            if self.open.cases.len() + self.open.prose.len() >= BLOCK_BYTES {
                full.push(std::mem::take(&mut self.open));
            }
        }
        self.put_blocks(&full)
    }

    fn position(&mut self, origin: &Arc<Origin>) -> usize {
        if self.origins.last().is_none_or(|last| !Arc::ptr_eq(last, origin)) {
            self.origins.push(Arc::clone(origin));
        }
        self.origins.len() - 1
    }

    fn put_blocks(&mut self, blocks: &[Encoded]) -> io::Result<()> {
        for [cases, prose] in
            blocks.par_iter().map(Encoded::compressed).collect::<io::Result<Vec<_>>>()?
        {
            let block = Block { cases: self.put(&cases)?, prose: self.put(&prose)? };
            self.blocks.push(block);
        }
        Ok(())
    }

    fn put(&mut self, bytes: &[u8]) -> io::Result<Frame> {
        self.out.write_all(bytes)?;
        let start = self.at;
        self.at += bytes.len();
        Ok(Frame { start, length: bytes.len(), sha256: sha256_hex(bytes) })
    }

    /// Returns the size of the pack.
    fn finish(mut self, inputs: &Inputs, inventory: &Inventory) -> io::Result<usize> {
        let last = Some(std::mem::take(&mut self.open)).filter(|last| !last.cases.is_empty());
        self.put_blocks(last.as_slice())?;
        let index = Index {
            labels: self.put(&compress(&serde_json::to_vec(inputs.labels())?)?)?,
            origins: std::mem::take(&mut self.origins),
            blocks: std::mem::take(&mut self.blocks),
            notes: inventory.notes.clone(),
        };
        let Frame { length, sha256, .. } = self.put(&compress(&serde_json::to_vec(&index)?)?)?;
        self.put(&[CLOSING, &(length as u64).to_le_bytes(), sha256.as_bytes()].concat())?;
        Ok(self.at)
    }
}
