//! Bodies that real providers sent.

use std::fs;

use retrial_wire::read_completion;
use serde_json::{Value, json};

#[test]
#[ignore = "reads other people's files, which are not in the repository"]
fn real_provider_bodies() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/real/pydantic-ai");
    let read = |name: &str| fs::read_to_string(format!("{folder}/{name}")).unwrap();
    let expected: Value = serde_json::from_str(&read("expected.json")).unwrap();
    assert_eq!(expected.as_object().unwrap().len(), 22);
    for (name, want) in expected.as_object().unwrap() {
        let body = read_completion(&read(&format!("bodies/{name}"))).unwrap();
        let got = json!({
            "finish_reason": body.finish_reasons.first(),
            "content_chars": body.text.chars().count(),
            "reasoning_fields": body.reasoning.keys().collect::<Value>(),
            "prompt_tokens": body.billed.input_tokens,
            "completion_tokens": body.billed.output_tokens,
            "error_code": body.error.and_then(|error| error.code),
        });
        got.as_object()
            .unwrap()
            .iter()
            .for_each(|(key, got)| assert_eq!(*got, want[key], "{name} {key}"));
        assert_eq!(body.billed.cost_usd, want["cost"].as_f64(), "{name}");
        let calls = want["tool_calls"].as_array().unwrap();
        assert_eq!(body.calls.len(), calls.len(), "{name}");
        for (got, want) in body.calls.iter().zip(calls) {
            assert!(
                want["name"] == got.name && want.get("id").is_none_or(|id| *id == got.id),
                "{name}"
            );
            assert_eq!(got.arguments, want["arguments"].as_str().unwrap_or_default(), "{name}");
        }
    }
}
