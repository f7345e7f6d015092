//! Recall is a share of every bug that the labels or the baseline know of.

use serde_json::{Value, json};

use crate::support::{Folder, bugs, review};

const CASES: usize = 40;

/// A table in which each case has a false finding and two true ones, less the rows not `kept`.
fn table(kept: fn(usize, &str) -> bool) -> String {
    let all = (0..CASES).flat_map(|case| {
        [("a", true), ("b", true), ("c", false)].map(|(finding, label)| (case, finding, label))
    });
    let rows = all.filter(|&(case, finding, _)| kept(case, finding));
    let rows = rows.map(|(case, finding, label)| format!("pr-{case},{finding},0.9,{label}\n"));
    format!("case,finding,confidence,label\n{}", rows.collect::<String>())
}

/// The whole table, and two that keep 8 of its 80 bugs: one loses rows, and one whole cases.
fn with_tables(rule: &str) -> Folder {
    let folder = Folder::new();
    folder.write("whole.csv", table(|_, _| true)).write("labels.csv", table(|_, _| true));
    folder.write("fewer-rows.csv", table(|case, finding| case < 4 || finding == "c"));
    folder.write("fewer-cases.csv", table(|case, _| case < 4));
    let mut known = bugs((0..CASES).map(|case| format!("pr-{case}")));
    for case in known["cases"].as_array_mut().unwrap() {
        let mut second = case["labels"][0].clone();
        second["id"] = "another".into();
        case["labels"].as_array_mut().unwrap().push(second);
    }
    folder.write("bugs.json", known).write("retrial.toml", format!("[gate]\n{rule}"));
    folder
}

const CUT: [&str; 2] = ["fewer-rows.csv", "fewer-cases.csv"];

/// The verdict and detail of the first rule.
fn rule(folder: &Folder, arguments: &str) -> String {
    let ran = folder.run(&format!("gate {arguments} --format json"));
    let rule = &ran.stdout.parse::<Value>().expect(&ran.stderr)["rules"][0];
    assert_eq!(ran.code, i32::from(rule["verdict"] != "pass"), "{}", ran.stdout);
    format!("{}: {}", rule["verdict"].as_str().unwrap(), rule["detail"].as_str().unwrap())
}

#[track_caller]
fn assert_starts(text: String, start: &str) {
    assert!(text.starts_with(start), "{text}");
}

#[test]
fn a_cut_table_fails_whoever_knows_of_its_bugs() {
    let folder = with_tables("min_recall = 0.75");
    folder.ok("gate whole.csv --baseline base.jsonl --update");
    let knowers = [
        "--labels labels.csv",
        "--labels bugs.json",
        "--baseline base.jsonl",
        "--labels labels.csv --labels bugs.json --baseline base.jsonl",
    ];
    for knower in knowers {
        assert_starts(rule(&folder, &format!("whole.csv {knower}")), "pass: 1 (80 of 80 ");
        for cut in CUT {
            assert_starts(rule(&folder, &format!("{cut} {knower}")), "fail: 0.1 (8 of 80 ");
        }
    }
}

#[test]
fn a_tables_own_labels_cannot_show_a_miss() {
    let folder = with_tables("min_recall = 0.75");
    assert_starts(rule(&folder, "fewer-rows.csv"), "not_evaluated: a table has no row");

    // Nor can they make up for the misses that other labels do show.
    folder.write("lost.csv", "case,finding,label\nother,a,true\nother,b,true\n");
    assert_starts(rule(&folder, "whole.csv --labels lost.csv"), "not_evaluated: between 0 and");
}

#[test]
fn an_unlabelled_row_may_be_the_bug_that_seems_missed() {
    let folder = with_tables("min_recall = 0.75");
    folder.ok("gate whole.csv --baseline base.jsonl --update");
    folder.write("renamed.csv", folder.read("whole.csv").replace(",a,0.9,true", ",z,0.9,"));
    for knower in ["--labels labels.csv", "--baseline base.jsonl"] {
        let verdict = rule(&folder, &format!("renamed.csv {knower}"));
        assert_starts(verdict, "not_evaluated: between 0.5 and 1 (40 of 80 ");
    }
}

#[test]
fn non_inferiority_counts_lost_rows_and_lost_cases() {
    let folder = with_tables("non_inferior = ['recall']");
    for labels in ["", "--labels labels.csv"] {
        let flags = format!("{labels} --baseline base.jsonl");
        folder.ok(&format!("gate whole.csv {flags} --update"));
        assert_starts(rule(&folder, &format!("whole.csv {flags}")), "pass: 1.000 to 1.000 on 40");
        for cut in CUT {
            assert_starts(rule(&folder, &format!("{cut} {flags}")), "fail: 1.000 to 0.100 on 40");
        }
    }
}

#[test]
fn reviews_keep_the_bugs_that_only_their_baseline_knows_of() {
    let folder = Folder::new();
    let names = |count| (0..count).map(|case| format!("pr-{case}"));
    let run = |found: usize| {
        let findings = |case| if case < found { &[("real", 0.9)][..] } else { &[] };
        Vec::from_iter(names(CASES).enumerate().map(|(case, name)| review(&name, findings(case))))
    };
    folder.write("whole.json", json!(run(CASES))).write("bugs.json", bugs(names(CASES)));
    folder.write("missing.json", json!(run(4))).write("vanished.json", json!(run(4)[..4]));
    folder.write("few.json", bugs(names(4)));
    folder.ok("gate whole.json --labels bugs.json --baseline base.jsonl --update");

    folder.write("retrial.toml", "[gate]\nmin_recall = 0.75");
    let flags = "--labels few.json --baseline base.jsonl";
    assert_starts(rule(&folder, &format!("missing.json {flags}")), "fail: 0.1 (4 of 40 ");
    let verdict = rule(&folder, &format!("vanished.json {flags}"));
    assert_starts(verdict, "not_evaluated: between 0.1 and 1 (4 of 40 ");

    folder.write("retrial.toml", "[gate]\nmargin = 0.1");
    let verdict = rule(&folder, "vanished.json --labels bugs.json --baseline base.jsonl");
    assert_starts(verdict, "fail: 1.000 to 0.100 on 40");

    let diff = folder.ok("diff whole.json vanished.json --labels bugs.json");
    assert!(
        diff.contains("leaves out 36 labelled bugs") && diff.contains("inconclusive"),
        "{diff}"
    );
    let funnel = &folder.json("calibrate vanished.json --labels bugs.json")["funnel"];
    assert_eq!(funnel["bugs"], 40);
}

#[test]
fn a_loop_with_a_cases_name_does_not_stand_in_for_its_review() {
    let folder = with_tables("min_recall = 0.75");
    let rounds: String = (0..CASES).map(|case| format!("pr-{case},1,0,0,0,0\n")).collect();
    folder.write("loops.csv", format!("loop,round,p0,p1,p2,p3\n{rounds}"));
    let verdict = rule(&folder, "fewer-cases.csv loops.csv --labels labels.csv");
    assert_starts(verdict, "fail: 0.1 (8 of 80 ");
}

#[test]
fn diff_sweep_and_calibrate_show_the_same_recall() {
    let folder = with_tables("");
    let recall_in_diff = |arguments: &str| {
        let comparison = &folder.json(&format!("diff {arguments}"))["comparisons"][0];
        assert_eq!(comparison["measure"], "recall");
        json!([comparison["before"], comparison["after"]])
    };
    for cut in CUT {
        assert_eq!(recall_in_diff(&format!("whole.csv {cut}")), json!([1.0, 0.1]));
        assert_eq!(recall_in_diff(&format!("{cut} whole.csv")), json!([0.1, 1.0]));

        let labelled = format!("{cut} --labels labels.csv");
        let stricter = "verification.min_confidence=0.85";
        assert_eq!(recall_in_diff(&format!("{labelled} --to {stricter}")), json!([0.1, 0.1]));
        let sweep = folder.json(&format!("sweep {labelled} --grid {stricter}"));
        assert_eq!(sweep["policies"][0]["reviews"]["recall"], 0.1);
        let calibration = folder.json(&format!("calibrate {labelled}"));
        assert_eq!(calibration["confidence"]["curve"][0]["recall"], 0.1);
    }
}

#[test]
fn runs_with_no_case_in_common_are_not_called_equal() {
    let folder = with_tables("");
    folder.write("other.csv", folder.read("whole.csv").replace("pr-", "mr-"));
    assert!(folder.refusal("diff whole.csv other.csv").contains("no case in common"));
}

#[test]
fn a_case_without_rows_is_missing_only_if_no_rule_would_see_its_loss() {
    let folder = with_tables("");
    let with_row = |row: &str| folder.read("whole.csv") + row;
    let expected = [
        ("false", "min_recall = 0.75", 0),
        ("false", "min_precision = 0.5", 0),
        ("true", "min_recall = 0.75", 0),
        ("true", "min_recall = 1", 1),
        ("true", "min_precision = 0.5", 1),
        ("", "min_recall = 0.75", 1),
        ("false", "", 1),
    ];
    for (label, rule, code) in expected {
        folder.write("more.csv", with_row(&format!("pr-99,a,0.9,{label}\n")));
        folder.write("retrial.toml", format!("[gate]\n{rule}"));
        folder.ok("gate more.csv --baseline base.jsonl --update");
        folder.exits(code, "gate whole.csv --baseline base.jsonl");
    }
}

#[test]
fn a_true_row_under_a_new_id_may_or_may_not_be_a_bug_that_the_sheet_lists() {
    let folder = with_tables("min_recall = 0.75");
    folder.write("new.csv", folder.read("whole.csv").replace(",a,", ",y,").replace(",b,", ",z,"));
    assert_starts(
        rule(&folder, "new.csv --labels labels.csv"),
        "not_evaluated: between 0.5 and 1 ",
    );
}

#[test]
fn tables_that_share_no_row_may_be_one_run_or_two() {
    let folder = with_tables("min_recall = 0.75");
    folder.write("a.csv", table(|_, finding| finding == "a"));
    folder.write("b.csv", table(|_, finding| finding != "a"));
    let verdict = rule(&folder, "a.csv b.csv --labels labels.csv");
    assert!(verdict.contains("join them in one file"), "{verdict}");
    assert_starts(verdict, "not_evaluated: between 0.5 and 1 ");

    folder.write("a.csv", table(|_, finding| finding != "b"));
    assert_starts(rule(&folder, "a.csv b.csv --labels labels.csv"), "fail: 0.5 ");
}

#[test]
fn a_known_finding_whose_row_is_gone_is_not_published() {
    let folder = with_tables("");
    folder.ok("gate whole.csv --baseline base.jsonl --update");
    for (name, verdict) in [("must_find", "fail"), ("must_not_find", "pass")] {
        for (finding, expected) in
            [("a", format!("{verdict}: it is not published")), ("typo", "not_evaluated".into())]
        {
            let wanted = format!("{name} = [{{case = 'pr-9', finding = '{finding}'}}]");
            folder.write("retrial.toml", format!("[gate]\n{wanted}"));
            for cut in CUT {
                assert_starts(rule(&folder, &format!("{cut} --labels labels.csv")), &expected);
            }
            assert_starts(rule(&folder, "fewer-rows.csv --baseline base.jsonl"), &expected);
        }
    }
}

#[test]
fn a_baseline_that_was_scored_without_respelled_labels_is_no_yardstick() {
    let folder = with_tables("non_inferior = ['recall']");
    let flags = "--labels labels.csv --baseline base.jsonl";
    for (as_labelled, in_table) in [("pr-1,", "PR-1,"), (",a,", ",A,")] {
        folder.write("run.csv", folder.read("whole.csv").replace(as_labelled, in_table));
        folder.ok(&format!("gate run.csv {flags} --update"));
        assert_starts(rule(&folder, &format!("run.csv {flags}")), "pass: 1.000 to 1.000");

        // 0.1.0 stored the hash without the mark.
        folder.write("base.jsonl", folder.read("base.jsonl").replace("-respelled", ""));
        let verdict = rule(&folder, &format!("run.csv {flags}"));
        assert_starts(verdict, "not_evaluated: the baseline was scored with other labels");
        folder.write("none.toml", "").ok(&format!("gate run.csv {flags} --policy none.toml"));
    }
}

#[test]
fn a_gain_is_not_called_a_loss() {
    let folder = with_tables("non_inferior = ['recall']");
    folder.ok("gate fewer-rows.csv --labels labels.csv --baseline base.jsonl --update");
    let verdict = rule(&folder, "whole.csv --labels labels.csv --baseline base.jsonl");
    assert!(verdict.contains("the gain is at least 0."), "{verdict}");
}
