//! `gate`: each rule fails on a planted regression and passes without it.

use serde_json::{Value, json};

use crate::support::{Folder, bugs, loops, review};

const CASES: usize = 40;

fn name(number: usize) -> String {
    format!("pr-{number}")
}

/// Every review publishes its one bug and withholds a false alarm.
fn good() -> Vec<Value> {
    (0..CASES).map(|number| review(&name(number), &[("real", 0.9), ("alarm", 0.6)])).collect()
}

/// The good run, with the value at `pointer` replaced in its first `count` reviews.
fn planted(count: usize, pointer: &str, value: Value) -> Vec<Value> {
    let mut reviews = good();
    reviews[..count]
        .iter_mut()
        .for_each(|review| *review.pointer_mut(pointer).unwrap() = value.clone());
    reviews
}

fn lost(count: usize) -> Vec<Value> {
    planted(count, "/verification/raw/verdicts/0/confidence", json!(0.5))
}

fn noisy(count: usize) -> Vec<Value> {
    planted(count, "/verification/raw/verdicts/1/confidence", json!(0.9))
}

const GATE: &str =
    "gate run.json loops.json --labels bugs.json --labels-complete --baseline base.jsonl";

fn accepted() -> Folder {
    let folder = Folder::new();
    folder.write("run.json", json!(good())).write("bugs.json", bugs((0..CASES).map(name)));
    folder.write("loops.json", loops(&[&[1, 0, 0], &[2, 1, 0, 0]]));
    folder.ok(&format!("{GATE} --update"));
    folder
}

/// The verdict of the only rule, with this file replaced.
fn verdict(folder: &Folder, file: &str, content: Value) -> String {
    let original = folder.read(file);
    let ran = folder.write(file, content).run(&format!("{GATE} --format json"));
    folder.write(file, original);
    let verdict =
        ran.stdout.parse::<Value>().unwrap()["rules"][0]["verdict"].as_str().unwrap().to_owned();
    assert_eq!(ran.code, i32::from(verdict != "pass"), "{}", ran.stdout);
    verdict
}

#[test]
fn each_rule_catches_its_regression() {
    let folder = accepted();
    let rules = [
        ("min_precision = 0.9", "run.json", json!(noisy(10))),
        ("min_recall = 0.9", "run.json", json!(lost(5))),
        (
            "max_p95_model_requests = 3",
            "run.json",
            json!(planted(3, "/budget/modelRequests", json!(4))),
        ),
        (
            "max_p95_tool_calls = 2",
            "run.json",
            json!(planted(3, "/toolTrace", json!([{}, {}, {}]))),
        ),
        ("max_p95_cost_usd = 0.05", "run.json", json!(planted(3, "/costUsd", json!(0.06)))),
        ("max_escalation_rate = 0.2", "loops.json", loops(&[&[1, 0, 0], &[2, 2, 2]])),
        ("max_false_convergence = 0.2", "loops.json", loops(&[&[1, 0, 0], &[2, 1, 0, 1]])),
        ("must_find = [{case = 'pr-0', finding = 'the-bug'}]", "run.json", json!(lost(1))),
        ("must_not_find = [{case = 'pr-0', finding = 'a.ts:2'}]", "run.json", json!(noisy(1))),
        ("margin = 0.1", "run.json", json!(lost(15))),
        ("non_inferior = ['precision']", "run.json", json!(noisy(20))),
    ];
    for (rule, file, regression) in rules {
        folder.write("retrial.toml", format!("[gate]\n{rule}"));
        assert_eq!(verdict(&folder, "run.json", json!(good())), "pass", "{rule}");
        assert_eq!(verdict(&folder, file, regression), "fail", "{rule}");
    }
}

#[test]
fn a_rule_that_cannot_be_decided_does_not_pass() {
    let folder = accepted();
    let mut unreadable_then_serious = loops(&[&[1, 0, 0], &[2, 0, 1]]);
    unreadable_then_serious["pull_requests"][1]["rounds"][1] = json!({});
    let mut failed = good();
    failed[0] = json!({"case": "pr-0", "status": "failed", "discovery": {"findings": []}});
    let rules = [
        ("margin = 0.1", "run.json", json!(lost(3)), "inconclusive"),
        (
            "max_p95_cost_usd = 0.05",
            "run.json",
            json!(planted(3, "/costUsd", Value::Null)),
            "not_evaluated",
        ),
        (
            "max_false_convergence = 0.2",
            "loops.json",
            loops(&[&[1, 0], &[2, 1, 0]]),
            "not_evaluated",
        ),
        (
            "must_not_find = [{case = 'pr-0', finding = 'a.ts:2'}]",
            "run.json",
            json!(failed),
            "not_evaluated",
        ),
        ("min_recall = 1", "run.json", json!(failed), "fail"),
        ("min_recall = 0.5", "run.json", json!(good()[..3]), "not_evaluated"),
        ("margin = 0.1", "bugs.json", bugs((1..CASES).map(name)), "not_evaluated"),
        (
            "non_inferior = ['precision']",
            "run.json",
            json!(planted(1, "/verification", Value::Null)),
            "not_evaluated",
        ),
        (
            "must_not_find = [{case = 'pr-0', finding = 'typo'}]",
            "run.json",
            json!(good()),
            "not_evaluated",
        ),
        ("max_escalation_rate = 0.2", "loops.json", loops(&[&[1, 0], &[2, 1]]), "not_evaluated"),
        ("max_false_convergence = 0.2", "loops.json", unreadable_then_serious, "not_evaluated"),
    ];
    for (rule, file, content, expected) in rules {
        folder.write("retrial.toml", format!("[gate]\n{rule}"));
        assert_eq!(verdict(&folder, file, content), expected, "{rule}");
    }
    assert!(
        folder.write("retrial.toml", "[gate]\nmin_recal = 1").refusal(GATE).contains("min_recall")
    );
}

#[test]
fn a_changed_or_missing_case_fails_until_the_printed_command_accepts_it() {
    let folder = accepted();
    let baseline = folder.read("base.jsonl");
    assert!(!["real", "a.ts", "private"].iter().any(|prose| baseline.contains(prose)));
    let mut reviews = lost(1);
    reviews[1] = review("added", &[]);
    let failure =
        folder.write("run.json", json!(reviews)).exits(1, &format!("{GATE} --out report")).stdout;
    insta::assert_snapshot!(failure.split("\nInputs\n").next().unwrap());
    assert_eq!(folder.read("base.jsonl"), baseline);
    let junit = folder.read("report/junit.xml");
    assert_eq!(
        [
            junit.matches("<testcase").count(),
            junit.matches("<failure").count(),
            junit.matches("<skipped").count()
        ],
        [43, 2, 1]
    );

    folder.ok(failure.lines().find_map(|line| line.trim().strip_prefix("retrial ")).unwrap());
    folder.ok(GATE);
}

#[test]
fn a_missing_baseline_is_bad_input_and_another_file_is_never_overwritten() {
    let folder = accepted();
    assert!(folder.refusal("gate run.json --baseline none").contains("--update"));
    assert!(!folder.path("none").exists());
    assert!(folder.refusal("gate run.json --baseline bugs.json --update").contains("left alone"));
    assert!(
        folder
            .write("next", r#"{"retrial_baseline":3,"policy":""}"#)
            .refusal("gate run.json --baseline next")
            .contains("newer")
    );
}

#[test]
fn a_baseline_of_version_1_opens() {
    let folder = accepted();
    folder
        .write("base.jsonl", include_str!("../fixtures/baseline-v1.jsonl"))
        .write("run.json", json!(good()[..2]));
    assert_eq!(
        folder.json(GATE)["cases"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|case| case["verdict"] == "pass")
            .count(),
        4
    );
}

#[test]
fn cases_without_a_result_are_no_passes() {
    let folder = Folder::new();
    folder.write(
        "run.json",
        json!([{"case": "a", "status": "failed", "discovery": {"findings": []}}]),
    );
    folder.ok("gate run.json --baseline base.jsonl --update");
    folder.exits(1, "gate run.json --baseline base.jsonl");
}

#[test]
fn a_transcript_files_expectations_and_gates_are_enforced() {
    let folder = Folder::with_corpus(10);
    let original = folder.read("corpus/transcripts.json");
    let gate = |from: &str, to: &str, flags: &str| {
        folder.write("t.json", original.replace(from, to)).run(&format!("gate t.json {flags}")).code
    };
    assert_eq!(gate("{", "{", ""), 0);
    assert_eq!(gate(r#""maxP95ModelRequests":5"#, r#""maxP95ModelRequests":1"#, ""), 1);
    assert_eq!(gate(r#""mustFind":[]"#, r#""mustFind":["a:1:b"]"#, ""), 1);
    assert_eq!(gate("{", "{", "--set agent.max_exploration_turns=2"), 1);
}

#[test]
fn a_calibration_seed_is_replayed() {
    let folder = accepted();
    let seed = |expected| json!({"results": [{"case": "pr-0", "calibrationExpected": expected}]});
    folder.write("seed.json", seed(json!([{"candidateId": "GASTON-CANDIDATE-1", "verification": "confirmed", "publication": "published"}])));
    folder.ok("gate run.json --expect seed.json");
    folder.exits(1, "gate run.json --expect seed.json --set verification.min_confidence=0.95");
    folder.exits(1, "gate loops.json --expect seed.json");
    folder.write("seed.json", seed(json!([]))).refusal("gate run.json --expect seed.json");
}

#[test]
fn rules_do_not_pass_a_run_in_which_many_reviews_failed() {
    let folder = accepted();
    let mut reviews = good();
    reviews[..4].iter_mut().for_each(|review| review["status"] = "failed".into());
    folder.write("run.json", json!(reviews)).write("retrial.toml", "[gate]\nmin_precision = 0.9");
    assert!(folder.exits(1, GATE).stdout.contains("failed max_unjudged_rate"));
    folder.write("retrial.toml", "[gate]\nmin_precision = 0.9\nmax_unjudged_rate = 0.1").ok(GATE);
}

#[test]
fn a_round_of_unknown_result_is_named_even_in_a_loop_that_passes() {
    let folder = Folder::new();
    folder.write("login-r1.md", "- [P1] Check the session — a.rs:1\n");
    folder.write("login-r2.md", "Your input exceeds the context window of this model.\n");
    folder.write("login-r3.md", "No issues found.\n");
    folder.ok("gate . --baseline base.jsonl --update");
    let ran = folder.run("gate . --baseline base.jsonl --out report");
    assert_eq!(ran.code, 0);
    let files = ["report/report.md", "report/report.json", "report/junit.xml"];
    for output in files.map(|file| folder.read(file)).into_iter().chain([ran.stdout]) {
        assert!(output.contains("is unreadable: it says that the review"), "{output}");
    }
}

#[test]
fn a_case_that_is_in_two_forms_gives_a_baseline_that_passes() {
    let folder = Folder::with_files_of_0_1_0();
    let failed = json!({"case": "found", "status": "failed", "discovery": {"findings": []}});
    folder.write("failed.json", json!([failed]));
    folder.write("done.json", json!([review("found", &[("real", 0.9)])]));
    folder.write("table.csv", "case,finding,confidence\nfound,f,0.9\n");
    let paths = "failed.json done.json table.csv recordings/found.jsonl.zst";
    folder.ok(&format!("gate {paths} --baseline base.jsonl --update"));
    assert_eq!(folder.read("base.jsonl").matches(r#""review","id":"found"#).count(), 4);
    folder.ok(&format!("gate {paths} --baseline base.jsonl"));
    assert!(folder.refusal("gate done.json --baseline - --update").contains("name a file"));
}

#[test]
fn an_update_names_every_case_that_it_drops_even_from_a_damaged_baseline() {
    let folder = accepted();
    folder.write("base.jsonl", folder.read("base.jsonl") + "a line that is not JSON\n");
    let mut reviews = good()[..2].to_vec();
    reviews[1]["status"] = "failed".into();
    let notes =
        folder.write("run.json", json!(reviews)).exits(0, &format!("{GATE} --update")).stderr;
    assert!(notes.contains("dropped 38 cases that the inputs lack"), "{notes}");
    assert!(
        (2..CASES).all(|number| notes.contains(&format!("review {}", name(number)))),
        "{notes}"
    );
    assert!(notes.contains("had a result and now none: review pr-1\n"), "{notes}");
}

#[test]
fn an_added_run_that_differs_fails_and_its_best_take_cannot_be_picked_to_pass_a_rule() {
    let folder = accepted();
    folder.write("worse.json", json!(lost(CASES)));
    let both = format!("{GATE} worse.json");
    assert!(folder.exits(1, &both).stdout.contains("2 passed, 40 failed, 40 new"));
    let ran = folder.write("retrial.toml", "[gate]\nmargin = 0.1").exits(1, &both);
    assert!(ran.stdout.contains("failed non_inferior"), "{}", ran.stdout);
}
