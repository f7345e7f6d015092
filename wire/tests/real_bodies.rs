//! Bodies that real providers sent.

use std::fs;

use retrial_wire::{Completion, read_completion};
use serde_json::{Map, Value, json};

/// Each body of a sample folder as it is read, with its name and its right values.
fn samples(folder: &str) -> Vec<(String, Completion, Value)> {
    let folder = format!("{}/../../shared/real/{folder}", env!("CARGO_MANIFEST_DIR"));
    let read = |name: &str| fs::read_to_string(format!("{folder}/{name}")).expect(name);
    let expected: Map<_, _> = serde_json::from_str(&read("expected.json")).expect("it is JSON");
    let bodies = fs::read_dir(format!("{folder}/bodies")).expect("there are bodies");
    assert_eq!(bodies.count(), expected.len());
    let samples = expected.into_iter().map(|(name, want)| {
        let completion = read_completion(&read(&format!("bodies/{name}"))).expect(&name);
        (name, completion, want)
    });
    samples.collect()
}

#[test]
#[ignore = "reads other people's files, which are not in the repository"]
fn real_bodies_of_openai_anthropic_and_mistral() {
    let samples = [samples("provider-apis"), samples("ruby-llm")].concat();
    assert_eq!(samples.len(), 16);
    for (name, body, want) in samples {
        assert_eq!((&body.stream_error, &body.generation_error), (&None, &None), "{name}");
        if want["status"] != 200 {
            assert!(body.error.unwrap().message.starts_with("Invalid 'temperature'"), "{name}");
            continue;
        }
        let calls = body.calls.iter().map(|call| {
            let arguments: Value = serde_json::from_str(&call.arguments).unwrap();
            json!({"id": call.id, "name": call.name, "arguments": arguments})
        });
        let got = json!({
            "model": body.model,
            "stop": body.finish_reasons.join(" "),
            "text_chars": body.text.chars().count(),
            "reasoning_chars": body.reasoning.text().chars().count(),
            "tool_calls": calls.collect::<Value>(),
            "input_tokens": body.billed.input_tokens,
            "output_tokens": body.billed.output_tokens,
        });
        for (key, got) in got.as_object().unwrap() {
            assert_eq!(*got, want[key], "{name} {key}");
        }
        let cached = want["cached_tokens"].as_u64().unwrap_or(0);
        assert_eq!((body.cached_input_tokens, body.error), (Some(cached), None), "{name}");
    }
}

#[test]
#[ignore = "reads other people's files, which are not in the repository"]
fn real_bodies_of_chat_completions() {
    let samples = samples("pydantic-ai");
    assert_eq!(samples.len(), 22);
    for (name, body, want) in samples {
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
