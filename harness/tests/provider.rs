//! Requests as providers take them, and bodies as they send them.

use std::fs;

use retrial_harness::{
    agent::{Completion, Failure, Need, Phase, Provider, Request, Response, Routing, Step, Stop},
    evidence::Toolbox,
    policy::Policy,
};
use serde_json::{Value, json};

/// The requests of a phase that is given these bodies, and how it stops.
fn converse(policy: &Policy, bodies: &[Value]) -> (Vec<Request>, Option<Stop>) {
    let (mut machine, mut requests) = (Phase::alone(policy, Toolbox::default()), Vec::new());
    loop {
        match machine.step() {
            Step::Done((answer, _)) => return (requests, answer.err()),
            Step::Need(Need::Model(pending)) => {
                let body = bodies[requests.len()].to_string();
                requests.push(pending.request.clone());
                pending.answer(&Response::Http { status: 200, body }, 0);
            }
            Step::Need(_) => {}
        }
    }
}

fn reply(message: Value) -> Value {
    json!({"choices": [{"message": message}]})
}

#[test]
fn openrouter_is_denied_the_data_and_avoids_a_provider_that_failed() {
    let bodies = [
        reply(json!({"tool_calls": [{"function": {"name": "unknown"}}]})),
        json!({"provider": "Deep Infra!", "error": {"code": 502}}),
        reply(json!({"content": "{\"findings\": []}"})),
    ];
    let (requests, _) = converse(&Policy::default(), &bodies);
    let body = |only: &[&str]| {
        let only = only.iter().map(|&slug| slug.into()).collect();
        let routing = Some(Routing { only, ..Routing::default() });
        let provider = Provider { model: "deepseek/chat".into(), routing, ..Provider::default() };
        serde_json::from_str::<Value>(&requests[2].body(&provider, "s")).unwrap()
    };
    let (free, pinned) = (body(&[]), body(&["azure"]));
    assert_eq!(free["provider"]["data_collection"], "deny");
    assert_eq!(free["provider"]["ignore"], json!(["deep-infra"]));
    assert_eq!(free["response_format"]["json_schema"]["strict"], true);
    assert_eq!(free["messages"][2]["reasoning"], "");
    assert_eq!(free["messages"][2]["tool_calls"][0]["id"], "call_1_0");
    assert_eq!(free["messages"][3]["tool_call_id"], "call_1_0");
    assert!(pinned["provider"]["ignore"].is_null() && pinned["max_completion_tokens"] == 32_000);
}

#[test]
fn repairs_stop_at_their_cap_and_a_null_body_is_an_empty_completion() {
    let mut policy = Policy::default();
    policy.agent.max_repairs = Some(1);
    let bodies = [Value::Null, reply(json!({"content": "a"})), reply(json!({"content": "b"}))];
    let (requests, stop) = converse(&policy, &bodies);
    assert_eq!(requests.len(), 3);
    assert!(matches!(stop, Some(Stop::Failed(Failure::OutOfRepairs(_)))));
}

#[test]
#[ignore = "reads other people's files, which are not in the repository"]
fn real_provider_bodies() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/real/pydantic-ai");
    let read = |name: &str| fs::read_to_string(format!("{folder}/{name}")).unwrap();
    let expected: Value = serde_json::from_str(&read("expected.json")).unwrap();
    assert_eq!(expected.as_object().unwrap().len(), 22);
    for (name, want) in expected.as_object().unwrap() {
        let body = Completion::read(&read(&format!("bodies/{name}"))).unwrap();
        let got = json!({
            "finish_reason": body.finish_reasons.first(),
            "content_chars": body.text.chars().count(),
            "reasoning_fields": body.reasoning.iter().map(|(key, _)| *key).collect::<Value>(),
            "prompt_tokens": body.billed.input,
            "completion_tokens": body.billed.output,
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
