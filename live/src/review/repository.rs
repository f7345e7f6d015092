//! What the tools read: git objects at two exact commits, and never the worktree.

use std::collections::HashMap;

use itertools::Itertools;
use retrial_harness::review::tools::{Commit, LARGEST_FILE, Repository, TreeEntry};

use super::{Comparison, Endpoint};
use crate::git::{GitError, ObjectId, Objects};

/// A review searches a dozen times or more, so this much text is kept between searches.
const CACHE_BYTES: usize = 256 << 20;
const FILES_PER_FETCH: usize = 2000;
const UNEXPECTED: GitError = GitError::Unexpected("ls-tree");

pub(super) struct Commits<'a> {
    comparison: &'a Comparison,
    endpoint: &'a Endpoint,
    objects: Objects,
    /// The head's paths, once a tool has needed them.
    entries: Vec<TreeEntry>,
    /// The position and blob of each that a search may read.
    searchable: Vec<(usize, ObjectId)>,
    texts: HashMap<usize, String>,
    cached_bytes: usize,
}

impl<'a> Commits<'a> {
    pub(super) fn new(
        comparison: &'a Comparison,
        endpoint: &'a Endpoint,
    ) -> Result<Self, GitError> {
        Ok(Self {
            comparison,
            endpoint,
            objects: comparison.git.objects()?,
            entries: Vec::new(),
            searchable: Vec::new(),
            texts: HashMap::new(),
            cached_bytes: 0,
        })
    }

    fn list(&mut self) -> Result<(), GitError> {
        let question = ["ls-tree", "-r", "-l", "-z", self.comparison.head().as_str()];
        let listing = self.comparison.git.run_on_objects(&question)?;
        for record in self.endpoint.scrub(&String::from_utf8_lossy(&listing)).split_terminator('\0')
        {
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

    /// The text in `bytes`, unless they are binary by git's own test.
    fn text(&self, bytes: &[u8]) -> Option<String> {
        let is_binary = bytes[..bytes.len().min(8000)].contains(&0);
        (!is_binary).then(|| self.endpoint.scrub(&String::from_utf8_lossy(bytes)))
    }

    /// The text of those `files` that are not cached. A binary file's is empty.
    fn fetch(&self, files: &[&(usize, ObjectId)]) -> Result<HashMap<usize, String>, GitError> {
        let missing = files.iter().filter(|(position, _)| !self.texts.contains_key(position));
        let (positions, ids): (Vec<usize>, Vec<_>) = missing.map(|(at, id)| (*at, id)).unzip();
        let (mut texts, mut bytes, mut read) = (HashMap::new(), Vec::new(), Ok(0));
        if !ids.is_empty() {
            self.comparison.git.objects()?.stream(&ids, |index, content| {
                bytes.clear();
                if read.is_ok() {
                    read = content.read_to_end(&mut bytes);
                    texts.insert(positions[index], self.text(&bytes).unwrap_or_default());
                }
            })?;
        }
        Ok(read.map(|_| texts)?)
    }
}

impl Repository for Commits<'_> {
    type Error = GitError;

    fn file(&mut self, commit: Commit, path: &str) -> Result<Option<String>, GitError> {
        let commit = match commit {
            Commit::Base => self.comparison.base(),
            Commit::Head => self.comparison.head(),
        };
        Ok(self.objects.file(commit, path)?.and_then(|bytes| self.text(&bytes)))
    }

    fn tree(&mut self) -> Result<&[TreeEntry], GitError> {
        if self.entries.is_empty() {
            self.list()?;
        }
        Ok(&self.entries)
    }

    fn scan(
        &mut self,
        is_wanted: &dyn Fn(&str) -> bool,
        visit: &mut dyn FnMut(&str, &str) -> bool,
    ) -> Result<(), GitError> {
        self.tree()?;
        let wanted = self.searchable.iter().filter(|(at, _)| is_wanted(&self.entries[*at].path));
        for files in wanted.collect_vec().chunks(FILES_PER_FETCH) {
            let fetched = self.fetch(files)?;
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
