//! A model's answer, and the provider's body or event stream around it.
#![no_main]

use retrial_harness::model_text;
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = (model_text::parse_findings(text), model_text::parse_verdicts(text));
    retrial_wire::read_completion(text);
    // Leniency must not change what valid JSON means.
    if let Ok(strict) = serde_json::from_str::<Value>(text) {
        assert_eq!(model_text::parse_json(text).unwrap(), strict);
    }
});
