//! `package-lock.json`, versions 1 to 3.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::dependencies::{
    failure::Failure,
    package::{LockedArchive, Package, is_version, split_version},
};

#[derive(Deserialize)]
struct Lock {
    /// Versions 2 and 3: every package, by the folder that it is installed in.
    packages: Option<BTreeMap<String, FolderEntry>>,
    /// Version 1: a tree of packages, by name.
    #[serde(default)]
    dependencies: BTreeMap<String, TreeEntry>,
}

#[derive(Deserialize)]
struct FolderEntry {
    /// Set if it differs from the folder's.
    name: Option<String>,
    #[serde(default)]
    version: String,
    #[serde(default)]
    resolved: Value,
    integrity: Option<String>,
}

#[derive(Deserialize)]
struct TreeEntry {
    #[serde(default)]
    version: String,
    #[serde(default)]
    resolved: Value,
    integrity: Option<String>,
    #[serde(default)]
    dependencies: BTreeMap<String, TreeEntry>,
}

pub(super) fn packages(text: &str) -> Result<Vec<Package>, serde_json::Error> {
    let lock: Lock = serde_json::from_str(text)?;
    if let Some(folders) = lock.packages {
        return Ok(folders.into_iter().filter_map(in_folder).collect());
    }
    let mut packages = Vec::new();
    let mut pending = Vec::from_iter(lock.dependencies);
    while let Some((installed_as, entry)) = pending.pop() {
        packages.push(in_tree(installed_as, &entry));
        pending.extend(entry.dependencies);
    }
    Ok(packages)
}

/// `None` for the project's own folders.
fn in_folder((folder, entry): (String, FolderEntry)) -> Option<Package> {
    let (_, installed_as) = folder.rsplit_once("node_modules/")?;
    let name = entry.name.unwrap_or_else(|| installed_as.into());
    let archive = archive(&entry.resolved, entry.integrity.as_deref());
    Some(Package { alias: Some(installed_as.into()), ..Package::new(name, entry.version, archive) })
}

fn in_tree(installed_as: String, entry: &TreeEntry) -> Package {
    let (name, version) = match entry.version.strip_prefix("npm:").map(split_version) {
        Some((name, version)) => (name, version.unwrap_or_default()),
        None => (installed_as.as_str(), entry.version.as_str()),
    };
    let package = if is_version(version) {
        let archive = archive(&entry.resolved, entry.integrity.as_deref());
        Package::new(name.into(), version.into(), archive)
    } else {
        Package::new(name.into(), String::new(), Err(Failure::NoArchive))
    };
    Package { alias: Some(installed_as), ..package }
}

/// Some releases of npm write `"resolved": false` for a package without a URL.
fn archive(resolved: &Value, integrity: Option<&str>) -> Result<LockedArchive, Failure> {
    let url = resolved.as_str().filter(|url| !url.is_empty());
    LockedArchive::from_integrity(url.map(Into::into), integrity)
}
