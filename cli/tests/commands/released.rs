//! What users stored with a released version opens, and gives the results that it gave then.

use std::fs::File;

use serde_json::{Deserializer, Value};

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
