//! Reads files the way that the commands do.

#![allow(dead_code, reason = "each test file uses a part")]

use std::path::{Path, PathBuf};

use retrial_corpus::{Body, Case, Inputs, Inventory, Loop, ReadOptions};
use retrial_harness::{
    convergence::Round,
    finding::{Grade, SeverityWord},
};

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

pub fn read_with(inputs: &Inputs, options: &ReadOptions) -> (Vec<Case>, Inventory) {
    inputs.read(options, &|_| (), |case| case)
}

pub fn read_paths(paths: &[PathBuf]) -> (Vec<Case>, Inventory) {
    read_with(&Inputs::open(paths, &[]).unwrap(), &ReadOptions::default())
}

pub fn in_memory(content: impl Into<Vec<u8>>) -> Inputs {
    Inputs::from_memory([("file".to_owned(), content.into())]).unwrap()
}

pub fn read(content: impl Into<Vec<u8>>) -> (Vec<Case>, Inventory) {
    read_with(&in_memory(content), &ReadOptions::default())
}

/// A temporary folder with these files.
pub fn folder<C: AsRef<[u8]>>(files: &[(&str, C)]) -> tempfile::TempDir {
    let folder = folder_without_digits();
    for (name, content) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    folder
}

/// A random name with a digit, such as `.tmp9r7abc`, could be read as the folder of one round.
fn folder_without_digits() -> tempfile::TempDir {
    let has_digit = |name: &str| name.contains(|c: char| c.is_ascii_digit());
    let mut folders = std::iter::repeat_with(|| tempfile::tempdir().unwrap());
    folders
        .find(|folder| !has_digit(&folder.path().file_name().unwrap().to_string_lossy()))
        .unwrap()
}

pub fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

pub fn as_loop(case: &Case) -> &Loop {
    match &case.body {
        Body::Loop(found) => found,
        other => panic!("expected a loop, found {other:?}"),
    }
}

pub fn counted(priorities: [u32; 4]) -> Round {
    priorities.into()
}

pub fn graded(words: impl IntoIterator<Item = SeverityWord>) -> Round {
    Round::Findings(words.into_iter().map(Grade::Word).collect())
}

pub fn notes(found: &Loop) -> Vec<String> {
    found.notes.iter().map(ToString::to_string).collect()
}

pub fn packed(inputs: &Inputs) -> Vec<u8> {
    let files = folder::<&str>(&[]);
    let path = files.path().join("all.pack");
    inputs.write_pack(&path, &ReadOptions::default(), &|_| ()).unwrap();
    std::fs::read(path).unwrap()
}

pub fn unpacked(inputs: &Inputs) -> Vec<u8> {
    let mut lines = Vec::new();
    inputs.write_lines(&mut lines, &ReadOptions::default(), &|_| ()).unwrap();
    lines
}
