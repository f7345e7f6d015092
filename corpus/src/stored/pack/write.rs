//! Writes a pack, a batch of cases at a time.

use std::{
    fs::File,
    io::{self, Read, Write},
    path::Path,
    sync::Arc,
};

use rayon::prelude::*;
use retrial_harness::sha256_hex;

use super::layout::{CLOSING, Frame, Index, OPENING, PackedBlock};
use crate::{
    files::limits,
    model::{Case, Note, Origin, labels::Labels},
    stored::{
        cases::{VERSION, prose, to_json, v2},
        conversion::Stored,
    },
};

/// A block is closed once it holds this much, so that it is still in the cache when it is parsed.
const BLOCK_BYTES: usize = 1 << 20;
const LEVEL: i32 = 3;

/// A slip in the arguments must not overwrite a source, which a pack cannot give back.
pub(crate) fn can_be_replaced(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = |file: File| file.take(OPENING.len() as u64).read_to_end(&mut start);
    !path.is_file() || File::open(path).and_then(read).is_ok() && OPENING.starts_with(&start)
}

pub(crate) struct PackWriter<'a> {
    out: &'a mut dyn Write,
    at: usize,
    origins: Vec<Arc<Origin>>,
    blocks: Vec<PackedBlock>,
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
        serde_json::to_writer(&mut encoded.cases, &(&case.id, origin, v2::Body::store(case.body)))?;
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

impl<'a> PackWriter<'a> {
    pub(crate) fn start(out: &'a mut dyn Write) -> io::Result<Self> {
        let mut writer =
            Self { out, at: 0, origins: Vec::new(), blocks: Vec::new(), open: Encoded::default() };
        writer.put(&[OPENING, &VERSION.to_le_bytes()].concat())?;
        Ok(writer)
    }

    pub(crate) fn add(&mut self, cases: Vec<Case>) -> io::Result<()> {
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
            let block = PackedBlock { cases: self.put(&cases)?, prose: self.put(&prose)? };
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
    pub(crate) fn finish(mut self, labels: &Labels, notes: &[Note]) -> io::Result<usize> {
        let last = Some(std::mem::take(&mut self.open)).filter(|last| !last.cases.is_empty());
        self.put_blocks(last.as_slice())?;
        let index = Index {
            labels: self.put(&compress(&to_json(&v2::Labels::store(labels.clone())))?)?,
            origins: self
                .origins
                .iter()
                .map(|origin| Stored::store(Origin::clone(origin)))
                .collect(),
            blocks: std::mem::take(&mut self.blocks),
            notes: notes.iter().map(Into::into).collect(),
        };
        let Frame { length, sha256, .. } = self.put(&compress(&to_json(&index))?)?;
        self.put(&[CLOSING, &(length as u64).to_le_bytes(), sha256.as_bytes()].concat())?;
        Ok(self.at)
    }
}
