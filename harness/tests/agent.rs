//! The agent phase and its tools' accounts give what the reference gives.

#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod support;

use std::{rc::Rc, sync::Arc};

use itertools::Itertools;
use retrial_harness::{
    agent::{MachineStep, Need, Offer, Phase, Response, Stop, ToolCall, Toolbox},
    evidence::{Coverage, Tool, ToolResult, Tracker},
    policy::{Policy, Setting},
};
use serde_json::{Value, json};
use support::{Vector, assert_json, read, vectors};

fn items(list: &Value) -> std::slice::Iter<'_, Value> {
    list.as_array().unwrap().iter()
}

fn tool(name: &Value) -> Tool {
    name.as_str().unwrap().parse().unwrap()
}

fn result(step: &Value) -> ToolResult {
    let status = read(&step["status"]);
    let evidence = read(&step["evidence"]);
    ToolResult { status, evidence, ..ToolResult::ok("") }
}

#[test]
fn tool_call_repair() {
    for Vector { name, input, expected } in vectors("tool-call-repair") {
        let text = |key: &str| input[key].as_str().unwrap();
        let is_cut = input["output_truncated"] == true;
        let call = ToolCall::repaired(text("tool"), text("arguments"), is_cut);
        let got = match call.arguments {
            Ok(value) => json!({"tool": call.name, "arguments_json": value}),
            Err(text) => json!({"tool": call.name, "arguments_text": text}),
        };
        assert_json(got, &expected, &name);
    }
}

#[test]
fn coverage_recovery() {
    for Vector { name, input, expected } in vectors("agent-coverage-recovery") {
        let settings = input["set"].as_object().unwrap().iter();
        let settings = settings.flat_map(|(key, v)| Setting::flatten(key, v.clone()).unwrap());
        let policy = Policy::default().with([&Setting::lenient()]).with(&settings.collect_vec());
        let mut machine = Phase::alone(&policy, Toolbox::tracked(&read(&input["options"])));
        let mut responses = items(&input["responses"]);
        let mut tools = items(&input["tools"]);
        let mut requests = Vec::new();
        let (answer, mut toolbox) = loop {
            match machine.step() {
                MachineStep::Done(end) => break end,
                MachineStep::Need(Need::Event(_)) => {}
                MachineStep::Need(Need::Tool(call)) => {
                    call.answer(read(tools.next().expect(&name)), 0)
                }
                MachineStep::Need(Need::Model(pending)) => {
                    let (tools, required) = match pending.request.offer {
                        Offer::Tools { tools: [_], required } => ("patch", required),
                        Offer::Tools { required, .. } => ("all", required),
                        Offer::Answer(_) => ("none", false),
                    };
                    requests.push(json!({
                        "kind": pending.request.kind, "tools": tools, "tool_required": required,
                        "max_tokens": pending.request.output_limit, "ignore": pending.request.avoided_providers,
                    }));
                    let next = responses.next().expect(&name);
                    let status = read::<Option<_>>(&next["status"]).unwrap_or(200);
                    let body = next.get("body").map(Value::to_string).unwrap_or_default();
                    pending.answer(&Response::Http { status, body }, 0);
                }
            }
        };
        let spent = machine.budget().total;
        let coverage = toolbox.coverage();
        let got = json!({
            "outcome": match answer {
                Ok(_) => "completed",
                Err(Stop::Failed(_)) => "failed",
                Err(Stop::Exhausted(_)) => "budget_exhausted",
            },
            "findings": answer.iter().flat_map(|a| &a.findings).map(|f| f.key()).collect_vec(),
            "requests": requests,
            "tool_calls": spent.tool_calls,
            "output_tokens": spent.output_tokens,
            "cost_usd": spent.cost_usd(),
            "sufficient": coverage.sufficient,
            "inspectedChangedPaths": coverage.inspected_changed_paths,
        });
        assert_json(got, &expected, &name);
    }
}

#[test]
fn coverage() {
    for Vector { name, input, expected } in vectors("coverage") {
        let phases = items(&input["phases"]).map(|steps| {
            let mut tracker = Tracker::new(&read(&input["options"]));
            items(steps).for_each(|step| tracker.record(tool(&step["tool"]), &result(step)));
            tracker.into_coverage()
        });
        let mut coverage = phases.reduce(Coverage::merge).unwrap();
        coverage.unresolved_evidence.sort_by(|a, b| a.scope.cmp(&b.scope));
        let says = |start| coverage.limitations.iter().any(|text| text.starts_with(start));
        let mut got = json!(coverage);
        got["missingPatches"] = coverage.missing_patches().into();
        got["listingTruncated"] = says("The list of changed files").into();
        let unavailable = &expected["unavailablePatches"];
        assert_eq!(says(&format!("Patches that cannot be read: {unavailable},")), unavailable != 0);
        for entry in
            got.get_mut("unresolvedEvidence").into_iter().flat_map(Value::as_array_mut).flatten()
        {
            entry.as_object_mut().unwrap().remove("limitation");
        }
        for (key, want) in expected.as_object().unwrap() {
            if key != "unavailablePatches" {
                assert_json(got.get(key).unwrap_or(&json!([])), want, &format!("{name} {key}"));
            }
        }
    }
}

#[test]
fn evidence_handles() {
    for Vector { name, input, expected } in vectors("evidence-handles") {
        let mut toolbox = Toolbox::for_verifier(&read(&input["options"]));
        let by_number = |handle: &String| (handle.len(), handle.clone());
        let steps = items(&input["steps"]).map(|step| {
            if step["read_ledger"] == true {
                let ledger = toolbox.coverage();
                let unresolved = ledger.unresolved_evidence.into_iter().map(|entry| entry.scope);
                let patches = ledger.completed_changed_patch_scopes.into_iter();
                let completed = ledger.completed_evidence_scopes.into_iter();
                return json!({
                    "completed": completed.sorted_by_key(by_number).collect_vec(),
                    "unresolved": unresolved.sorted().collect_vec(),
                    "patches": patches.sorted_by_key(|patch| patch.scope.clone()).collect_vec(),
                });
            }
            let call = ToolCall::new(tool(&step["tool"]), step["arguments"].clone());
            let shown = toolbox.record(Rc::new(call), Arc::new(result(step)));
            let evidence = shown.evidence.clone().unwrap_or_default();
            match evidence.resolution_scope {
                Some(other) => json!({"handle": evidence.scope, "resolutionHandle": other}),
                None => json!({"handle": evidence.scope}),
            }
        });
        let steps = steps.collect_vec();
        let handles = (1..100).map(|number| format!("GASTON-EVIDENCE-{number}"));
        let got = json!({
            "steps": steps,
            "dossier_handles": handles.filter(|h| toolbox.proof(h).is_some()).collect_vec(),
            "dependency_source": match toolbox.has_worked(Tool::DependencySource) {
                None => "untried",
                Some(true) => "succeeded",
                Some(false) => "failed",
            },
        });
        assert_json(got, &expected, &name);
    }
}
