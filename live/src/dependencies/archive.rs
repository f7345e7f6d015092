//! Unpacks an archive in memory, one file at a time and within limits.

use std::io::Read;

use flate2::bufread::{DeflateDecoder, MultiGzDecoder};
use rawzip::{CompressionMethod, ZipArchive};
use tar::EntryType;

use super::failure::Failure;

pub(super) const LARGEST_FILE: u64 = 2_000_000;
const MOST_BYTES: u64 = 30_000_000;
const MOST_ENTRIES: u64 = 12_000;
const TOO_MANY_BYTES: Failure = Failure::TooLarge(MOST_BYTES, "bytes when unpacked");
const TOO_MANY_ENTRIES: Failure = Failure::TooLarge(MOST_ENTRIES, "files and folders");
const LONGEST_PATH: usize = 1000;

/// Takes a file's path and its bytes, or `None` if it is over [`LARGEST_FILE`]. Returns whether to
/// go on.
type Visit<'a> = dyn FnMut(&str, Option<&[u8]>) -> bool + 'a;

/// Visits the files of a zip or gzipped tar archive in order. Links are not followed.
pub(super) fn for_each_file(archive: &[u8], visit: &mut Visit) -> Result<(), Failure> {
    let mut unpacker = Unpacker { visit, bytes_read: 0 };
    if archive.starts_with(b"PK") {
        return unpacker.zip(archive);
    }
    // This also counts the headers, and the parts of files that are passed over.
    let mut stream = MultiGzDecoder::new(archive).take(MOST_BYTES + 1);
    let outcome = unpacker.tar(&mut stream);
    if stream.limit() == 0 { Err(TOO_MANY_BYTES) } else { outcome }
}

/// Whether `path` is relative, stays inside its folder and is fit to show.
pub(super) fn is_safe_path(path: &str) -> bool {
    let is_odd = path.is_empty() || path.len() > LONGEST_PATH || path.contains(char::is_control);
    let leaves = path.starts_with(['/', '\\']) || path.split(['/', '\\']).any(|it| it == "..");
    !is_odd && !leaves
}

struct Unpacker<'a, 'b> {
    visit: &'a mut Visit<'b>,
    bytes_read: u64,
}

impl Unpacker<'_, '_> {
    fn tar(&mut self, stream: impl Read) -> Result<(), Failure> {
        let mut archive = tar::Archive::new(stream);
        // Some installers read on past an end marker, so files could hide behind one.
        archive.set_ignore_zeros(true);
        for (number, entry) in (1..).zip(archive.entries().map_err(|_| Failure::BadArchive)?) {
            if number > MOST_ENTRIES {
                return Err(TOO_MANY_ENTRIES);
            }
            let entry = entry.map_err(|_| Failure::BadArchive)?;
            let is_file = !matches!(
                entry.header().entry_type(),
                EntryType::Directory
                    | EntryType::Symlink
                    | EntryType::Link
                    | EntryType::XGlobalHeader
            );
            let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            if is_file && !self.file(&path, entry)? {
                break;
            }
        }
        Ok(())
    }

    fn zip(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        let archive = ZipArchive::from_slice(bytes).map_err(|_| Failure::BadArchive)?;
        let mut packed_left = bytes.len();
        for (number, header) in (1..).zip(archive.entries()) {
            if number > MOST_ENTRIES {
                return Err(TOO_MANY_ENTRIES);
            }
            let header = header.map_err(|_| Failure::BadArchive)?;
            let entry = archive.get_entry(header.wayfinder()).map_err(|_| Failure::BadArchive)?;
            let packed = entry.data();
            // Entries that overlap could have the same bytes unpacked thousands of times.
            packed_left = packed_left.checked_sub(packed.len()).ok_or(Failure::BadArchive)?;
            let content: Box<dyn Read> = match header.compression_method() {
                CompressionMethod::STORE => Box::new(packed),
                CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(packed)),
                _ => return Err(Failure::BadArchive),
            };
            let path = String::from_utf8_lossy(header.file_path().as_bytes()).into_owned();
            if !header.is_dir() && !self.file(&path, entry.verifying_reader(content))? {
                break;
            }
        }
        Ok(())
    }

    /// Counts the bytes that come out, since a header's size may be a lie.
    fn file(&mut self, path: &str, content: impl Read) -> Result<bool, Failure> {
        let mut bytes = Vec::new();
        let mut content = content.take(LARGEST_FILE + 1);
        content.read_to_end(&mut bytes).map_err(|_| Failure::BadArchive)?;
        self.bytes_read += bytes.len() as u64;
        if self.bytes_read > MOST_BYTES {
            return Err(TOO_MANY_BYTES);
        }
        let is_whole = content.limit() > 0;
        Ok((self.visit)(path, is_whole.then_some(&bytes)))
    }
}
