//! A recording, through the whole review that it replays.
#![no_main]

libfuzzer_sys::fuzz_target!(init: retrial_fuzz::one_thread(), |bytes: &[u8]| {
    retrial_fuzz::replay("recording.jsonl", bytes);
});
