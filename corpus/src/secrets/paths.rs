//! The list of paths that git must never track.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::{InputError, files::read_text};

/// The list's name, at the top of a repository.
pub const PRIVATE_PATHS_FILE: &str = ".private.gitignore";

/// The list that applies where a repository has none, with its comments.
pub const BUILT_IN_PRIVATE_PATHS: &str = include_str!("private.gitignore");

/// A list in gitignore syntax, which matches in any letter case.
pub struct PrivatePaths {
    patterns: Gitignore,
    /// Whether it is [`BUILT_IN_PRIVATE_PATHS`].
    pub is_built_in: bool,
}

impl PrivatePaths {
    /// The list of the repository at `root`.
    pub fn of_repository(root: &Path) -> Result<Self, InputError> {
        let file = root.join(PRIVATE_PATHS_FILE);
        let own = file.symlink_metadata().is_ok().then(|| read_text(&file)).transpose()?;
        let invalid = |error| InputError::new(&file, error);
        let mut builder = GitignoreBuilder::new(".");
        builder.case_insensitive(true).map_err(invalid)?;
        for (number, line) in (1..).zip(own.as_deref().unwrap_or(BUILT_IN_PRIVATE_PATHS).lines()) {
            builder.add_line(None, line).map_err(|e| invalid(e).at(format!("line {number}")))?;
        }
        Ok(Self { patterns: builder.build().map_err(invalid)?, is_built_in: own.is_none() })
    }

    /// The pattern that makes `path` private. As in git, nothing in a private folder is exempt.
    pub fn pattern_for(&self, path: &str, is_folder: bool) -> Option<&str> {
        let folders = path.match_indices('/').map(|(end, _)| (&path[..end], true));
        folders.chain([(path, is_folder)]).find_map(|(path, is_folder)| {
            match self.patterns.matched(path, is_folder) {
                ignore::Match::Ignore(pattern) => Some(pattern.original()),
                _ => None,
            }
        })
    }
}
