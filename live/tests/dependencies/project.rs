//! A repository under review, with a registry of each kind and an empty cache.

use std::{collections::HashMap, convert::Infallible, path::PathBuf};

use retrial_harness::{
    evidence::{ToolResult, ToolStatus},
    sha256_hex,
};
use retrial_live::dependencies::Dependencies;
use serde_json::Value;
use tempfile::TempDir;

use crate::mock::Mock;

pub const ARCHIVE_PATH: &str = "/pypi/w-1.0.tar.gz";

pub struct Project {
    pub mock: Mock,
    pub files: HashMap<String, String>,
    pub dependencies: Dependencies,
    folder: TempDir,
}

impl Project {
    pub fn new() -> Self {
        Self::allowing(&[("pypi", "/pypi"), ("npm", "/npm/"), ("cargo", "/cargo")])
    }

    /// Each registry is a kind and a path on the mock.
    pub fn allowing(registries: &[(&str, &str)]) -> Self {
        let mock = Mock::start();
        let folder = tempfile::tempdir().unwrap();
        let flags = registries.iter().map(|(kind, path)| format!("{kind}={}{path}", mock.url));
        let registries = flags.map(|flag| flag.parse().unwrap()).collect();
        let dependencies = Dependencies::new(registries, folder.path().join("cache"));
        Self { mock, files: HashMap::new(), dependencies, folder }
    }

    /// Locks `archive` as the Python package `w`, and serves it.
    pub fn with_archive(archive: &[u8]) -> Self {
        let mut project = Self::new();
        project.write("uv.lock", uv_entry("w", &project.url(ARCHIVE_PATH), archive));
        project.mock.serve(ARCHIVE_PATH, archive);
        project
    }

    pub fn cache(&self) -> PathBuf {
        self.folder.path().join("cache")
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.mock.url)
    }

    pub fn write(&mut self, path: &str, text: impl ToString) {
        self.files.insert(path.into(), text.to_string());
    }

    pub fn search(&self, package: &str, query: &str, limit: usize) -> ToolResult {
        let mut read =
            |path: &str| Ok::<_, Infallible>(self.files.get(path).cloned().map(Vec::from));
        self.dependencies.search(&mut read, package, query, limit).unwrap()
    }

    /// The content of a search for `retry` that must be complete.
    #[track_caller]
    pub fn found(&self, package: &str) -> Value {
        let result = self.search(package, "retry", 10);
        assert_eq!(result.status, ToolStatus::Ok, "{package}: {}", result.content);
        content(&result)
    }

    #[track_caller]
    pub fn assert_fails(&self, package: &str, words: &str) {
        let result = self.search(package, "retry", 10);
        assert_eq!(result.status, ToolStatus::PermanentError, "{package}: {}", result.content);
        assert!(result.content.contains(words), "{package}: {}", result.content);
    }

    /// It must fail without a request.
    #[track_caller]
    pub fn assert_refuses(&self, package: &str, words: &str) {
        let before = self.mock.paths();
        self.assert_fails(package, words);
        assert_eq!(self.mock.paths(), before);
    }
}

pub fn content(result: &ToolResult) -> Value {
    serde_json::from_str(&result.content).unwrap()
}

pub fn uv_entry(name: &str, url: &str, archive: &[u8]) -> String {
    let sdist = format!("{{ url = {url:?}, hash = 'sha256:{}' }}", sha256_hex(archive));
    format!("[[package]]\nname = '{name}'\nversion = '1.0'\nsdist = {sdist}\n")
}

pub fn cargo_entry(name: &str, version: &str, archive: &[u8]) -> String {
    format!(
        "[[package]]\nname = '{name}'\nversion = '{version}'\n\
         source = 'sparse+https://index.invalid/'\nchecksum = '{}'\n",
        sha256_hex(archive)
    )
}
