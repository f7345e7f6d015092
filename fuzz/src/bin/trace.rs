//! A recording of another reviewer, a cassette, a transcript of Claude Code, or PR-Agent's review.
#![no_main]

libfuzzer_sys::fuzz_target!(init: retrial_fuzz::one_thread(), |bytes: &[u8]| {
    retrial_fuzz::replay("trace", bytes);
    retrial_corpus::readers::traces::review_in_answer(&String::from_utf8_lossy(bytes));
});
