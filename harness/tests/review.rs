//! Lanes, rescue and the ledger give what the reference gives.

#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod support;

use std::sync::Arc;

use itertools::Itertools;
use retrial_harness::{
    agent::{MachineStep, Need, Request, RequestKind, Response, ToolCall},
    evidence::{Tool, ToolResult},
    finding::CandidateId,
    ledger::{Ledger, PublishedFinding, Thread},
    policy::Policy,
    review::{self, Assignment, ChangedFile, Discovery, Rescue, ReviewEnding, Shortfall},
    verification::{Judgement, VerifiedReview},
};
use serde_json::{Value, json};
use support::{Vector, assert_json, read, vectors};

#[test]
fn risk_lanes() {
    for Vector { name, input, expected } in vectors("risk-lanes") {
        let file = |file: &serde_json::Value| ChangedFile {
            path: read(&file["path"]),
            patch: read(&file["patch"]),
            ..ChangedFile::default()
        };
        let files: Vec<_> = input["files"].as_array().unwrap().iter().map(file).collect();
        assert_json(review::risk_lanes(&files), &expected["lanes"], &name);
    }
}

#[test]
fn ledger() {
    for Vector { name, input, expected } in vectors("ledger") {
        let previous = read::<Option<Ledger>>(&input["previous"]).unwrap_or_default();
        let threads: Vec<Thread> = read(&input["threads"]);
        let findings: Vec<PublishedFinding> = read(&input["findings"]);
        let outstanding = previous.outstanding(&threads);
        assert_json(&outstanding, &expected["outstanding"], &name);
        let is_new =
            |f: &PublishedFinding| outstanding.iter().all(|e| e.fingerprint != f.fingerprint());
        let new = findings.iter().positions(is_new).collect_vec();
        assert_json(new, &expected["needsInlineComment"], &name);
        let loaded = if input["threadContextComplete"] == true { &threads[..] } else { &[] };
        let next = previous.after(input["headSha"].as_str().unwrap(), loaded, findings);
        assert_json(next.findings, &expected["ledger"]["findings"], &name);
        assert_json(next.last_head_sha, &expected["ledger"]["lastHeadSha"], &name);
    }
}

/// Verifies the vector's candidates, playing its model and its tools.
fn verify(input: &Value, rescue: bool) -> ReviewEnding {
    let mut policy = Policy::default();
    policy.budget.max_model_requests = 99;
    policy.review.rescue = rescue;
    policy.review.cluster_size = read(&input["cluster_size"]);
    let discovery = Discovery { candidates: read(&input["candidates"]), ..Discovery::default() };
    let assignment = Assignment {
        discovery: Some(discovery),
        reads_dependencies: true,
        ..Assignment::default()
    };
    let mut machine = review::start(&assignment, &policy);
    let mut is_first = true;
    let mut unsaid: Vec<Value> = read(&input["first_pass"]);
    loop {
        match machine.step() {
            MachineStep::Done(ending) => return ending,
            MachineStep::Need(Need::Event(_)) => {}
            MachineStep::Need(Need::Tool(pending)) => {
                let result = tool_result(input, &pending.call);
                pending.answer(result, 0);
            }
            MachineStep::Need(Need::Model(pending)) => {
                let tries =
                    std::mem::take(&mut is_first) && input["dependency_source"] != "untried";
                let response = response(input, &pending.request, tries, &mut unsaid);
                pending.answer(&response, 0);
            }
        }
    }
}

fn response(input: &Value, request: &Request, tries: bool, unsaid: &mut Vec<Value>) -> Response {
    let verdicts = match request.phase.to_string().as_str() {
        "rescue" => input["rescue_pass"].clone(),
        _ if tries => json!([]),
        _ => {
            assert!(matches!(request.kind, RequestKind::Explore | RequestKind::Finalize));
            let prompt = &request.for_model("").messages[1].text;
            let is_asked = |v: &mut Value| {
                prompt.contains(&format!("[{}]", v["candidateId"].as_str().unwrap()))
            };
            unsaid.extract_if(.., is_asked).collect()
        }
    };
    let call = json!({"function": {"name": "dependency_source", "arguments": "{}"}});
    let message = match tries {
        true => json!({"tool_calls": [call]}),
        false => json!({"content": json!({"summary": "s", "verdicts": verdicts}).to_string()}),
    };
    let status = if verdicts.is_null() { 401 } else { 200 };
    Response::Http { status, body: json!({"choices": [{"message": message}]}).to_string() }
}

fn tool_result(input: &Value, call: &ToolCall) -> Arc<ToolResult> {
    let arguments = call.arguments.as_ref().unwrap();
    let hint = json!({"complete": false, "advisory": true});
    read(&match call.tool().unwrap() {
        Tool::DiffForSourceLine => json!({"status": "ok", "content": "", "evidence": {
            "scope": call.signature, "complete": true, "changedPath": arguments["path"],
            "sourceTargeted": true, "sourceLine": arguments["source_line"],
            "sourceSide": arguments["side"],
        }}),
        Tool::SearchCode => {
            let all = input["search_matches"][arguments["query"].as_str().unwrap()].as_array();
            let prefix = arguments["path_prefix"].as_str().map(|prefix| format!("{prefix}/"));
            let matches = all.into_iter().flatten().filter(|found| {
                let path = format!("{}/", found["path"].as_str().unwrap());
                prefix.as_ref().is_none_or(|prefix| path.starts_with(prefix))
            });
            let content = json!({"matches": matches.collect_vec()}).to_string();
            json!({"status": "ok", "content": content, "evidence": hint})
        }
        Tool::DependencySource if input["dependency_source"] == "failed" => {
            json!({"status": "permanent_error", "content": "", "evidence": hint})
        }
        _ => json!({"status": "ok", "content": "", "evidence": hint}),
    })
}

fn fates(verified: &VerifiedReview) -> Value {
    let fates = verified.candidates.iter().enumerate().map(|(index, c)| {
        let id = CandidateId::at(index);
        json!({"id": id, "state": c.reason.state(), "reason": c.reason, "gapKind": c.gap})
    });
    fates.collect()
}

#[test]
fn rescue() {
    let mut shortfalls = Vec::new();
    for Vector { name, input, expected } in vectors("rescue") {
        let ending = verify(&input, input["rescue_enabled"] == true);
        shortfalls.extend(ending.shortfalls);
        let review = ending.review.unwrap();
        let decision = |word, id, gap| json!({"decision": word, "candidateId": id, "gapKind": gap});
        let (decisions, attempts) = match review.rescue {
            Rescue::Disabled => (json!([{"decision": "disabled"}]), Vec::new()),
            Rescue::NoCandidate => (json!([{"decision": "no_candidate"}]), Vec::new()),
            Rescue::Unrouteable(id, gap) => {
                (json!([decision("skipped_unrouteable", id, gap)]), Vec::new())
            }
            Rescue::Attempted(all) => {
                (all.iter().map(|a| decision("attempted", a.candidate, a.gap)).collect(), all)
            }
        };
        let routes = attempts.iter().map(|attempt| {
            let calls = attempt.route.iter().map(|(call, _)| {
                json!({"tool": call.name, "arguments": call.arguments.as_ref().unwrap()})
            });
            (attempt.candidate.to_string(), calls.collect::<Value>())
        });
        let is_decided = |id: &CandidateId| {
            review.verified.candidate(*id).reason.state() != Judgement::Insufficient
        };
        let got = json!({
            "clusters": review.clusters,
            "first_fates": fates(&verify(&input, false).review.unwrap().verified),
            "decisions": decisions,
            "routes": routes.collect::<Value>(),
            "merged_verdict_ids": review.record.verdicts.iter().map(|v| v.candidate_id).collect_vec(),
            "final_fates": fates(&review.verified),
            "rescued": attempts.iter().map(|a| a.candidate).filter(is_decided).collect_vec(),
        });
        for (key, want) in expected.as_object().unwrap() {
            assert_json(&got[key], want, &format!("{name} {key}"));
        }
    }
    assert!(shortfalls.iter().any(|loss| matches!(loss, Shortfall::VerdictErased { .. })));
    assert!(shortfalls.iter().any(|loss| matches!(loss, Shortfall::NotRescued { .. })));
    assert!(shortfalls.iter().any(|loss| matches!(loss, Shortfall::RescueStopped { .. })));
}
