//! A unified diff, and a path as git quotes it.
#![no_main]

use retrial_harness::diff::{ChangedLines, unquote};

libfuzzer_sys::fuzz_target!(|text: &str| {
    ChangedLines::from_diff(text).add_patch("a.rs", text);
    unquote(text);
});
