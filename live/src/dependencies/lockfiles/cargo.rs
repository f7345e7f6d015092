//! `Cargo.lock`.

use serde::Deserialize;

use crate::dependencies::{
    failure::Failure,
    hash::Hash,
    package::{LockedArchive, Package},
};

#[derive(Deserialize)]
struct Lock {
    #[serde(default)]
    package: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    version: String,
    #[serde(default)]
    source: String,
    checksum: Option<String>,
}

pub(super) fn packages(text: &str) -> Result<Vec<Package>, toml::de::Error> {
    let lock: Lock = toml::from_str(text)?;
    let package = |entry: Entry| {
        let archive = archive(&entry);
        Package::new(entry.name, entry.version, archive)
    };
    Ok(lock.package.into_iter().map(package).collect())
}

/// The source names an index, which is not where archives are served, so its URL is not used.
fn archive(entry: &Entry) -> Result<LockedArchive, Failure> {
    if !entry.source.starts_with("registry+") && !entry.source.starts_with("sparse+") {
        return Err(Failure::NoArchive);
    }
    let hash = entry.checksum.as_deref().and_then(Hash::from_sha256_hex);
    Ok(LockedArchive { url: None, hash: hash.ok_or(Failure::NoHash("SHA-256"))?, size: None })
}
