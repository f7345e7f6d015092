//! A Codex review in any of its forms.
#![no_main]

libfuzzer_sys::fuzz_target!(init: retrial_fuzz::one_thread(), |bytes: &[u8]| {
    retrial_fuzz::replay("loop/review-r1.md", bytes);
});
