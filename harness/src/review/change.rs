//! The change under review.

use std::cmp::Reverse;

use itertools::Itertools;
use strum::Display;

use crate::{
    diff::{ChangedLines, HunkCursor, PatchLine},
    evidence::TrackerOptions,
    text::{clip, trim},
};

const ROOT_GUIDANCE: [&str; 4] =
    [".gaston/review.md", "AGENTS.md", ".github/copilot-instructions.md", "CLAUDE.md"];
const MOST_FOLDERS: usize = 80;
const MOST_GUIDANCE: usize = 48_000;

/// The difference between two commits, and what its authors say about it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ChangeUnderReview {
    /// One line.
    pub title: String,
    /// The rest.
    pub description: String,
    /// The files.
    pub files: Vec<ChangedFile>,
    /// Whether there are more files than these. Only version 1 recordings leave any out.
    pub listing_truncated: bool,
    /// The repository's instructions to reviewers.
    pub guidance: Vec<Guidance>,
}

/// One file of a change.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ChangedFile {
    /// Its path, or its last path if it is removed.
    pub path: String,
    /// Its path before a rename.
    pub previous_path: Option<String>,
    /// What happened to it.
    pub status: FileStatus,
    /// Its kind or permissions, where the change sets them to something that its hunks do not show.
    pub new_mode: Option<FileMode>,
    /// Its hunks, without file headers. `None` if they cannot be shown, as for a binary file.
    pub patch: Option<String>,
}

/// What a change does to a file.
#[derive(Clone, Copy, Debug, Default, Display, PartialEq, Eq)]
pub enum FileStatus {
    // Recordings hold these words, as part of what a request showed.
    #[strum(serialize = "added")]
    Added,
    #[default]
    #[strum(serialize = "modified")]
    Modified,
    #[strum(serialize = "removed")]
    Removed,
    #[strum(serialize = "renamed")]
    Renamed,
}

/// What git says a file is, beyond its content.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq)]
pub enum FileMode {
    #[strum(to_string = "a file that is not executable")]
    Plain,
    #[strum(to_string = "executable")]
    Executable,
    #[strum(to_string = "a symbolic link")]
    Link,
}

/// One file of instructions to reviewers.
#[derive(Clone, Debug, PartialEq)]
pub struct Guidance {
    /// Where it is.
    pub path: String,
    /// What it says.
    pub text: String,
}

impl ChangeUnderReview {
    /// Fills in the guidance. `read` must read the base commit, so a change cannot rewrite it.
    pub fn read_guidance<E>(
        &mut self,
        mut read: impl FnMut(&str) -> Result<Option<String>, E>,
    ) -> Result<(), E> {
        let paths = self.files.iter().flat_map(|f| [Some(&f.path), f.previous_path.as_ref()]);
        let folders = paths.flatten().flat_map(|p| p.match_indices('/').map(|(end, _)| &p[..end]));
        let folders = folders.unique().sorted_by_key(|&f| (Reverse(f.matches('/').count()), f));
        let nested = folders.take(MOST_FOLDERS).map(|folder| (format!("{folder}/AGENTS.md"), 8000));
        let mut room = MOST_GUIDANCE;
        for (path, limit) in
            ROOT_GUIDANCE.map(|path| (path.into(), 12_000)).into_iter().chain(nested)
        {
            let text = read(&path)?.unwrap_or_default();
            let text = clip(trim(&text), limit);
            if let Some(left) = room.checked_sub(text.len()).filter(|_| !text.is_empty()) {
                room = left;
                self.guidance.push(Guidance { path, text: text.into() });
            }
        }
        Ok(())
    }

    /// The changed file that a model means by `path`, which it may have copied from a diff's
    /// header or from before a rename.
    pub(super) fn file_meant(&self, path: &str) -> Option<&ChangedFile> {
        let bare = path.strip_prefix("a/").or_else(|| path.strip_prefix("b/"));
        [path].into_iter().chain(bare).find_map(|path| {
            let renamed = || self.files.iter().find(|f| f.previous_path.as_deref() == Some(path));
            self.files.iter().find(|file| file.path == path).or_else(renamed)
        })
    }

    /// The changed lines of those files that `is_wanted`.
    pub(super) fn changed_lines(&self, is_wanted: impl Fn(&str) -> bool) -> ChangedLines {
        let mut changed = ChangedLines::default();
        for file in self.files.iter().filter(|file| is_wanted(&file.path)) {
            changed.add_patch(&file.path, file.patch.as_deref().unwrap_or_default());
        }
        changed
    }

    /// What is missing for a phase that answers for `files`.
    pub(super) fn gaps(&self, files: &[&ChangedFile], is_diff_cut: bool) -> TrackerOptions {
        let unavailable = files.iter().filter(|file| file.patch.is_none());
        TrackerOptions {
            total_changed_files: files.len() as u64,
            changed_file_listing_truncated: self.listing_truncated,
            unavailable_patch_paths: unavailable.map(|file| file.path.clone()).collect(),
            initial_diff_truncated: is_diff_cut || self.listing_truncated,
        }
    }
}

impl ChangedFile {
    /// The line that stands above its patch in a prompt.
    pub(super) fn heading(&self) -> String {
        let origin = self.previous_path.as_ref().map(|old| format!(" from {old}"));
        let mode = self.new_mode.map(|mode| format!(", now {mode}")).unwrap_or_default();
        format!("=== {} ({}{}{mode})", self.path, self.status, origin.unwrap_or_default())
    }

    /// Each line of the patch, and what it is.
    pub(super) fn lines(&self) -> impl Iterator<Item = (PatchLine, &str)> {
        let mut cursor = HunkCursor::default();
        let lines = self.patch.as_deref().unwrap_or_default().split_terminator('\n');
        lines.map(move |line| (cursor.read(line), line))
    }

    /// The added and removed lines, without their markers.
    pub(super) fn edits(&self) -> impl Iterator<Item = &str> {
        let lines = self.patch.as_deref().unwrap_or_default().split('\n');
        let lines = lines.filter(|line| !line.starts_with("+++") && !line.starts_with("---"));
        lines.filter_map(|line| line.strip_prefix(['+', '-']))
    }

    /// How many lines are added, and how many removed.
    pub fn counts(&self) -> (usize, usize) {
        self.lines().fold((0, 0), |(added, removed), (kind, _)| match kind {
            PatchLine::Added(_) => (added + 1, removed),
            PatchLine::Removed(_) => (added, removed + 1),
            _ => (added, removed),
        })
    }
}

/// A patch line with the anchor that a finding on it would have.
pub(super) fn annotated((kind, line): (PatchLine, &str)) -> String {
    match kind {
        PatchLine::Added(number) => format!("[RIGHT:{number}] {line}"),
        PatchLine::Removed(number) => format!("[LEFT:{number}] {line}"),
        _ => line.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn guidance_comes_from_the_root_then_the_deepest_folder_and_skips_what_does_not_fit() {
        let file = ChangedFile {
            path: "a/b/x.rs".into(),
            previous_path: Some("old/x.rs".into()),
            ..ChangedFile::default()
        };
        let mut change = ChangeUnderReview { files: vec![file], ..ChangeUnderReview::default() };
        let read = |path: &str| match path {
            "AGENTS.md" => Ok::<_, ()>(None),
            "old/AGENTS.md" => Ok(Some("short".into())),
            _ => Ok(Some("x".repeat(20_000))),
        };
        change.read_guidance(read).unwrap();
        let kept = change.guidance.iter().map(|g| (g.path.as_str(), g.text.len())).collect_vec();
        assert_eq!(
            kept[2..],
            [("CLAUDE.md", 12_000), ("a/b/AGENTS.md", 8000), ("old/AGENTS.md", 5)]
        );
    }
}
