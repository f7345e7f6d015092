//! `uv.lock`.

use serde::Deserialize;

use crate::dependencies::{
    failure::Failure,
    hash::Hash,
    package::{Ecosystem, LockedArchive, Package},
};

#[derive(Deserialize)]
struct Lock {
    #[serde(default)]
    package: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    #[serde(default)]
    version: String,
    #[serde(default)]
    source: Source,
    sdist: Option<Distribution>,
    #[serde(default)]
    wheels: Vec<Distribution>,
}

#[derive(Default, Deserialize)]
struct Source {
    /// Set if the project asks for the package by URL.
    url: Option<String>,
}

#[derive(Deserialize)]
struct Distribution {
    url: Option<String>,
    hash: Option<String>,
    size: Option<u64>,
}

pub(super) fn packages(text: &str) -> Result<Vec<Package>, toml::de::Error> {
    let lock: Lock = toml::from_str(text)?;
    let package = |entry: Entry| {
        let archive = archive(&entry);
        Package::new(Ecosystem::Pypi.normalise(&entry.name), entry.version, archive)
    };
    Ok(lock.package.into_iter().map(package).collect())
}

/// The source archive, or else the wheel for all platforms, or else the first wheel.
fn archive(entry: &Entry) -> Result<LockedArchive, Failure> {
    let is_for_all_platforms =
        |wheel: &&Distribution| wheel.url.as_ref().is_some_and(|url| url.ends_with("-any.whl"));
    let wheel = entry.wheels.iter().find(is_for_all_platforms).or(entry.wheels.first());
    let chosen = entry.sdist.as_ref().or(wheel).ok_or(Failure::NoArchive)?;
    let url = chosen.url.as_ref().or(entry.source.url.as_ref()).ok_or(Failure::NoArchive)?;
    let hex = chosen.hash.as_deref().and_then(|hash| hash.strip_prefix("sha256:"));
    let hash = hex.and_then(Hash::from_sha256_hex).ok_or(Failure::NoHash("SHA-256"))?;
    Ok(LockedArchive { url: Some(url.clone()), hash, size: chosen.size })
}
