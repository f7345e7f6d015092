//! The lines that a finding may point at.

use std::collections::HashMap;

use super::LineRange;
use crate::{
    diff::{self, FileLines},
    finding::Side,
};

/// Removed lines by their old path and added lines by their new one.
#[derive(Clone, Debug, Default)]
pub struct Anchors(HashMap<String, FileLines>);

impl Anchors {
    /// Reads a diff in which a rename is a deletion and an addition.
    pub fn from_diff(diff: &str) -> Self {
        let mut anchors = Self::default();
        for file in diff::files(diff) {
            if let Some(path) = file.old_path {
                anchors.0.entry(path).or_default().left.extend(file.lines.left);
            }
            if let Some(path) = file.new_path {
                anchors.0.entry(path).or_default().right.extend(file.lines.right);
            }
        }
        anchors
    }

    /// Lets a renamed file's old lines be cited by its new path too, as GitHub files them.
    pub fn add_rename(&mut self, old_path: &str, new_path: &str) {
        let removed = self.0.get(old_path).map(|lines| lines.left.clone()).unwrap_or_default();
        self.0.entry(new_path.into()).or_default().left.extend(removed);
    }

    /// Whether every line of a range, which must not be inverted, is changed on that side.
    pub(super) fn cover(
        &self,
        path: &str,
        side: Side,
        LineRange { start, end }: LineRange,
    ) -> bool {
        let changed = self.0.get(path).map_or(0, |lines| lines.on(side).range(start..=end).count());
        changed as u64 > end - start
    }
}

/// `path` from the top of the repository at `root`, unless it leads outside or names no file.
pub fn repository_path(path: &str, root: &str) -> Option<String> {
    let path = path.replace('\\', "/");
    let root = root.replace('\\', "/");
    let inside = path.strip_prefix(&format!("{}/", root.trim_end_matches('/'))).unwrap_or(&path);
    let relative = inside.trim_start_matches("./");
    let mut parts = Vec::new();
    for part in relative.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            name => parts.push(name),
        }
    }
    (!relative.starts_with('/') && !parts.is_empty()).then(|| parts.join("/"))
}
