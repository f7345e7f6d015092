//! The repair of a tool call, given as its name, a space and its arguments.
#![no_main]

use retrial_harness::agent::ToolCall;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (name, arguments) = text.split_once(' ').unwrap_or((text, ""));
    let [whole, cut] = [false, true].map(|is_cut| ToolCall::repaired(name, arguments, is_cut));
    // Closing brackets is only for arguments that are not JSON as they stand.
    if whole.arguments.is_ok() {
        assert_eq!(whole, cut);
    }
});
