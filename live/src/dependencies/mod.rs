//! The `dependency_source` tool: finds text in the version of a package that a lockfile pins.
//!
//! A stranger may have written the lockfiles and the archives. So a request goes only below a
//! registry that the operator allowed, and nothing from an archive is run or written to disk.

mod archive;
mod cache;
mod choice;
mod download;
mod failure;
mod hash;
mod location;
mod lockfiles;
mod package;
mod patch;
mod registry;
mod result;
mod search;

use std::path::PathBuf;

use retrial_harness::{evidence::ToolResult, text::trim};

pub use self::registry::{BadRegistry, Registry};
use self::{
    cache::Cache,
    choice::Choice,
    failure::{Failure, Stop},
    lockfiles::ReadFile,
    result::Answer,
    search::Search,
};

/// The allowed registries, and the archives that were downloaded from them.
pub struct Dependencies {
    registries: Vec<Registry>,
    cache: Cache,
}

impl Dependencies {
    /// Touches neither the network nor the `cache` folder.
    pub fn new(registries: Vec<Registry>, cache: PathBuf) -> Self {
        Self { registries, cache: Cache::new(cache) }
    }

    /// Up to `limit` lines that hold `query` in `package`, which is a name or `name@version`.
    ///
    /// `read_file` reads a path at the reviewed commit. Only its errors are returned as errors:
    /// any other failure is a result for the model to read.
    pub fn search<E>(
        &self,
        read_file: &mut ReadFile<E>,
        package: &str,
        query: &str,
        limit: usize,
    ) -> Result<ToolResult, E> {
        let package = trim(package);
        let query = trim(query);
        let scope = format!("dependency_source:{package}:{query}");
        match self.answer(read_file, package, query, limit) {
            Ok(answer) => Ok(answer.into_result(scope)),
            Err(Stop::Failed(failure)) => Ok(result::failed(&failure, scope)),
            Err(Stop::Repository(error)) => Err(error),
        }
    }

    fn answer<'a, E>(
        &'a self,
        read_file: &mut ReadFile<E>,
        requested: &'a str,
        query: &'a str,
        limit: usize,
    ) -> Result<Answer<'a>, Stop<E>> {
        if query.contains('\n') {
            return Err(Failure::QueryOfSeveralLines.into());
        }
        let locked = lockfiles::read_all(read_file).map_err(Stop::Repository)?;
        let choice = choice::choose(&locked, requested, &self.registries)?;
        let patch = choice.package.patch.as_ref().map(|patch| patch::read(patch, read_file));
        let patch = patch.transpose()?;

        let mut search = Search::new(query, limit);
        archive::for_each_file(&self.archive(&choice)?, &mut |path, bytes| {
            search.visit(path, bytes);
            !search.has_more
        })?;
        if let Some(patch) = &patch {
            search.visit(&patch.path, Some(&patch.bytes));
        }
        Ok(Answer { requested, query, choice, patch, search })
    }

    /// The bytes that the lockfile pins.
    fn archive(&self, choice: &Choice) -> Result<Vec<u8>, Failure> {
        if let Some(bytes) = self.cache.get(&choice.archive) {
            return Ok(bytes);
        }
        let bytes = download::archive(&choice.archive, &choice.locations)?;
        self.cache.put(&choice.archive, &bytes);
        Ok(bytes)
    }
}
