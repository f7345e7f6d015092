//! A pack, or any input packed. Checksums stop most damage to a pack at the door, so it is the
//! second that reaches the decoder: whatever is packed must read back the same.
#![no_main]

use retrial_corpus::{Detail, Inputs, ReadOptions, pack};

fn cases(inputs: &Inputs) -> Vec<String> {
    let options = ReadOptions { detail: Detail::Prose, ..ReadOptions::default() };
    inputs.read(&options, &|_| {}, |case| serde_json::to_string(&(case.id, case.body)).unwrap()).0
}

libfuzzer_sys::fuzz_target!(init: retrial_fuzz::one_thread(), |bytes: &[u8]| {
    let Some(source) = retrial_fuzz::replay("input", bytes) else { return };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("corpus.pack");
    if pack::write(&path, &source, &ReadOptions::default(), &|_| {}).unwrap().cases > 0 {
        assert_eq!(cases(&Inputs::open(&[path], &[]).unwrap()), cases(&source));
    }
});
