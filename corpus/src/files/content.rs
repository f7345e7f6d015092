//! The bytes of a file in memory: decompressed, and as UTF-8.

use std::{
    borrow::Cow,
    cell::Cell,
    fs::File,
    io::{self, BufRead, BufReader, Read},
    ops::Deref,
    path::Path,
};

use encoding_rs::Encoding;
use zstd::zstd_safe::{DCtx, ResetDirective};

use super::{
    disk::DiskFile,
    limits::{self, SizeLimit},
};
use crate::InputError;

/// A file up to this size is read at once. Of a larger one, this much shows most formats.
pub(crate) const FIRST_BLOCK: usize = limits::KEYS.0 as usize + UTF8_MARK.len();
/// Enough of a stream to recognise it.
const START: u64 = 1 << 20;
/// Enough to tell a pack from other zstd data, and to hold a zstd frame's header.
const SIGNATURE_BYTES: usize = 32;
const UTF8_MARK: &[u8] = "\u{feff}".as_bytes();

/// How a pack begins. It is zstd data, but is read frame by frame and not decompressed as a whole.
pub(crate) const PACK_OPENING: &[u8] = b"\x50\x2a\x4d\x18\x10\0\0\0retrial pack";

/// What a format needs of the way that its bytes are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage {
    /// Data that must be whole.
    Data,
    /// Text, which has a lower limit.
    FreeText,
    /// Data that is written as a run goes, so that a kill leaves its end cut short.
    Appended,
}

/// The storage of the format that some content starts like, if it starts like any.
pub(crate) type Recognise = fn(&[u8]) -> Option<Storage>;

pub(crate) struct Content(Vec<u8>);

/// How much of a large file to read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extent {
    Start,
    /// Enough to find a review, which may be anywhere in a log: all of plain text that is within
    /// its limit, both ends of longer text, and the start of what is compressed.
    Sample,
    Whole,
}

/// What the first bytes of a file show.
pub(crate) enum ByteEncoding {
    /// The bytes need no decoding.
    Plain {
        mark_length: usize,
    },
    Utf16,
    Compressed {
        declared_size: Option<u64>,
    },
}

impl ByteEncoding {
    fn of(start: &[u8]) -> Self {
        let is_zstd = matches!(start, [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50, 0x2a, 0x4d, 0x18, ..]);
        if is_zstd && !start.starts_with(PACK_OPENING) {
            let declared_size = zstd::zstd_safe::get_frame_content_size(start).ok().flatten();
            Self::Compressed { declared_size }
        } else if start.starts_with(UTF8_MARK) {
            Self::Plain { mark_length: UTF8_MARK.len() }
        } else if Encoding::for_bom(start).is_some() {
            Self::Utf16
        } else {
            Self::Plain { mark_length: 0 }
        }
    }
}

/// An input that is not decoded yet.
pub(crate) enum Opened {
    /// All of a small file or of a pipe.
    Read(Vec<u8>),
    Large(DiskFile, ByteEncoding),
}

impl Opened {
    /// Opens a file, or standard input for `-`.
    pub(crate) fn at(path: &Path, recognise: Recognise) -> io::Result<Self> {
        if path == "-" {
            return read_within(io::stdin(), limits::IN_MEMORY, recognise).map(Self::Read);
        }
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return read_within(file, limits::IN_MEMORY, recognise).map(Self::Read);
        } else if metadata.len() > limits::FILE.0 {
            return Err(limits::FILE.refusal());
        }
        let file = DiskFile::new(file, &metadata);
        if file.len() <= FIRST_BLOCK {
            return file.read(0..file.len()).map(Self::Read);
        }
        let signature = ByteEncoding::of(&file.read(0..SIGNATURE_BYTES)?);
        Ok(Self::Large(file, signature))
    }

    pub(crate) fn read(self, extent: Extent, recognise: Recognise) -> io::Result<Content> {
        let plain = match self {
            Self::Read(bytes) => match ByteEncoding::of(&bytes) {
                ByteEncoding::Compressed { declared_size } => {
                    expand(bytes.as_slice(), bytes.len(), declared_size, extent, recognise)?
                }
                _ => bytes,
            },
            Self::Large(file, ByteEncoding::Compressed { declared_size }) => {
                let compressed = BufReader::with_capacity(DCtx::in_size(), file.stream());
                expand(compressed, file.len(), declared_size, extent, recognise)?
            }
            Self::Large(file, ByteEncoding::Utf16) => read_plain(&file, Extent::Whole)?,
            Self::Large(file, ByteEncoding::Plain { .. }) => read_plain(&file, extent)?,
        };
        Ok(match ByteEncoding::of(&plain) {
            ByteEncoding::Utf16 => Content(decode(&plain).into_owned()),
            // A UTF-8 mark is stepped over, which saves a copy.
            _ => Content(plain),
        })
    }
}

fn read_plain(file: &DiskFile, extent: Extent) -> io::Result<Vec<u8>> {
    let size = file.len();
    match extent {
        Extent::Start => file.read(0..FIRST_BLOCK),
        Extent::Sample if limits::TEXT.is_passed_by(size) => {
            let ends = [file.read(0..FIRST_BLOCK)?, file.read(size - FIRST_BLOCK..size)?];
            Ok(ends.join(&b'\n'))
        }
        _ if limits::IN_MEMORY.is_passed_by(size) => Err(limits::IN_MEMORY.refusal()),
        Extent::Sample | Extent::Whole => file.read(0..size),
    }
}

fn expand(
    compressed: impl BufRead,
    size: usize,
    declared_size: Option<u64>,
    extent: Extent,
    recognise: Recognise,
) -> io::Result<Vec<u8>> {
    let limit = limits::expanded(size);
    let bytes = with_zstd_context(|context| {
        let decoder = zstd::Decoder::with_context(compressed, context);
        let stream = Expanding { decoder, start: Vec::new(), recognise };
        match extent {
            _ if declared_size.is_some_and(|size| size > limit.0) => Err(limit.refusal()),
            Extent::Start => read_start(stream.take(START), limit, recognise),
            Extent::Sample => read_within(stream.take(START), limit, recognise),
            Extent::Whole => read_within(stream, limit, recognise),
        }
    });
    bytes.map_err(|error| io::Error::other(format!("zstd: {error}")))
}

/// Making a context takes longer than expanding a small file, so each thread keeps one.
fn with_zstd_context<T>(work: impl FnOnce(&mut DCtx<'static>) -> T) -> T {
    thread_local! {
        static SPARE: Cell<Option<DCtx<'static>>> = const { Cell::new(None) };
    }
    let mut context = SPARE.take().unwrap_or_default();
    let result = work(&mut context);
    if context.reset(ResetDirective::SessionOnly).is_ok() {
        SPARE.set(Some(context));
    }
    result
}

/// Enough of `stream` to recognise it. For what is [`Storage::Appended`], that is one line.
fn read_start(stream: impl Read, limit: SizeLimit, recognise: Recognise) -> io::Result<Vec<u8>> {
    let mut stream = BufReader::new(stream);
    let mut first_line = Vec::new();
    stream.read_until(b'\n', &mut first_line)?;
    if recognise(&first_line) == Some(Storage::Appended) {
        return Ok(first_line);
    }
    read_within(first_line.as_slice().chain(stream), limit, recognise)
}

impl Content {
    /// Takes bytes that need no decoding.
    pub(crate) fn new(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }

    /// Opens a file, or standard input for `-`.
    pub(crate) fn open(
        path: &Path,
        extent: Extent,
        recognise: Recognise,
    ) -> Result<Self, InputError> {
        let content = Opened::at(path, recognise).and_then(|opened| opened.read(extent, recognise));
        content.map_err(|error| InputError::unreadable(path, &error))
    }
}

impl Deref for Content {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.0.strip_prefix(UTF8_MARK).unwrap_or(&self.0)
    }
}

/// A zstd stream that must be whole, unless its content is [`Storage::Appended`]. The reader of
/// that reports it as interrupted.
struct Expanding<'a, R> {
    decoder: zstd::Decoder<'a, R>,
    /// What the first read gave.
    start: Vec<u8>,
    recognise: Recognise,
}

impl<R: BufRead> Read for Expanding<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.decoder.read(buffer) {
            Ok(length) => {
                if self.start.is_empty() {
                    self.start.extend(&buffer[..length]);
                }
                Ok(length)
            }
            Err(error)
                if error.kind() == io::ErrorKind::UnexpectedEof
                    && (self.recognise)(&self.start) == Some(Storage::Appended) =>
            {
                Ok(0)
            }
            Err(error) => Err(error),
        }
    }
}

/// Reads on only as far as a stream that starts like this one could be of use.
fn read_within(
    mut stream: impl Read,
    limit: SizeLimit,
    recognise: Recognise,
) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(8 << 10);
    if (stream.by_ref().take(START).read_to_end(&mut bytes)? as u64) < START {
        return Ok(bytes);
    }
    let start = decode(&bytes);
    let limit = match recognise(&start) {
        None if matches!(ByteEncoding::of(&start), ByteEncoding::Compressed { .. }) => limit,
        None if is_binary(&start) => return Ok(bytes),
        None | Some(Storage::FreeText) => limits::TEXT,
        Some(_) => limit,
    };
    stream.take(limit.0 + 1 - START).read_to_end(&mut bytes)?;
    if limit.is_passed_by(bytes.len()) { Err(limit.refusal()) } else { Ok(bytes) }
}

pub(crate) fn is_binary(bytes: &[u8]) -> bool {
    bytes[..bytes.len().min(1024)].contains(&0)
}

/// `bytes` as UTF-8, if a byte order mark names their encoding.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(bytes) {
        Some((encoding, _)) => encoding.decode(bytes).0.into_owned().into_bytes().into(),
        None => bytes.into(),
    }
}
