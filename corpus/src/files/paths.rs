//! Paths, however the user wrote them.

use std::{
    cmp::Ordering,
    fs,
    path::{Component, Path, PathBuf},
};

use crate::ids;

/// `path` from the top of the file system, without `.` or `..`. Links keep their own names.
pub(crate) fn absolute(path: &Path) -> PathBuf {
    let whole = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let mut plain = PathBuf::new();
    for part in whole.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}

/// The order in which `r2` comes before `r10`.
pub(crate) fn natural_order(a: &Path, b: &Path) -> Ordering {
    ids::natural(a.as_os_str().as_encoded_bytes(), b.as_os_str().as_encoded_bytes())
}

/// The name of a folder, also of `.` or of none.
pub(crate) fn folder_name(folder: &Path) -> String {
    let real = || fs::canonicalize(Path::new(".").join(folder)).ok()?.file_name().map(Into::into);
    let name = folder.file_name().map(ToOwned::to_owned).or_else(real);
    name.unwrap_or_default().to_string_lossy().into_owned()
}
