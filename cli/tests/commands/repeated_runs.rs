//! `diff` and `gate` average each pull request's runs.

use serde_json::{Value, json};

use crate::{
    decision::{table, unwrapped},
    support::{Folder, bugs, review},
};

const HEADER: &str = "case,run,finding,confidence,label";

/// Every run finds `a`, two of three find `b`, and the third has no row at all for half the cases.
fn three_runs(case: usize) -> &'static str {
    match case % 2 {
        0 => "1,a,0.9,true;1,b,0.9,true;2,a,0.9,true;2,b,0.9,true;3,a,0.9,true",
        _ => "1,a,0.9,true;1,b,0.9,true;2,a,0.9,true;2,b,0.9,true",
    }
}

/// The same runs as a file each. The first two are equal.
fn write_as_files(folder: &Folder, name: &str) {
    for run in ["1", "2", "3"] {
        let all = table(HEADER, 60, three_runs);
        let rows = all.lines().filter(|row| row.contains(&format!(",{run},")));
        let rows: String = rows.map(|row| row.replace(&format!(",{run},"), ",") + "\n").collect();
        folder
            .write(&format!("{name}/{run}.csv"), format!("case,finding,confidence,label\n{rows}"));
    }
}

fn with_runs() -> Folder {
    let folder = Folder::new();
    folder.write("column.csv", table(HEADER, 60, three_runs));
    folder.write("once.csv", table(HEADER, 60, |_| "1,a,0.9,true;1,b,0.9,true"));
    write_as_files(&folder, "files");
    folder
}

#[test]
fn runs_give_one_answer_however_they_are_brought() {
    let folder = with_runs();
    let answers = [
        "once.csv column.csv",
        "once.csv files",
        "--before once.csv --after files/3.csv files/1.csv files/2.csv",
    ];
    for sides in answers {
        let diff = folder.json(&format!("diff {sides}"));
        assert_eq!(
            json!([diff["decision"], diff["runs"], diff["paired"]]),
            json!(["worse", [1, 3], 60])
        );
        assert!((diff["grounds"][0]["after"].as_f64().unwrap() - 0.75).abs() < 1e-9, "{sides}");
        assert_eq!(diff["flaky"].as_array().unwrap().len(), 90, "{sides}");
        let first = json!({"case": "pr-0", "text": "b", "found_in": [1, 2], "runs": [1, 3]});
        assert_eq!(diff["flaky"][0], first, "{sides}");
    }
    let text = folder.ok("diff once.csv files");
    assert!(text.contains("- pr-0: b (in 1 of 1 run before and 2 of 3 runs after)"), "{text}");
    assert_eq!(folder.json("diff column.csv files")["conclusion"], "same");
}

#[test]
fn a_baseline_of_several_runs_holds_any_number_of_fresh_ones() {
    let folder = with_runs();
    folder.write("half.csv", table(HEADER, 60, |_| "1,a,0.9,true"));
    folder.write("rules.toml", "[gate]\nmargin = 0.1");
    for accepted in ["column.csv", "files"] {
        folder.ok(&format!("gate {accepted} --baseline base --update"));
        folder.ok(&format!("gate {accepted} --baseline base"));
        for (fresh, code, figures) in [
            ("column.csv", 0, "0.750 to 0.750 on 60"),
            ("files", 0, "0.750 to 0.750 on 60"),
            ("once.csv", 0, "0.750 to 1.000 on 60"),
            ("half.csv", 1, "0.750 to 0.500 on 60"),
        ] {
            let said =
                folder.exits(code, &format!("gate {fresh} --baseline base --policy rules.toml"));
            assert!(
                said.stdout.contains(figures) && said.stdout.contains("Flaky bugs"),
                "{}",
                said.stdout
            );
            assert!(!said.stdout.contains("missing") && !said.stdout.contains("New cases"));
        }
    }
}

#[test]
fn floors_and_named_findings_count_a_run_without_a_row() {
    let folder = with_runs();
    let rules = "min_recall = 0.8\nmust_find = [{case = 'pr-1', finding = 'a'}]";
    folder.write("retrial.toml", format!("[gate]\n{rules}"));
    folder.write("unlabelled.csv", folder.read("column.csv").replace("true", ""));
    folder.write("labels.csv", table("case,finding,label", 60, |_| "a,true;b,true"));
    for runs in ["column.csv", "unlabelled.csv", "files"] {
        let said = unwrapped(&folder.exits(1, &format!("gate {runs} --labels labels.csv")).stdout);
        assert!(said.contains("failed min_recall: 0.75 (90 of 120 "), "{said}");
        assert!(said.contains("it is published in 2 of 3 runs"), "{said}");
    }
}

#[test]
fn one_repeated_pull_request_does_not_halve_recall() {
    let folder = with_runs();
    folder.write("again.csv", "case,finding,confidence,label\npr-0,a,0.8,true\npr-0,b,0.8,true\n");
    let diff = folder.json("diff --before once.csv --after once.csv again.csv");
    assert_eq!(
        json!([diff["decision"], diff["grounds"][0]["after"]]),
        json!(["inconclusive", 1.0])
    );
}

#[test]
fn takes_of_reviews_are_averaged_and_not_paired_one_by_one() {
    let folder = Folder::new();
    let names = || (0..40).map(|case| format!("pr-{case}"));
    let run =
        |confidence| Value::from_iter(names().map(|name| review(&name, &[("real", confidence)])));
    folder.write("a.json", run(0.9)).write("bugs.json", bugs(names()));
    folder.write("b/1.json", run(0.91)).write("b/2.json", run(0.92));
    folder.write("b/3.json", run(0.93)).write("b/4.json", run(0.1));
    let diff = folder.json("diff a.json b --labels bugs.json");
    assert_eq!(json!([diff["decision"], diff["grounds"][0]["after"]]), json!(["worse", 0.75]));
    assert_eq!(diff["mismatches"], json!([]));
    assert_eq!(diff["flaky"][0]["text"], "a.ts:1:real");
}

#[test]
fn a_baseline_of_0_1_0_that_ignored_the_run_column_still_passes() {
    let folder = with_runs();
    folder.ok("gate once.csv --baseline base --update");
    folder.ok("gate column.csv --baseline base");
    folder.write("less.csv", folder.read("column.csv").replace(",b,0.9", ",b,0.1"));
    folder.exits(1, "gate less.csv --baseline base");
}

#[test]
fn a_baseline_that_left_out_equal_runs_still_passes() {
    let folder = with_runs();
    folder.ok("gate files/1.csv files/3.csv --baseline base --update");
    folder.ok("gate files --baseline base");
    folder.write("retrial.toml", "[gate]\nmargin = 0.1").ok("gate files --baseline base");
}

#[test]
fn calibrate_and_sweep_give_repeated_runs_the_recall_that_diff_does() {
    let folder = Folder::new();
    let runs = |_| "1,a,0.9,true;1,b,0.9,true;2,a,0.9,true;3,,,";
    folder.write("column.csv", table(HEADER, 60, runs));
    let in_diff = folder.json("diff column.csv column.csv")["comparisons"][0]["before"].take();
    assert!(in_diff.as_f64() < Some(1.0));
    assert_eq!(folder.json("calibrate column.csv")["confidence"]["curve"][0]["recall"], in_diff);
    let sweep = folder.json("sweep column.csv --grid verification.min_confidence=0.8");
    assert_eq!(sweep["policies"][0]["reviews"]["recall"], in_diff);
}
