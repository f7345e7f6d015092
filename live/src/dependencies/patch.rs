//! Reads the patch that pnpm applies to a package, and checks it against the lockfile.

use md5::{Digest, Md5};
use retrial_harness::sha256_hex;

use super::{
    archive::{LARGEST_FILE, is_safe_path},
    failure::{BadPatch, Stop},
    lockfiles::{ReadFile, patch_path_in_workspace},
    package::LockedPatch,
};

pub(super) struct Patch {
    pub path: String,
    pub bytes: Vec<u8>,
}

pub(super) fn read<E>(locked: &LockedPatch, read_file: &mut ReadFile<E>) -> Result<Patch, Stop<E>> {
    let mut read = |path: &str| read_file(path).map_err(Stop::Repository);
    let path = match &locked.path {
        Some(path) => path.clone(),
        None => read("pnpm-workspace.yaml")?
            .and_then(|workspace| patch_path_in_workspace(&workspace, &locked.key))
            .ok_or(BadPatch::Unnamed)?,
    };
    let path = path.strip_prefix("./").unwrap_or(&path);
    if !is_safe_path(path) {
        return Err(BadPatch::UnsafePath.into());
    }
    let bytes = read(path)?.ok_or(BadPatch::Missing)?;
    if bytes.len() as u64 > LARGEST_FILE {
        return Err(BadPatch::TooLarge.into());
    }
    if !has_hash(&bytes, &locked.hash) {
        return Err(BadPatch::Mismatch.into());
    }
    Ok(Patch { path: path.into(), bytes })
}

/// pnpm hashes a patch with LF line ends: by MD5 up to release 9, and by SHA-256 since.
fn has_hash(bytes: &[u8], hash: &str) -> bool {
    let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
    [sha256_hex(bytes), sha256_hex(&text), base32(&Md5::digest(&text))].contains(&hash.into())
}

/// In lower case, and without padding.
fn base32(bytes: &[u8]) -> String {
    const ALPHABET: &[u8] = b"abcdefghijklmnopqrstuvwxyz234567";
    let bit = |index: usize| bytes.get(index / 8).map_or(0, |byte| (byte >> (7 - index % 8)) & 1);
    let digit = |start: usize| (start..start + 5).fold(0, |value, index| value * 2 + bit(index));
    let starts = (0..bytes.len() * 8).step_by(5);
    starts.map(|start| char::from(ALPHABET[usize::from(digit(start))])).collect()
}
