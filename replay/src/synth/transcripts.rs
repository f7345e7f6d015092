//! Simulated agent phases: some answer at once, most read first, and a few hit a rate limit, a
//! truncated read or a broken answer on the way.

use std::io::{self, Write};

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use retrial_harness::{finding::ProposedFinding, number::round};
use serde_json::{Value, json};

use super::{Simulator, poisson, prose, write_list};

pub(super) fn write(simulator: Simulator, out: &mut dyn Write) -> io::Result<()> {
    let gates = json!({
        "minPrecision": 1, "minRecall": 1, "maxP95ModelRequests": 5, "maxP95ToolCalls": 5, "maxP95CostUsd": 0.08,
    });
    let cases = simulator.streams(2).map(|(number, mut rng)| case(number, &mut rng));
    write_list(out, &json!({"synthetic": true, "gates": gates}), "cases", cases)
}

fn case(number: u32, rng: &mut ChaCha8Rng) -> Value {
    let mut responses = Vec::new();
    let mut tools = Vec::new();
    if rng.random_bool(0.08) {
        responses.push(
            json!({"status": 429, "body": {"error": {"code": 429, "message": "Rate limited."}}}),
        );
    }
    let reads = prose::pick(rng, &[0, 1, 1, 2, 3]);
    let is_truncated = reads > 0 && rng.random_bool(0.2);
    for (count, status) in
        [(reads, if is_truncated { "truncated" } else { "ok" }), (is_truncated.into(), "ok")]
    {
        let calls: Vec<_> =
            (tools.len()..tools.len() + count).map(|index| read_call(rng, index)).collect();
        for _ in &calls {
            let bytes = rng.random_range(1000..12_000);
            tools.push(json!({"name": "read_file", "status": status, "content": prose::source(rng, bytes)}));
        }
        responses.extend(
            (count > 0).then(|| reply(rng, &json!({"content": null, "tool_calls": calls}))),
        );
    }
    if rng.random_bool(0.05) {
        responses
            .push(reply(rng, &json!({"content": "{\"summary\": \"Synthetic.\", \"findings\": ["})));
    }
    let findings: Vec<_> = (0..poisson(rng, 1.2)).map(|index| prose::finding(rng, index)).collect();
    let answer = json!({"summary": "Synthetic.", "findings": findings}).to_string();
    responses.push(reply(rng, &json!({"content": answer})));
    json!({
        "name": format!("synthetic-phase-{number}"),
        "phase": "discovery",
        "responses": responses,
        "tools": tools,
        "expected": {
            "mustFind": findings.iter().map(ProposedFinding::key).collect::<Vec<_>>(),
            "mustNotFind": [], "maxModelRequests": 6, "maxToolCalls": 6, "maxCostUsd": 0.15,
        },
    })
}

fn read_call(rng: &mut ChaCha8Rng, index: usize) -> Value {
    let start = 100 * index + 1;
    let arguments = json!({"path": prose::path(rng), "ref": "head", "start_line": start, "end_line": start + 99});
    json!({
        "id": format!("call-{index}"),
        "type": "function",
        "function": {"name": "read_file", "arguments": arguments.to_string()},
    })
}

fn reply(rng: &mut ChaCha8Rng, message: &Value) -> Value {
    let input = rng.random_range(4000..16_000);
    let output = rng.random_range(300..5000);
    let cost = round(f64::from(input) * 4e-7 + f64::from(output) * 1.6e-6, 6);
    let usage = json!({"prompt_tokens": input, "completion_tokens": output, "cost": cost});
    json!({"body": {"choices": [{"message": message}], "usage": usage}})
}
