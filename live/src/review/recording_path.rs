//! Where a recording goes if the user does not say.

use std::path::{Path, PathBuf};

use retrial_harness::sha256_hex;

const DEFAULT_FOLDER: &str = ".private/recordings";
const EXTENSION: &str = ".jsonl.zst";

pub(super) fn default_file(case: &str, resume: bool) -> PathBuf {
    numbered_path(case, EXTENSION, resume)
}

pub(super) fn default_folder(corpus: &Path, resume: bool) -> PathBuf {
    numbered_path(&corpus.file_stem().unwrap_or_default().to_string_lossy(), "", resume)
}

pub(super) fn in_folder(folder: &Path, case: &str) -> PathBuf {
    folder.join(file_name(case) + EXTENSION)
}

/// The first of `name`, `name~2` and so on that is free or, to resume, the last that is taken.
fn numbered_path(name: &str, extension: &str, resume: bool) -> PathBuf {
    let numbered = |number: usize| {
        let suffix = if number > 1 { format!("~{number}") } else { String::new() };
        Path::new(DEFAULT_FOLDER).join(format!("{}{suffix}{extension}", file_name(name)))
    };
    let taken = (1..).take_while(|&number| numbered(number).exists()).count();
    numbered(if resume { taken } else { taken + 1 })
}

/// `name` as one harmless path segment. Names that had to change get a hash, to stay distinct.
pub(crate) fn file_name(name: &str) -> String {
    let keep = |c: char| if c.is_ascii_alphanumeric() || "@_-".contains(c) { c } else { '-' };
    let safe: String = name.chars().take(100).map(keep).collect();
    if safe == name && !name.is_empty() {
        safe
    } else {
        format!("{safe}-{}", &sha256_hex(name)[..6])
    }
}
