//! `pnpm-lock.yaml`, versions 5, 6 and 9.

use std::collections::{BTreeMap, HashMap};

use retrial_harness::text::clip;
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};

use crate::dependencies::{
    failure::Failure,
    package::{LockedArchive, LockedPatch, Package, is_version},
};

/// Above the hashes and paths of real patches, which are copied for each package they apply to.
const LONGEST_PATCH_FIELD: usize = 1000;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Lock {
    packages: BTreeMap<String, Entry>,
    snapshots: BTreeMap<String, IgnoredAny>,
    patched_dependencies: BTreeMap<String, PatchEntry>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    /// This and the version are set if the key is a URL or a path.
    name: Option<String>,
    version: Option<String>,
    resolution: Resolution,
}

#[derive(Default, Deserialize)]
struct Resolution {
    integrity: Option<String>,
    tarball: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum PatchEntry {
    Hash(String),
    File { hash: String, path: Option<String> },
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Workspace {
    patched_dependencies: BTreeMap<String, String>,
}

pub(super) fn packages(text: &str) -> Result<Vec<Package>, Box<serde_saphyr::Error>> {
    let lock: Lock = last_document(text)?;
    let patches = Patches::of(&lock);
    let package = |(key, entry): (&String, &Entry)| {
        let package = package(&Key::parse(key), entry);
        Package { patch: patches.for_package(&package), ..package }
    };
    Ok(lock.packages.iter().map(package).collect())
}

/// The file that `pnpm-workspace.yaml` names for the patch with this key.
pub(in crate::dependencies) fn patch_path_in_workspace(bytes: &[u8], key: &str) -> Option<String> {
    let mut workspace: Workspace = last_document(super::text(bytes).ok()?).ok()?;
    workspace.patched_dependencies.remove(key)
}

/// pnpm may lock its own tools in a document before the project's.
fn last_document<T: DeserializeOwned + Default>(text: &str) -> Result<T, Box<serde_saphyr::Error>> {
    // The default budget is for small files. Its limits on aliases and depth stay.
    let options = serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_events: text.len() + 100,
            max_nodes: text.len() + 100,
        },
    };
    let mut documents = serde_saphyr::from_multiple_with_options(text, options)?;
    Ok(documents.pop().unwrap_or_default())
}

fn package(key: &Key, entry: &Entry) -> Package {
    let name = entry.name.as_deref().unwrap_or(key.name);
    let version = entry.version.as_deref().unwrap_or(key.version);
    if !is_version(version) {
        return Package::new(name.into(), String::new(), Err(Failure::NoArchive));
    }
    let Resolution { integrity, tarball } = &entry.resolution;
    let archive = LockedArchive::from_integrity(tarball.clone(), integrity.as_deref());
    Package::new(name.into(), version.into(), archive)
}

/// `/name/1.0.0_suffix` in version 5, `/name@1.0.0(suffix)` in 6 and `name@1.0.0(suffix)` in 9.
struct Key<'a> {
    name: &'a str,
    version: &'a str,
    patch_hash: Option<&'a str>,
}

impl<'a> Key<'a> {
    fn parse(key: &'a str) -> Self {
        let key = key.strip_prefix('/').unwrap_or(key);
        let scope_end = key.find('/').filter(|_| key.starts_with('@')).map_or(0, |at| at + 1);
        let name_end = key[scope_end..].find(['@', '/']).map_or(key.len(), |at| scope_end + at);
        let rest = key.get(name_end + 1..).unwrap_or_default();
        let (version, suffix) = rest.split_once(['(', '_']).unwrap_or((rest, ""));
        let patch_hash = suffix.strip_prefix("patch_hash=").and_then(|hash| hash.split(')').next());
        Self { name: &key[..name_end], version, patch_hash }
    }
}

struct Patches<'a> {
    entries: &'a BTreeMap<String, PatchEntry>,
    key_by_hash: HashMap<&'a str, &'a str>,
    /// A patch's key may be a range of versions. This says which versions pnpm found in it.
    hash_by_package: HashMap<(&'a str, &'a str), &'a str>,
}

impl<'a> Patches<'a> {
    fn of(lock: &'a Lock) -> Self {
        let entries = &lock.patched_dependencies;
        let key_by_hash = entries.iter().map(|(key, entry)| (entry.hash(), key.as_str()));
        let keys = lock.packages.keys().chain(lock.snapshots.keys()).map(|key| Key::parse(key));
        let applied = keys.filter_map(|key| Some(((key.name, key.version), key.patch_hash?)));
        Self { entries, key_by_hash: key_by_hash.collect(), hash_by_package: applied.collect() }
    }

    fn for_package(&self, package: &Package) -> Option<LockedPatch> {
        let label = package.label();
        let applied = self.hash_by_package.get(&(package.name.as_str(), package.version.as_str()));
        let key = match applied {
            _ if self.entries.contains_key(&label) => label.as_str(),
            Some(hash) => self.key_by_hash.get(hash).copied().unwrap_or(&label),
            None => package.name.as_str(),
        };
        let entry = self.entries.get(key);
        let hash = entry.map(PatchEntry::hash).or(applied.copied())?;
        let copy = |text: &str| clip(text, LONGEST_PATCH_FIELD).to_owned();
        let path = entry.and_then(PatchEntry::path);
        Some(LockedPatch { key: copy(key), hash: copy(hash), path: path.map(copy) })
    }
}

impl PatchEntry {
    fn hash(&self) -> &str {
        match self {
            Self::Hash(hash) | Self::File { hash, .. } => hash,
        }
    }

    fn path(&self) -> Option<&str> {
        match self {
            Self::Hash(_) => None,
            Self::File { path, .. } => path.as_deref(),
        }
    }
}
