//! What every lockfile says about a package.

use itertools::Itertools;
use strum::{Display, EnumString, IntoStaticStr};

use super::{failure::Failure, hash::Hash};

#[derive(Clone, Copy, Debug, Display, EnumString, IntoStaticStr, PartialEq, Eq)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Ecosystem {
    Pypi,
    Npm,
    Cargo,
}

impl Ecosystem {
    /// The same text for every spelling of one package's name.
    pub fn normalise(self, name: &str) -> String {
        let name = name.to_lowercase();
        match self {
            Self::Pypi => name.split(['-', '_', '.']).filter(|word| !word.is_empty()).join("-"),
            Self::Npm => name,
            Self::Cargo => name.replace('_', "-"),
        }
    }
}

#[derive(Clone)]
pub(super) struct Package {
    pub name: String,
    /// Another name that the project imports it by.
    pub alias: Option<String>,
    /// Empty if the lockfile gives none, as for some local packages.
    pub version: String,
    /// A package without a usable archive is listed too, so that no other is taken for it.
    pub archive: Result<LockedArchive, Failure>,
    pub patch: Option<LockedPatch>,
}

impl Package {
    pub fn new(name: String, version: String, archive: Result<LockedArchive, Failure>) -> Self {
        Self { name, alias: None, version, archive, patch: None }
    }

    /// What to ask for to get this package and no other.
    pub fn label(&self) -> String {
        format!("{}@{}", self.name, self.version)
    }
}

#[derive(Clone)]
pub(super) struct LockedArchive {
    /// `None` if the lockfile leaves the place to the registry's usual layout.
    pub url: Option<String>,
    pub hash: Hash,
    pub size: Option<u64>,
}

impl LockedArchive {
    /// As pnpm and npm lock one.
    pub fn from_integrity(url: Option<String>, integrity: Option<&str>) -> Result<Self, Failure> {
        let hash = Hash::from_integrity(integrity.ok_or(Failure::NoArchive)?);
        Ok(Self { url, hash: hash.ok_or(Failure::NoHash("SHA-512"))?, size: None })
    }

    pub fn matches(&self, bytes: &[u8]) -> bool {
        self.size.is_none_or(|size| size == bytes.len() as u64) && self.hash.matches(bytes)
    }
}

/// A change that pnpm makes to a package when it installs it.
#[derive(Clone)]
pub(super) struct LockedPatch {
    /// Its key in `patchedDependencies`.
    pub key: String,
    pub hash: String,
    pub path: Option<String>,
}

/// Splits `name@version`. The `@` that starts a scoped name is part of the name.
pub(super) fn split_version(text: &str) -> (&str, Option<&str>) {
    match text.match_indices('@').find(|(at, _)| *at > 0) {
        Some((at, _)) => (&text[..at], Some(&text[at + 1..])),
        None => (text, None),
    }
}

/// Whether `text` is a version, as opposed to the path or URL that may stand in for one.
pub(super) fn is_version(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit())
}
