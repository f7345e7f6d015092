//! What the tools read: git objects at two exact commits, and never the worktree.

use std::collections::HashMap;

use itertools::Itertools;
use retrial_corpus::secrets::REDACTED;
use retrial_harness::{
    evidence::ToolResult,
    review::tools::{Commit, LARGEST_FILE, Repository, TreeEntry},
};
use serde_json::json;

use super::{CommitRange, Endpoint, Redaction};
use crate::{
    dependencies::Dependencies,
    git::{GitError, ObjectId, Objects},
};

/// A review searches a dozen times or more, so this much text is kept between searches.
const CACHE_BYTES: usize = 256 << 20;
const FILES_PER_FETCH: usize = 2000;
const UNEXPECTED: GitError = GitError::Unexpected("ls-tree");

pub(super) struct GitRepository<'a> {
    commits: &'a CommitRange,
    endpoint: &'a Endpoint,
    dependencies: Option<&'a Dependencies>,
    objects: Objects,
    /// The head's paths, once a tool has needed them.
    entries: Vec<TreeEntry>,
    /// The position and blob of each that a search may read.
    searchable: Vec<(usize, ObjectId)>,
    texts: HashMap<usize, String>,
    cached_bytes: usize,
    /// What was redacted in files that were read, which a search may never show.
    redactions: Vec<Redaction>,
}

impl<'a> GitRepository<'a> {
    pub(super) fn new(
        commits: &'a CommitRange,
        endpoint: &'a Endpoint,
        dependencies: Option<&'a Dependencies>,
    ) -> Result<Self, GitError> {
        Ok(Self {
            commits,
            endpoint,
            dependencies,
            objects: commits.git.objects()?,
            entries: Vec::new(),
            searchable: Vec::new(),
            texts: HashMap::new(),
            cached_bytes: 0,
            redactions: Vec::new(),
        })
    }

    fn list(&mut self) -> Result<(), GitError> {
        let question = ["ls-tree", "-r", "-l", "-z", self.commits.head().as_str()];
        let listing = self.commits.git.run_on_objects(&question)?;
        let listing = String::from_utf8_lossy(&listing);
        for record in self.endpoint.scrub(&listing).text.split_terminator('\0') {
            let (about, path) = record.split_once('\t').ok_or(UNEXPECTED)?;
            let (mode, _, id, size) = about.split_whitespace().collect_tuple().ok_or(UNEXPECTED)?;
            let kind = match mode {
                "120000" => "link",
                "160000" => "submodule",
                _ => "file",
            };
            let size = size.parse().unwrap_or(0);
            if kind == "file" && size <= LARGEST_FILE {
                self.searchable.push((self.entries.len(), ObjectId::parse(id).ok_or(UNEXPECTED)?));
            }
            self.entries.push(TreeEntry { path: path.into(), kind, size });
        }
        Ok(())
    }

    /// Takes the redactions in the files that a tool's result names, if the result shows any.
    pub(super) fn take_redactions_shown_in(&mut self, result: &str) -> Vec<Redaction> {
        let is_shown = |redaction: &mut Redaction| {
            let is_named = result.contains(&redaction.place)
                || result.contains(&json!(redaction.place).to_string());
            result.contains(REDACTED) && is_named
        };
        self.redactions.extract_if(.., is_shown).collect()
    }

    /// The text of the file at `path`, unless its `bytes` are binary by git's own test.
    fn text(&self, path: &str, bytes: &[u8], redactions: &mut Vec<Redaction>) -> Option<String> {
        let is_binary = bytes[..bytes.len().min(8000)].contains(&0);
        (!is_binary).then(|| self.endpoint.scrub_from(path, bytes, redactions))
    }

    /// The text of those `files` that are not cached. A binary file's is empty.
    fn fetch(
        &self,
        files: &[&(usize, ObjectId)],
        redactions: &mut Vec<Redaction>,
    ) -> Result<HashMap<usize, String>, GitError> {
        let missing = files.iter().filter(|(position, _)| !self.texts.contains_key(position));
        let (positions, ids): (Vec<usize>, Vec<_>) = missing.map(|(at, id)| (*at, id)).unzip();
        let mut texts = HashMap::new();
        let mut bytes = Vec::new();
        let mut read = Ok(0);
        if !ids.is_empty() {
            self.commits.git.objects()?.stream(&ids, |index, content| {
                bytes.clear();
                if read.is_ok() {
                    read = content.read_to_end(&mut bytes);
                    let position = positions[index];
                    let text = self.text(&self.entries[position].path, &bytes, redactions);
                    texts.insert(position, text.unwrap_or_default());
                }
            })?;
        }
        Ok(read.map(|_| texts)?)
    }
}

impl Repository for GitRepository<'_> {
    type Error = GitError;

    fn file(&mut self, commit: Commit, path: &str) -> Result<Option<String>, GitError> {
        let commit = match commit {
            Commit::Base => self.commits.base(),
            Commit::Head => self.commits.head(),
        };
        let mut redactions = Vec::new();
        let bytes = self.objects.file(commit, path)?;
        let text = bytes.and_then(|bytes| self.text(path, &bytes, &mut redactions));
        self.redactions.extend(redactions);
        Ok(text)
    }

    fn tree(&mut self) -> Result<&[TreeEntry], GitError> {
        if self.entries.is_empty() {
            self.list()?;
        }
        Ok(&self.entries)
    }

    fn dependency_source(
        &mut self,
        package: &str,
        query: &str,
        limit: usize,
    ) -> Result<Option<ToolResult>, GitError> {
        let Some(dependencies) = self.dependencies else { return Ok(None) };
        let read_file = &mut |path: &str| self.objects.file(self.commits.head(), path);
        let mut result = dependencies.search(read_file, package, query, limit)?;
        for text in result.suggested_action.iter_mut().chain([&mut result.content]) {
            *text = self.endpoint.scrub(text).text.into_owned();
        }
        Ok(Some(result))
    }

    fn scan(
        &mut self,
        is_wanted: &dyn Fn(&str) -> bool,
        visit: &mut dyn FnMut(&str, &str) -> bool,
    ) -> Result<(), GitError> {
        self.tree()?;
        let wanted = self.searchable.iter().filter(|(at, _)| is_wanted(&self.entries[*at].path));
        for files in wanted.collect_vec().chunks(FILES_PER_FETCH) {
            let mut redactions = Vec::new();
            let fetched = self.fetch(files, &mut redactions)?;
            self.redactions.extend(redactions);
            let wants_more = files.iter().all(|(at, _)| {
                let text = fetched.get(at).unwrap_or_else(|| &self.texts[at]);
                visit(&self.entries[*at].path, text)
            });
            if self.cached_bytes < CACHE_BYTES {
                self.cached_bytes += fetched.values().map(String::len).sum::<usize>();
                self.texts.extend(fetched);
            }
            if !wants_more {
                break;
            }
        }
        Ok(())
    }
}
