//! What a phase sends after a provider or a model has let it down.

use retrial_harness::{
    agent::{
        Failure, MachineStep, Need, Phase, Provider, Request, Response, Routing, Stop, Toolbox,
    },
    policy::Policy,
};
use retrial_wire::Dialect;
use serde_json::{Value, json};

/// The requests of a phase that is given these bodies, and how it stops.
fn converse(policy: &Policy, bodies: &[Value]) -> (Vec<Request>, Option<Stop>) {
    let mut machine = Phase::alone(policy, Toolbox::default());
    let mut requests = Vec::new();
    loop {
        match machine.step() {
            MachineStep::Done((answer, _)) => return (requests, answer.err()),
            MachineStep::Need(Need::Model(pending)) => {
                let body = bodies[requests.len()].to_string();
                requests.push(pending.request.clone());
                pending.answer(&Response::Http { status: 200, body }, 0);
            }
            MachineStep::Need(_) => {}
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
        let body = Dialect::ChatCompletions.request_body(&requests[2].for_model("s"), &provider);
        serde_json::from_str::<Value>(&body).unwrap()
    };
    let free = body(&[]);
    let pinned = body(&["azure"]);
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
