//! A pack, or any input packed. Checksums stop most damage to a pack at the door, so it is the
//! second that reaches the decoder: whatever is packed must read back the same.
#![no_main]

use retrial_corpus::{Inputs, ReadOptions};

/// The cases as JSON Lines, without the notes, which name the file that they were read from.
fn cases(inputs: &Inputs) -> Vec<String> {
    let mut lines = Vec::new();
    inputs.write_lines(&mut lines, &ReadOptions::default(), &|_| {}).unwrap();
    let lines = String::from_utf8(lines).unwrap();
    lines.lines().filter(|line| line.starts_with(r#"{"case""#)).map(String::from).collect()
}

libfuzzer_sys::fuzz_target!(init: retrial_fuzz::one_thread(), |bytes: &[u8]| {
    let Some(source) = retrial_fuzz::replay("input", bytes) else { return };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("corpus.pack");
    if source.write_pack(&path, &ReadOptions::default(), &|_| {}).unwrap().cases > 0 {
        assert_eq!(cases(&Inputs::open(&[path], &[]).unwrap()), cases(&source));
    }
});
