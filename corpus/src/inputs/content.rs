//! The bytes of a file: mapped or read, decompressed, and as UTF-8.

use std::{
    borrow::Cow,
    fs::File,
    io::{self, Read},
    ops::Deref,
    path::Path,
};

use encoding_rs::Encoding;

use crate::{
    Format, InputError,
    json::Outline,
    limits::{self, Limit},
    pack, recording,
};

/// Below this size, reading a file is faster than mapping it.
const MAP_FROM: u64 = 256 << 10;
/// Enough of a stream to recognise it.
const START: u64 = 1 << 20;
const UTF8_MARK: &[u8] = "\u{feff}".as_bytes();

pub(crate) enum Content {
    Mapped(memmap2::Mmap),
    Owned(Vec<u8>),
}

/// How much of a compressed file to expand.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    Start,
    Whole,
}

impl Content {
    /// Opens a file, or standard input for `-`.
    pub(super) fn open(path: &Path, extent: Extent) -> Result<Self, InputError> {
        let raw = if path == "-" { Self::of_stream(io::stdin()) } else { Self::of_file(path) };
        let content = raw.and_then(|raw| raw.into_text(extent));
        content.map_err(|error| InputError::unreadable(path, &error))
    }

    pub(super) fn into_text(self, extent: Extent) -> io::Result<Self> {
        let plain = if is_compressed(&self) { self.expanded(extent)? } else { self };
        match Encoding::for_bom(&plain) {
            // A UTF-8 mark is stepped over, which saves a copy.
            None => Ok(plain),
            Some(_) if limits::IN_MEMORY.is_passed_by(plain.len()) => Err(over(limits::IN_MEMORY)),
            Some(_) => Ok(Self::Owned(decode(&plain).into_owned())),
        }
    }

    fn of_file(path: &Path) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Self::of_stream(file);
        } else if metadata.len() > limits::FILE.0 {
            return Err(over(limits::FILE));
        } else if metadata.len() < MAP_FROM {
            let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
            return (&mut file)
                .take(limits::TEXT.0)
                .read_to_end(&mut bytes)
                .map(|_| Self::Owned(bytes));
        }
        // SAFETY: the map is read-only and its bytes are parsed as untrusted. As with any tool
        // that maps its input, the file must not be rewritten in place while it is being read.
        #[expect(unsafe_code, reason = "copying a large input would double time and memory")]
        unsafe { memmap2::Mmap::map(&file) }.map(Self::Mapped)
    }

    fn of_stream(stream: impl Read) -> io::Result<Self> {
        read_within(stream, limits::IN_MEMORY).map(Self::Owned)
    }

    fn expanded(&self, extent: Extent) -> io::Result<Self> {
        let decoder =
            Expanding { decoder: zstd::Decoder::with_buffer(&**self)?, is_recording: None };
        let limit = limits::expanded(self.len());
        let declared = zstd::zstd_safe::get_frame_content_size(self).ok().flatten();
        let bytes = match extent {
            _ if declared.is_some_and(|size| size > limit.0) => Err(over(limit)),
            Extent::Start => read_within(decoder.take(START), limit),
            Extent::Whole => read_within(decoder, limit),
        };
        bytes.map(Self::Owned).map_err(|error| io::Error::other(format!("zstd: {error}")))
    }
}

impl Deref for Content {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        let bytes: &[u8] = match self {
            Self::Mapped(map) => map,
            Self::Owned(bytes) => bytes,
        };
        bytes.strip_prefix(UTF8_MARK).unwrap_or(bytes)
    }
}

/// A zstd stream that must be whole, unless it is a recording. That is written as its run goes,
/// so a run that is killed leaves its last frame cut short, and the reader reports it as such.
struct Expanding<'a> {
    decoder: zstd::Decoder<'static, &'a [u8]>,
    is_recording: Option<bool>,
}

impl Read for Expanding<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.decoder.read(buffer) {
            Ok(length) => {
                let start = || recording::detect(&Outline::of(&buffer[..length])).is_some();
                self.is_recording.get_or_insert_with(start);
                Ok(length)
            }
            Err(error)
                if error.kind() == io::ErrorKind::UnexpectedEof
                    && self.is_recording == Some(true) =>
            {
                Ok(0)
            }
            Err(error) => Err(error),
        }
    }
}

/// Reads on only as far as a stream that starts like this one could be of use.
fn read_within(mut stream: impl Read, limit: Limit) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(8 << 10);
    if (stream.by_ref().take(START).read_to_end(&mut bytes)? as u64) < START {
        return Ok(bytes);
    }
    let start = decode(&bytes);
    let limit = match Format::detect(&start) {
        None if is_compressed(&start) => limit,
        None if is_binary(&start) => return Ok(bytes),
        None | Some(Format::CodexReviews) => limits::TEXT,
        Some(_) => limit,
    };
    stream.take(limit.0 + 1 - START).read_to_end(&mut bytes)?;
    if limit.is_passed_by(bytes.len()) { Err(over(limit)) } else { Ok(bytes) }
}

fn over(limit: Limit) -> io::Error {
    io::Error::other(format!("it is larger than the limit of {limit}; split it"))
}

fn is_compressed(bytes: &[u8]) -> bool {
    matches!(bytes, [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50, 0x2a, 0x4d, 0x18, ..])
        && !pack::is_pack(bytes)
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

/// The text of a small file.
pub fn read_text(path: &Path) -> Result<String, InputError> {
    let content = Content::open(path, Extent::Whole)?;
    if limits::TEXT.is_passed_by(content.len()) {
        return Err(InputError::unreadable(path, &over(limits::TEXT)));
    }
    Ok(String::from_utf8_lossy(&content).into_owned())
}
