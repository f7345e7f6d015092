//! The hash that a lockfile gives for an archive.

use base64::{Engine, prelude::BASE64_STANDARD};
use sha2::{Digest, Sha256, Sha512};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Hash {
    Sha256([u8; 32]),
    Sha512([u8; 64]),
}

impl Hash {
    pub fn from_sha256_hex(text: &str) -> Option<Self> {
        hex::decode(text).ok()?.try_into().ok().map(Self::Sha256)
    }

    /// The SHA-512 among the hashes of an npm `integrity` field.
    pub fn from_integrity(text: &str) -> Option<Self> {
        let encoded = text.split_whitespace().find_map(|hash| hash.strip_prefix("sha512-"))?;
        BASE64_STANDARD.decode(encoded).ok()?.try_into().ok().map(Self::Sha512)
    }

    pub fn matches(&self, bytes: &[u8]) -> bool {
        match self {
            Self::Sha256(digest) => Sha256::digest(bytes)[..] == digest[..],
            Self::Sha512(digest) => Sha512::digest(bytes)[..] == digest[..],
        }
    }

    pub fn file_name(&self) -> String {
        match self {
            Self::Sha256(digest) => format!("sha256-{}", hex::encode(digest)),
            Self::Sha512(digest) => format!("sha512-{}", hex::encode(digest)),
        }
    }

    /// Its key and value in a result.
    pub fn field(&self) -> (&'static str, String) {
        match self {
            Self::Sha256(digest) => ("sha256", hex::encode(digest)),
            Self::Sha512(digest) => {
                ("integrity", format!("sha512-{}", BASE64_STANDARD.encode(digest)))
            }
        }
    }
}
