//! Checks a pack as a whole, and then streams it.

use std::sync::Arc;

use rayon::prelude::*;
use retrial_harness::sha256_hex;
use serde::de::DeserializeOwned;

use super::layout::{CLOSING, CLOSING_BYTES, Frame, Index, OPENING, OPENING_BYTES, PackedBlock};
use crate::{
    InputError,
    files::{Blocks, Window, limits},
    model::{Case, Origin, labels::Labels},
    reading::{Batch, Detail, Emit, ReadOptions},
    stored::cases::{VERSION, prose, v1, v2},
    stored::conversion::Stored,
};

const BLOCKS_PER_BATCH: usize = 16;

/// The labels of a pack in which every checksum holds. [`read`] relies on this check.
pub(super) fn verified_labels(file: &Blocks) -> Result<Labels, InputError> {
    let pack = Pack::open(file)?;
    let frames = pack.index.blocks.par_iter().flat_map_iter(|block| [&block.cases, &block.prose]);
    let (labels, intact) = rayon::join(
        || checked_json(file, &pack.index.labels),
        || frames.try_for_each(|frame| checked(file, frame).map(drop)),
    );
    intact.and(labels).map(v2::Labels::restore)
}

pub(super) fn read(file: &Blocks, options: &ReadOptions, emit: Emit) -> Result<(), InputError> {
    let mut pack = Pack::open(file)?;
    emit(Batch { notes: pack.index.notes.drain(..).map(Into::into).collect(), ..Batch::default() });
    for blocks in pack.index.blocks.chunks(BLOCKS_PER_BATCH) {
        let cases =
            blocks.par_iter().with_max_len(1).map(|block| pack.cases(block, options.detail));
        let cases = cases.collect::<Result<Vec<_>, _>>()?;
        let bytes = blocks.iter().map(|block| block.cases.length + block.prose.length).sum();
        emit(Batch { cases: cases.into_iter().flatten().collect(), bytes, ..Batch::default() });
    }
    Ok(())
}

struct Pack<'a> {
    file: &'a Blocks,
    index: Index,
    origins: Vec<Arc<Origin>>,
}

impl<'a> Pack<'a> {
    fn open(file: &'a Blocks) -> Result<Self, InputError> {
        let version = file.window(OPENING.len()..OPENING_BYTES)?.bytes().try_into().ok();
        let version = version.map_or(VERSION, u32::from_le_bytes);
        if !(1..=VERSION).contains(&version) {
            let message = format!(
                "this pack has version {version}, and this release reads up to version {VERSION}; upgrade retrial"
            );
            return Err(InputError::new(&file.name, message));
        }
        let mut index = index(file)?;
        let mut origins = std::mem::take(&mut index.origins).restore();
        if version == 1 {
            origins.iter_mut().for_each(v1::upgrade_origin);
        }
        Ok(Self { file, index, origins: origins.into_iter().map(Arc::new).collect() })
    }

    fn cases(&self, block: &PackedBlock, detail: Detail) -> Result<Vec<Case>, InputError> {
        let load =
            |frame| expand(stored(self.file, frame)?.bytes()).ok_or_else(|| damaged(self.file));
        let cases = load(&block.cases)?;
        let texts = (detail == Detail::Prose).then(|| load(&block.prose)).transpose()?;
        self.decode(cases, texts.as_deref()).ok_or_else(|| damaged(self.file))
    }

    fn decode(&self, cases: Vec<u8>, mut texts: Option<&[u8]>) -> Option<Vec<Case>> {
        // Checking the block as UTF-8 at once is faster than checking each string.
        let text = String::from_utf8(cases).ok()?;
        let stored: Vec<(String, usize, v2::Body)> = serde_json::from_str(&text).ok()?;
        let restore = |(id, position, body): (String, usize, v2::Body)| {
            let mut body = body.restore();
            if let Some(texts) = &mut texts {
                prose::restore(&mut body, texts)?;
            }
            Some(Case { id, origin: Arc::clone(self.origins.get(position)?), body })
        };
        stored.into_iter().map(restore).collect()
    }
}

fn index(file: &Blocks) -> Result<Index, InputError> {
    let closing = file.window(file.len().saturating_sub(CLOSING_BYTES)..file.len())?;
    let frame = index_frame(&closing).ok_or_else(|| damaged(file))?;
    let index: Index = checked_json(file, &frame)?;
    // Frames that leave a gap are those of another pack that was joined to this one.
    let covered = index.frames().try_fold(OPENING_BYTES, |at, next| {
        at.checked_add(next.length).filter(|_| next.start == at)
    });
    if covered == Some(frame.start) { Ok(index) } else { Err(damaged(file)) }
}

fn index_frame(closing: &Window) -> Option<Frame> {
    let (length, sha256) = closing.bytes().strip_prefix(CLOSING)?.split_first_chunk()?;
    let length = usize::try_from(u64::from_le_bytes(*length)).ok()?;
    let start = closing.start().checked_sub(length)?;
    Some(Frame { start, length, sha256: str::from_utf8(sha256).ok()?.into() })
}

fn stored<'a>(file: &'a Blocks, frame: &Frame) -> Result<Window<'a>, InputError> {
    match frame.start.checked_add(frame.length) {
        Some(end) if end <= file.len() && !limits::TEXT.is_passed_by(frame.length) => {
            file.window(frame.start..end)
        }
        _ => Err(damaged(file)),
    }
}

fn checked<'a>(file: &'a Blocks, frame: &Frame) -> Result<Window<'a>, InputError> {
    let window = stored(file, frame)?;
    if sha256_hex(window.bytes()) == frame.sha256 { Ok(window) } else { Err(damaged(file)) }
}

fn checked_json<T: DeserializeOwned>(file: &Blocks, frame: &Frame) -> Result<T, InputError> {
    let text = expand(checked(file, frame)?.bytes());
    text.and_then(|text| serde_json::from_slice(&text).ok()).ok_or_else(|| damaged(file))
}

fn expand(frame: &[u8]) -> Option<Vec<u8>> {
    let size = usize::try_from(zstd::zstd_safe::get_frame_content_size(frame).ok()??).ok()?;
    (!limits::TEXT.is_passed_by(size)).then(|| zstd::bulk::decompress(frame, size).ok())?
}

fn damaged(file: &Blocks) -> InputError {
    InputError::new(
        &file.name,
        "this pack is cut short or damaged; copy it again, or pack its sources again",
    )
}
