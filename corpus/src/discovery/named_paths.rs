//! The paths that a user names, taken so that their order and spelling make no difference.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use crate::files::{absolute, natural_order};
use itertools::Itertools;

/// `paths` in the order in which a walk through their folder would take them.
pub(super) fn in_order(paths: &[PathBuf]) -> Vec<&PathBuf> {
    let placed = paths.iter().map(|path| (path.is_symlink(), absolute(path), path));
    let sorted = placed.sorted_by(|(a_is_link, a, a_as_typed), (b_is_link, b, b_as_typed)| {
        a_is_link
            .cmp(b_is_link)
            .then_with(|| natural_order(a, b))
            .then_with(|| a_as_typed.cmp(b_as_typed))
    });
    sorted.map(|(.., path)| path).collect()
}

/// The files among `paths` that are named along with everything else in their folder, as `in/*`
/// names them. A README or the like among them was not meant as an input.
pub(super) fn swept_up(paths: &[PathBuf]) -> HashSet<&PathBuf> {
    let by_folder = paths.iter().into_group_map_by(|path| absolute(path).with_file_name(""));
    let whole_folders =
        by_folder.into_iter().filter(|(folder, named)| is_all_of(folder, named.as_slice()));
    whole_folders.flat_map(|(_, named)| named).filter(|path| path.is_file()).collect()
}

/// Whether `named` are several, and all that `*` would match in `folder`.
fn is_all_of(folder: &Path, named: &[&PathBuf]) -> bool {
    let names: HashSet<_> = named.iter().filter_map(|path| path.file_name()).collect();
    let is_named_or_hidden = |entry: std::fs::DirEntry| {
        let name = entry.file_name();
        names.contains(name.as_os_str()) || name.as_encoded_bytes().starts_with(b".")
    };
    names.len() > 1
        && folder
            .read_dir()
            .is_ok_and(|mut all| all.all(|entry| entry.is_ok_and(is_named_or_hidden)))
}
