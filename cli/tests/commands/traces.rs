//! Other tools' transcripts and outputs, as synthetic files.

use serde_json::{Value, json};

use crate::support::Folder;

/// A session of Claude Code in which one response has three lines, and the next gives `answer`.
fn session(answer: &str, cost_usd: f64) -> String {
    let usage = json!({"input_tokens": 2, "cache_read_input_tokens": 98, "output_tokens": 10});
    let block = |id: &str, block: Value| {
        let message = json!({"id": id, "role": "assistant", "content": [block], "usage": usage});
        json!({"type": "assistant", "sessionId": "s", "message": message})
    };
    let lines = [
        json!({"type": "user", "sessionId": "s", "message": {"role": "user", "content": "Review."}}),
        block("m1", json!({"type": "text", "text": "Reading."})),
        block("m1", json!({"type": "tool_use", "id": "t1"})),
        block("m1", json!({"type": "tool_use", "id": "t2"})),
        block("m2", json!({"type": "text", "text": answer})),
        json!({"type": "result", "total_cost_usd": cost_usd}),
    ];
    lines.map(|line| format!("{line}\n")).concat()
}

#[test]
fn a_response_that_is_spread_over_lines_counts_once() {
    let folder = Folder::new();
    folder.write("pr-1.jsonl", session("Looks good to me.", 0.25));
    let replay = folder.json("replay pr-1.jsonl");
    let trace = json!({
        "id": "pr-1", "model_requests": 2, "tool_calls": 2,
        "input_tokens": 200, "output_tokens": 20, "cost_usd": 0.25,
    });
    assert_eq!(replay["traces"], json!([trace]));
    assert_eq!(replay["tables"], Value::Null, "prose is no clean review");
    folder.ok("corpus pack pr-1.jsonl --output run.pack");
    assert_eq!(folder.json("replay run.pack")["traces"], json!([trace]));
}

#[test]
fn a_last_answer_that_lists_findings_is_a_review() {
    let folder = Folder::new();
    let answer = "Review comment:\n\n- [P1] Subtract the discount — cart.py:2-2\n  It is added.\n";
    folder.write("pr-1.jsonl", session(answer, 0.25));
    let finding = &folder.json("findings pr-1.jsonl")["findings"][0];
    assert_eq!(
        json!([finding["case"], finding["priority"], finding["line"]]),
        json!(["pr-1", "P1", 2])
    );
}

#[test]
fn traces_reach_calibrate_diff_and_the_gates_ceilings() {
    let folder = Folder::new();
    for case in 0..10 {
        folder.write(&format!("old/pr-{case}.jsonl"), session("Done.", 0.25));
        folder.write(&format!("new/pr-{case}.jsonl"), session("Done.", 0.5));
    }
    assert!(folder.ok("calibrate new").contains("$0.5000"));
    let diff = folder.json("diff old new");
    let mut comparisons = diff["comparisons"].as_array().unwrap().iter();
    let cost = comparisons.find(|it| it["measure"] == "phase_cost").unwrap();
    assert_eq!(
        json!([cost["before"], cost["after"], cost["significant"]]),
        json!([0.25, 0.5, true])
    );
    folder.write("retrial.toml", "[gate]\nmax_p95_cost_usd = 0.3\n");
    folder.ok("gate old");
    folder.exits(1, "gate new");
}

#[test]
fn pr_agents_issues_and_security_concerns_are_findings() {
    let folder = Folder::new();
    let issue =
        json!({"relevant_file": "cart.py\n", "start_line": 2, "issue_header": "Wrong sign\n"});
    for (concerns, count) in [("No\n", 1), ("N/A", 1), ("No input validation: SQL injection.", 2)] {
        let review = json!({"key_issues_to_review": [issue], "security_concerns": concerns});
        folder.write("pr-1.json", json!({"review": review}));
        let findings = folder.json("findings pr-1.json")["findings"].clone();
        assert_eq!(findings.as_array().unwrap().len(), count);
        assert!(
            findings
                .as_array()
                .unwrap()
                .iter()
                .any(|it| it["title"] == "Wrong sign" && it["path"] == "cart.py")
        );
    }
}
