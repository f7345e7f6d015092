//! Whole-review recordings in every command, and the loops that their heads form.

use serde_json::{Value, json};

use crate::support::Folder;

/// Two heads of one pull request. Each publishes the same high finding at 0.90, after a rescue.
fn heads() -> Folder {
    let fixture =
        concat!(env!("CARGO_MANIFEST_DIR"), "/../replay/tests/fixtures/recordings/version-1.jsonl");
    let folder = Folder::new();
    let recording = std::fs::read_to_string(fixture).unwrap();
    let (header, rest) = recording.split_once('\n').unwrap();
    // The files sort the other way round than their times.
    for (file, case, started_at) in [("b.jsonl", "first", 1), ("a.jsonl", "second", 2)] {
        let mut header: Value = header.parse().unwrap();
        header["case"] = case.into();
        header["head"] = case.into();
        header["started_at"] = started_at.into();
        folder.write(file, format!("{header}\n{rest}"));
    }
    folder
}

#[test]
fn heads_form_a_loop_in_which_the_ledger_marks_repeats() {
    let replay = heads().json("replay .");
    assert_eq!(replay["loops"][0]["priorities"], json!([[0, 1, 0, 0], [0, 1, 0, 0]]));
    let repeats = [0, 1]
        .map(|index| json!([replay["reviews"][index]["id"], replay["reviews"][index]["repeats"]]));
    assert_eq!(repeats, [json!(["first", null]), json!(["second", ["GASTON-CANDIDATE-1"]])]);
}

#[test]
fn a_head_that_is_undecided_or_out_of_budget_is_never_a_clean_round() {
    for setting in ["review.rescue=false", "budget.max_model_requests=1"] {
        let row = &heads().json(&format!("replay . --set {setting}"))["loops"][0];
        assert_eq!(
            json!([row["outcome"], row["priorities"], row["unreadable"]]),
            json!(["undetermined", [null, null], [1, 2]]),
            "{setting}"
        );
    }
}

#[test]
fn one_sweep_shows_what_the_threshold_does_to_rounds() {
    let folder = heads();
    let sweep = folder.json(
        "sweep . --grid verification.min_confidence=0.8,0.95 --grid review.rescue=true,false",
    );
    assert_eq!(sweep["joins_heads"], true);
    for row in sweep["policies"].as_array().unwrap() {
        let flags: String = row["settings"]
            .as_object()
            .unwrap()
            .iter()
            .map(|(key, value)| format!(" --set {key}={value}"))
            .collect();
        assert_eq!(
            row["loops"],
            folder.json(&format!("replay .{flags}"))["totals"]["loops"],
            "{flags}"
        );
    }
    assert_eq!([0, 2].map(|row| sweep["policies"][row]["loops"]["rounds"].clone()), [2, 1]);
}

#[test]
fn a_diverged_review_shows_its_request_and_passes_no_gate() {
    let folder = heads();
    let other = "--set agent.max_exploration_turns=1";
    assert!(folder.ok(&format!("explain first . {other}")).contains("\n  +[finalize"));
    folder.ok("gate . --baseline base --update");
    folder.exits(1, &format!("gate . --baseline base {other}"));
    let diff = folder.json("diff . --to agent.max_exploration_turns=1");
    assert_eq!(
        json!([diff["unknown"].as_array().unwrap().len(), diff["comparisons"]]),
        json!([3, []])
    );
}

#[test]
fn recorded_findings_are_labelled_and_calibrated() {
    let folder = heads();
    folder.ok("label a.jsonl");
    folder.write(
        "labels.csv",
        folder.read("labels.csv").replace(",,,weighted", ",true,model,weighted"),
    );
    let report = folder.json("calibrate a.jsonl --labels labels.csv");
    assert_eq!(
        json!([
            report["confidence"]["positives"],
            report["budgets"]["tightest"]["cases"],
            report["convergence"]["loops"]
        ]),
        json!([1, 1, 0])
    );
}

#[test]
fn a_head_that_is_reviewed_again_stays_one_round() {
    let folder = heads();
    folder.write(
        "a.jsonl",
        folder.read("a.jsonl").replacen(r#""head":"second""#, r#""head":"first""#, 1),
    );
    assert_eq!(folder.json("replay .")["loops"][0]["priorities"], json!([[0, 1, 0, 0]]));
}

#[test]
fn heads_and_another_record_of_their_loop_are_two_takes() {
    let folder = heads();
    let name = folder.json("replay .")["loops"][0]["id"].as_str().unwrap().to_owned();
    folder.write("loops.csv", format!("loop,round,p0,p1,p2,p3\n{name},1,0,0,0,0\n"));
    assert_eq!(folder.json("replay .")["loops"][1]["id"], format!("{name}~take2"));
    folder.ok("gate . --baseline base.jsonl --update");
    folder.ok("gate . --baseline base.jsonl");
}
