//! `replay` and `explain`.

use serde_json::{Value, json};

use crate::support::{Folder, loops, review};

/// Equal, except that `got` may have more keys.
fn holds(got: &Value, want: &Value) -> bool {
    match (got, want) {
        (_, Value::Object(want)) => {
            want.iter().all(|(key, want)| got.get(key).is_some_and(|got| holds(got, want)))
        }
        (Value::Array(got), Value::Array(want)) => {
            got.len() == want.len() && got.iter().zip(want).all(|(g, w)| holds(g, w))
        }
        _ => got == want,
    }
}

#[test]
fn results_are_those_of_gaston_and_boatstack() {
    for kind in ["reviews", "loops"] {
        let vector = |part| {
            format!("{}/tests/vectors/{kind}-edge.{part}.json.zst", env!("CARGO_MANIFEST_DIR"))
        };
        let expected = zstd::decode_all(std::fs::File::open(vector("expected")).unwrap()).unwrap();
        for run in serde_json::from_slice::<Value>(&expected).unwrap()["runs"].as_array().unwrap() {
            let flags: String = run["set"]
                .as_object()
                .unwrap()
                .iter()
                .map(|(k, v)| format!(" --set '{k}={v}'"))
                .collect();
            let got = Folder::new().json(&format!("replay '{}'{flags}", vector("input")));
            for want in run[kind].as_array().unwrap() {
                let row = got[kind]
                    .as_array()
                    .unwrap()
                    .iter()
                    .find(|row| row["id"] == want["id"])
                    .unwrap();
                assert!(holds(row, want), "{flags}\n{row}\n{want}");
            }
        }
    }
}

#[test]
fn text_says_what_changed_and_what_cannot_be_answered() {
    let flags = "--set verification.min_confidence=0.9 --set budget.max_model_requests=2 --set agent.max_exploration_turns=2 --set convergence.max_rounds=2";
    insta::assert_snapshot!(Folder::with_corpus(6).ok(&format!("replay corpus {flags}")));
}

#[test]
fn each_kind_of_case_is_explained() {
    let folder = Folder::with_corpus(6);
    let cases = ["pr-2", "phase-2", "loop-2"]
        .map(|case| folder.ok(&format!("explain synthetic-{case} corpus")));
    insta::assert_snapshot!(
        cases.map(|text| text.split("\nInputs\n").next().unwrap().to_owned()).join("\n")
    );
    assert!(folder.refusal("explain pr-2 corpus").contains("the nearest is `synthetic-pr-2`"));
}

#[test]
fn a_flip_is_the_nearest_value_that_changes_the_outcome() {
    let folder = Folder::new();
    folder
        .write("in.json", loops(&[&[1, 1, 1, 1, 0]]))
        .write("run.json", json!([review("1", &[("a", 0.72), ("b", 0.6), ("c", 0.93)])]));
    let explained = folder.json("explain 1 in.json run.json");
    let flips = |case: usize| -> Vec<String> {
        let flips = explained["cases"][case]["flips"].as_array().unwrap().iter();
        flips
            .map(|flip| {
                format!("{}={}", flip["setting"]["key"].as_str().unwrap(), flip["setting"]["value"])
            })
            .collect()
    };
    assert_eq!(
        flips(0),
        [
            "verification.min_confidence=0.72",
            "verification.min_confidence=0.94",
            "verification.request_changes_on=\"high\"",
            "verification.strict=true"
        ]
    );
    assert_eq!(
        flips(1),
        [
            "convergence.stall_window=2",
            "convergence.stall_window=4",
            "convergence.max_rounds=1",
            "convergence.blocking=[\"P0\"]"
        ]
    );
}

#[test]
fn later_sources_of_policy_win() {
    let folder = Folder::new();
    folder.write("run.json", json!({"configuration": {"minimumConfidence": 0.9}, "results": [review("a", &[("x", 0.95), ("y", 0.85), ("z", 0.75), ("w", 0.65)])]}));
    let published = |flags: &str| {
        folder.json(&format!("replay run.json {flags}"))["reviews"][0]["published"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(published(""), 1);
    folder
        .write("retrial.toml", "\u{feff}[verification]\r\nmin_confidence = 0.8\r\n")
        .write("other.toml", "verification.min_confidence = 0.7");
    assert_eq!(
        [
            published(""),
            published("--policy other.toml"),
            published("--set verification.min_confidence=0.6")
        ],
        [2, 3, 4]
    );
}

#[test]
fn a_malformed_case_is_named_and_hides_no_other() {
    let folder = Folder::new();
    let mut bad = review("bad", &[("x", 0.9)]);
    bad["discovery"]["findings"][0]["line"] = "ten".into();
    folder.write("run.json", json!({"results": [review("a", &[]), bad, review("b", &[])]}));
    let ran = folder.exits(2, "replay run.json --format json");
    assert_eq!(ran.stdout.parse::<Value>().unwrap()["reviews"].as_array().unwrap().len(), 2);
    assert_eq!(
        ran.stderr,
        "error: run.json: results[1].discovery.findings[0].line: case bad: invalid type: string \"ten\", expected a whole number from 0\n"
    );
}

#[test]
fn inputs_without_a_case_are_refused() {
    let folder = Folder::new();
    folder.write("in.json", loops(&[]));
    for command in [
        "replay",
        "calibrate",
        "label",
        "sweep --grid convergence.max_rounds=1",
        "gate --baseline b --update",
    ] {
        assert!(
            folder.refusal(&format!("{command} in.json")).contains("found no case"),
            "{command}"
        );
    }
}

#[test]
fn an_unknown_measure_leaves_the_outcomes_that_remain_possible() {
    let folder = Folder::new();
    let rejected = json!({"verdict": "patch is incorrect"});
    let rounds = json!([rejected, rejected, rejected, {"verdict": "patch is correct"}]);
    let row = &folder
        .write("in.json", json!({"pull_requests": [{"pr": 1, "rounds": rounds}]}))
        .json("replay in.json")["loops"][0];
    let possible = json!([{"outcome": "escalated", "reason": "stall", "round": 3}, {"outcome": "converged", "reason": null, "round": 4}]);
    assert!(
        holds(row, &json!({"outcome": "undetermined", "round": null, "possible": possible})),
        "{row}"
    );
}

#[test]
fn a_diff_checks_the_anchors_that_an_artifact_assumes() {
    let folder = Folder::new();
    folder
        .write("run.json", json!([review("a", &[("x", 0.9), ("y", 0.9)])]))
        .write("a.diff", "--- a/a.ts\n+++ b/a.ts\n@@ -0,0 +1 @@\n+x\n");
    assert_eq!(
        folder.json("replay run.json --diff a=a.diff")["reviews"][0]["fates"][1]["publication"],
        "invalid_changed_line"
    );
}
