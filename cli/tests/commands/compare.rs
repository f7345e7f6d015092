//! `sweep` and `diff`.

use serde_json::json;

use crate::support::{Folder, bugs, loops, review};

#[test]
fn a_sweep_has_a_row_for_each_policy_and_marks_the_front() {
    let folder = Folder::new();
    folder.write("in.json", loops(&[&[2, 2, 2, 0], &[1, 0]]));
    assert_eq!(
        folder.ok("sweep in.json --grid convergence.stall_window=2..4 --format csv"),
        "convergence.stall_window,converged,escalated,open,undetermined,rounds,serious_missed,pareto\n\
         2,1,1,0,0,4,2,true\n3,1,1,0,0,5,0,true\n4,2,0,0,0,6,0,true\n"
    );
    let too_many = "sweep missing.json --grid convergence.stall_window=1..1000 --grid convergence.max_rounds=1..1000";
    assert!(folder.refusal(too_many).contains("the limit is 250000"));
}

#[test]
fn sweep_and_diff_read_well() {
    let folder = Folder::with_corpus(12);
    let sweep = folder.ok("sweep corpus --grid verification.min_confidence=0.7..0.9:0.1 --grid verification.max_findings=1,8");
    let diff = folder
        .ok("diff corpus --to verification.min_confidence=0.88 --to convergence.max_rounds=3");
    insta::assert_snapshot!([sweep, diff].join("\n"));
}

#[test]
fn two_runs_are_paired_and_their_mismatches_named() {
    let folder = Folder::new();
    let names = || (0..12).map(|number| format!("pr-{number}"));
    let run = |fingerprint, confidence, cases| {
        let results: Vec<_> =
            names().take(cases).map(|name| review(&name, &[("real", confidence)])).collect();
        json!({"configuration": {"harnessFingerprint": fingerprint}, "results": results})
    };
    folder
        .write("old.json", run("aaa", 0.9, 12))
        .write("new.json", run("bbb", 0.7, 10))
        .write("bugs.json", bugs(names()));
    let diff = folder.json("diff old.json new.json --labels bugs.json");
    assert_eq!(
        diff["mismatches"],
        json!([
            {"in": "cases", "only_before": ["pr-10", "pr-11"], "only_after": []},
            {"in": "harness_fingerprint", "values": ["aaa", "bbb"]},
        ])
    );
    let recall = &diff["comparisons"][0];
    assert_eq!(
        json!([recall["measure"], recall["before"], recall["after"], diff["different"]]),
        json!(["recall", 1.0, 0.0, true])
    );
    assert!((recall["test"]["two_sided"].as_f64().unwrap() - 2.0 / 1024.0).abs() < 1e-12);
    assert_eq!(diff["changed"][0]["lost"][0]["text"], "a.ts:1:real");
}

#[test]
fn a_diverged_transcript_is_never_a_saving() {
    let folder = Folder::with_corpus(10);
    let sweep = folder.json("sweep corpus/transcripts.json --grid agent.max_exploration_turns=1,2");
    let [recorded, other] = [0, 1].map(|row| &sweep["policies"][row]);
    assert!(other["transcripts"]["diverged"].as_u64() > Some(0));
    assert_eq!(other["transcripts"]["cost_usd"], recorded["transcripts"]["cost_usd"]);
    assert_eq!([&recorded["pareto"], &other["pareto"]], [true, false]);
}

#[test]
fn the_tightest_budget_changes_nothing_and_a_step_less_does() {
    let folder = Folder::with_corpus(20);
    let tightest =
        folder.json("calibrate corpus/transcripts.json")["budgets"]["tightest"]["settings"].clone();
    let changed = |flags: String| {
        folder.json(&format!("diff corpus/transcripts.json {flags}"))["changed"]
            .as_array()
            .unwrap()
            .len()
    };
    let limits = tightest.as_object().unwrap();
    assert_eq!(
        (
            limits.len(),
            changed(limits.iter().map(|(key, value)| format!(" --to {key}={value}")).collect())
        ),
        (4, 0)
    );
    let requests = limits["budget.max_model_requests"].as_u64().unwrap();
    assert!(changed(format!("--to budget.max_model_requests={}", requests - 1)) > 0);
}

#[test]
fn a_sweep_has_the_policy_in_force_even_if_its_grid_does_not() {
    let folder = Folder::new();
    let rows: String = (0..10).map(|number| format!("pr-1,{number},0.9,true\n")).collect();
    folder.write("in.csv", format!("case,finding,confidence,label\n{rows}"));
    let sweep = |grid: &str| folder.json(&format!("sweep in.csv --grid verification.{grid}"));

    assert_eq!(sweep("min_confidence=0.7,0.8")["current_index"], 1);
    // A table has no cap unless one is set, so even the default of 8 is another policy.
    for outside in [sweep("min_confidence=0.95"), sweep("max_findings=1,8")] {
        assert!(outside["current_index"].is_null());
        assert_eq!(outside["current"]["reviews"]["published"], 10);
        assert_eq!(outside["best"]["is"], "current");
    }
}
