//! Checks a pack as a whole, and then streams it.

use std::{borrow::Cow, sync::Arc};

use rayon::prelude::*;
use retrial_harness::sha256_hex;

use super::{
    layout::{Block, CLOSING, CLOSING_BYTES, Frame, Index, OPENING, OPENING_BYTES, VERSION},
    prose,
};
use crate::{
    Body, Case, Detail, InputError,
    inputs::{Batch, Emit, Source},
    labels::Labels,
    limits,
};

const BLOCKS_PER_BATCH: usize = 16;

/// The labels of a pack in which every checksum holds. [`read`] relies on this check.
pub(crate) fn verified_labels(source: &Source) -> Result<Labels, InputError> {
    let pack = Pack::open(source)?;
    let frames = pack.index.blocks.par_iter().flat_map_iter(|block| [&block.cases, &block.prose]);
    let (labels, intact) = rayon::join(
        || serde_json::from_slice(&expand(&checked(source, &pack.index.labels)?)?).ok(),
        || frames.all(|frame| checked(source, frame).is_some()),
    );
    labels.filter(|_| intact).ok_or_else(|| damaged(source))
}

pub(crate) fn read(source: &Source, detail: Detail, emit: Emit) -> Result<(), InputError> {
    let pack = Pack::open(source)?;
    let notes = pack.index.notes.iter().map(|note| format!("{}: {}", note.file, note.message));
    emit(Batch { notes: notes.collect(), ..Batch::default() });
    for blocks in pack.index.blocks.chunks(BLOCKS_PER_BATCH) {
        let cases = blocks.par_iter().with_max_len(1).map(|block| pack.cases(block, detail));
        let cases = cases.collect::<Option<Vec<_>>>().ok_or_else(|| damaged(source))?;
        let bytes = blocks.iter().map(|block| block.cases.length + block.prose.length).sum();
        emit(Batch { cases: cases.into_iter().flatten().collect(), bytes, ..Batch::default() });
    }
    Ok(())
}

struct Pack<'a> {
    source: &'a Source,
    index: Index,
}

impl<'a> Pack<'a> {
    fn open(source: &'a Source) -> Result<Self, InputError> {
        let version = source
            .bytes()
            .get(OPENING.len()..OPENING_BYTES)
            .and_then(|bytes| bytes.try_into().ok());
        match version.map(u32::from_le_bytes) {
            Some(VERSION) | None => {}
            Some(other) => {
                let message = format!(
                    "this pack has version {other}, and this release reads version {VERSION}; upgrade retrial"
                );
                return Err(InputError::new(&source.name, message));
            }
        }
        Ok(Self { source, index: index(source).ok_or_else(|| damaged(source))? })
    }

    fn cases(&self, block: &Block, detail: Detail) -> Option<Vec<Case>> {
        let load = |frame| expand(&stored(self.source, frame)?);
        // Checking the block as UTF-8 at once is faster than checking each string.
        let text = String::from_utf8(load(&block.cases)?).ok()?;
        let mut cases: Vec<(String, usize, Body)> = serde_json::from_str(&text).ok()?;
        if detail == Detail::Prose {
            let texts = load(&block.prose)?;
            let mut texts = texts.as_slice();
            cases.iter_mut().try_for_each(|(.., body)| prose::restore(body, &mut texts))?;
        }
        let origin = |position: usize| self.index.origins.get(position).map(Arc::clone);
        cases
            .into_iter()
            .map(|(id, position, body)| Some(Case { id, origin: origin(position)?, body }))
            .collect()
    }
}

fn index(source: &Source) -> Option<Index> {
    let end = source.bytes().len().checked_sub(CLOSING_BYTES)?;
    let (length, sha256) = source.bytes()[end..].strip_prefix(CLOSING)?.split_first_chunk()?;
    let length = usize::try_from(u64::from_le_bytes(*length)).ok()?;
    let frame = Frame {
        start: end.checked_sub(length)?,
        length,
        sha256: str::from_utf8(sha256).ok()?.into(),
    };
    let index: Index = serde_json::from_slice(&expand(&checked(source, &frame)?)?).ok()?;
    // Frames that leave a gap are those of another pack that was joined to this one.
    let covered = index.frames().try_fold(OPENING_BYTES, |at, next| {
        at.checked_add(next.length).filter(|_| next.start == at)
    });
    (covered == Some(frame.start)).then_some(index)
}

fn stored<'a>(source: &'a Source, frame: &Frame) -> Option<Cow<'a, [u8]>> {
    let length = Some(frame.length).filter(|&length| !limits::TEXT.is_passed_by(length))?;
    source.part(frame.start..frame.start.checked_add(length)?).ok()
}

fn checked<'a>(source: &'a Source, frame: &Frame) -> Option<Cow<'a, [u8]>> {
    stored(source, frame).filter(|bytes| sha256_hex(bytes) == frame.sha256)
}

fn expand(frame: &[u8]) -> Option<Vec<u8>> {
    let size = usize::try_from(zstd::zstd_safe::get_frame_content_size(frame).ok()??).ok()?;
    (!limits::TEXT.is_passed_by(size)).then(|| zstd::bulk::decompress(frame, size).ok())?
}

fn damaged(source: &Source) -> InputError {
    InputError::new(
        &source.name,
        "this pack is cut short or damaged; copy it again, or pack its sources again",
    )
}
