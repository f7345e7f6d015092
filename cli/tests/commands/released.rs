//! What users stored with a released version opens, and gives the results that it gave then.

use std::fs::File;

use serde_json::{Deserializer, Value, json};

use crate::support::Folder;

/// Every value of `then` must be in `now`, which may have more fields.
#[track_caller]
fn assert_kept(now: &Value, then: &Value, place: &str) {
    match then {
        Value::Object(fields) => {
            assert!(now.is_object(), "{place} is gone");
            for (key, value) in fields {
                assert_kept(&now[key], value, &format!("{place}.{key}"));
            }
        }
        Value::Array(items) => {
            assert_eq!(now.as_array().map(Vec::len), Some(items.len()), "{place}");
            for (index, item) in items.iter().enumerate() {
                assert_kept(&now[index], item, &format!("{place}[{index}]"));
            }
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

#[test]
fn every_format_of_0_1_0_replays_as_it_did() {
    let folder = Folder::with_files_of_0_1_0();
    let results = zstd::decode_all(File::open(folder.path("results.jsonl.zst")).unwrap()).unwrap();
    let runs: Vec<Value> = Deserializer::from_slice(&results).into_iter().flatten().collect();
    assert_eq!(runs.len(), 7);
    for run in runs {
        let arguments = run["arguments"].as_str().unwrap();
        let mut report = folder.json(arguments);
        for kind in ["reviews", "transcripts", "loops", "skipped"] {
            let rows = report[kind].as_array().unwrap().iter();
            report[kind] = rows.map(|row| (row["id"].as_str().unwrap(), row.clone())).collect();
            let count = |report: &Value| report[kind].as_object().unwrap().len();
            assert_eq!(count(&report), count(&run["result"]), "{arguments}: {kind}");
        }
        assert_kept(&report, &run["result"], arguments);
        assert!(!report.to_string().contains("stale prompts"), "{arguments}");
        assert!(!report.to_string().contains("does not end as the live run"), "{arguments}");
    }
}

#[test]
fn a_baseline_of_0_1_0_passes_on_unchanged_inputs() {
    let folder = Folder::with_files_of_0_1_0();
    for input in ["corpus.pack", "cases.jsonl.zst"] {
        let gate = folder.json(&format!("gate {input} --baseline baseline.jsonl"));
        assert_eq!(gate["passed"], true, "{input}");
        assert_eq!(gate["policy_changed"], false, "{input}");
    }
}

#[test]
fn the_strict_rules_pass_none_of_the_bugs_that_0_1_0_passed() {
    let folder = Folder::with_files_of_0_1_0();
    let strictly = |name: &str| {
        folder.json(&format!("replay recordings/{name}.jsonl.zst --set verification.strict=true"))
    };
    for (name, verdict, outcome) in [
        ("clean", "success", "converged"),
        ("withheld-blocker", "neutral", "undetermined"),
        ("duplicate", "failure", "undetermined"),
        ("fifteen", "neutral", "undetermined"),
        ("blocker-and-nit", "failure", "open"),
        ("large", "neutral", "undetermined"),
        ("declined", "neutral", "undetermined"),
    ] {
        let replay = strictly(name);
        assert_eq!(replay["reviews"][0]["merge_verdict"]["conclusion"], verdict, "{name}");
        assert_eq!(replay["loops"][0]["outcome"], outcome, "{name}");
    }
    let unread = &strictly("large")["reviews"][0]["unchecked"]["unread_files"];
    assert_eq!(unread.as_array().unwrap().len(), 28);
    // The one would have been asked again, and the other would have run out of budget.
    for name in ["stream-error", "own-key"] {
        assert_eq!(strictly(name)["reviews"], json!([]), "{name}");
    }
}

#[test]
fn diff_and_sweep_show_what_the_strict_rules_change() {
    let folder = Folder::with_files_of_0_1_0();
    let diff = folder.ok("diff corpus.pack --to verification.strict=true --details");
    assert!(diff.contains("fifteen@") && diff.contains("synthetic-pr-"), "{diff}");
    let sweep = folder.json("sweep corpus.pack --grid verification.strict=false,true");
    for (row, strict) in [false, true].into_iter().enumerate() {
        let replay = folder.json(&format!("replay corpus.pack --set verification.strict={strict}"));
        assert_eq!(sweep["policies"][row]["loops"], replay["totals"]["loops"]);
        assert_eq!(
            sweep["policies"][row]["reviews"]["verdicts"].as_object().unwrap(),
            replay["totals"]["reviews"]["verdicts"].as_object().unwrap()
        );
    }
}

#[test]
fn packing_the_files_of_0_1_0_again_keeps_their_rules() {
    let folder = Folder::with_files_of_0_1_0();
    folder.ok("corpus pack corpus.pack --output again.pack");
    folder.write("again.jsonl", folder.ok("corpus unpack cases.jsonl.zst"));
    for input in ["again.pack", "again.jsonl", "corpus.pack recordings"] {
        let gate = folder.json(&format!("gate {input} --baseline baseline.jsonl"));
        let is_new = |case: &Value| case["verdict"] == "new";
        assert!(!gate["cases"].as_array().unwrap().iter().any(is_new), "{input}");
    }
}

#[test]
fn every_format_at_version_2_opens() {
    let folder = Folder::with_fixtures("version-2");
    let expected = json!({
        "reviews": [{
            "fates": [{"severity": "blocker", "publication": "published"}],
            "merge_verdict": {"conclusion": "failure"},
            "ignored_files": ["logo.png"],
            "unchecked": {"unread_files": [{"path": "lib.so"}], "unverified_findings": [{"line": 77}]},
            "notes": ["discovery:2 put minor findings on lines that the change does not touch: 1"],
        }],
        "transcripts": [{"cost_usd": 0.0011}, {"cost_usd": 0.0011}, {"cost_usd": 0.0011}],
    });
    for input in ["recording.jsonl.zst", "corpus.pack", "cases.jsonl.zst"] {
        assert_kept(&folder.json(&format!("replay {input}")), &expected, input);
    }
}

#[test]
fn a_baseline_and_a_sheet_at_version_2_open() {
    let folder = Folder::with_fixtures("version-2");
    let gate = "gate findings.csv --labels sheet.csv --baseline baseline.jsonl";
    folder.ok(gate);
    assert_eq!(
        folder.json("findings findings.csv --labels sheet.csv")["findings"][0]["label"],
        true
    );
    folder.write(
        "findings.csv",
        folder.read("findings.csv").replace("a.rs,1,Off by one", "b.md,2,A typo"),
    );
    folder.exits(1, "gate findings.csv --baseline baseline.jsonl");
}

#[test]
fn a_recording_of_another_reviewer_at_version_1_opens() {
    let folder = Folder::with_fixtures("capture-1");
    let finding = &folder.json("findings capture.jsonl")["findings"][0];
    assert_eq!(json!([finding["case"], finding["confidence"]]), json!(["pr-1", 0.7]));
    let trace = &folder.json("replay capture.jsonl")["traces"][0];
    assert_eq!(json!([trace["model_requests"], trace["input_tokens"]]), json!([2, null]));
}

#[test]
fn the_posts_of_a_delivery_at_version_1_open() {
    let folder = Folder::with_fixtures("posts-1");
    let priorities = &folder.json("replay pr-1.json")["loops"][0]["priorities"];
    assert_eq!(*priorities, json!([[1, 0, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0]]));
    let finding = &folder.json("findings pr-1.json")["findings"][1];
    assert_eq!(
        json!([finding["reviewer"], finding["confidence"], finding["acted_on"]]),
        json!(["retrial", 0.9, true])
    );
}
