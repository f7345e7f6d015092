//! What the targets that read a file have in common.

use retrial_corpus::Inputs;
use retrial_harness::policy::Settings;
use retrial_replay::run::{Replay, ReplayOptions};

/// Keeps all work on the fuzzer's thread, which is faster and makes coverage repeatable.
pub fn one_thread() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
}

/// Opens and replays one file. A file that opens must be read, ignored or named in an error.
pub fn replay(name: &str, bytes: &[u8]) -> Option<Inputs> {
    let inputs = Inputs::from_memory([(name.to_owned(), bytes.to_vec())]).ok()?;
    let replay = Replay::new(&inputs, &ReplayOptions::default(), &Settings::default(), &|_| {});
    let seen = &replay.context.inputs;
    assert!(seen.sources.len() + seen.ignored.len() + seen.errors.len() > 0);
    Some(inputs)
}
