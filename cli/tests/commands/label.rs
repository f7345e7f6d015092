//! `label`.

use serde_json::{Value, json};

use crate::support::{Folder, review};

fn folder(cases: u32) -> Folder {
    let folder = Folder::new();
    let findings = [("=real", 0.95), ("noise", 0.6)];
    let reviews: Vec<_> =
        (0..cases).map(|number| review(&format!("pr-{number}"), &findings)).collect();
    folder.write("run.json", json!(reviews));
    folder
}

/// Labels every empty row by its title.
fn fill(folder: &Folder) {
    let sheet = folder.read("labels.csv");
    let filled = sheet.lines().map(|line| {
        line.replacen(",,,weighted", &format!(",{},person,weighted", line.contains("=real")), 1)
    });
    let filled = sheet.lines().take(1).map(String::from).chain(filled.skip(1));
    folder.write("labels.csv", filled.collect::<Vec<_>>().join("\n"));
}

#[test]
fn a_sheet_has_each_findings_prose_and_no_formula() {
    let folder = folder(2);
    folder.ok("label run.json --limit 3");
    insta::assert_snapshot!(folder.read("labels.csv").trim_start_matches('\u{feff}'));
}

#[test]
fn filled_labels_survive_another_run_and_carry_over_to_a_later_one() {
    let folder = folder(3);
    folder.ok("label run.json --limit 2");
    fill(&folder);
    folder.ok("label run.json");
    let report = folder.json("calibrate run.json --labels labels.csv")["confidence"].clone();
    assert_eq!(
        json!([report["n"], report["findings"], report["labelled_by"]]),
        json!([2, 6, {"person": 2}])
    );
    folder.ok("label run.json");
    fill(&folder);
    folder.write("later.json", json!([review("pr-0", &[("=REAL", 0.85)])]));
    assert_eq!(folder.json("replay later.json --labels labels.csv")["totals"]["reviews"]["tp"], 1);
}

#[test]
fn conflicting_labels_are_an_error() {
    let folder = folder(1);
    folder.ok("label run.json");
    fill(&folder);
    folder.write("other.csv", folder.read("labels.csv").replace("true", "false"));
    assert!(
        folder
            .refusal("calibrate run.json --labels labels.csv --labels other.csv")
            .contains("both true and false")
    );
}

/// The report on `run.json` with the first `count` rows of the sheet filled in.
fn after_labelling(folder: &Folder, count: usize, flags: &str) -> Value {
    let sheet = folder.read("labels.csv");
    fill(folder);
    let filled = folder.read("labels.csv");
    let rows = filled.lines().take(count + 1).chain(sheet.lines().skip(count + 1));
    folder.write("labels.csv", rows.collect::<Vec<_>>().join("\n"));
    folder.json(&format!("calibrate run.json --labels labels.csv {flags}"))["confidence"].take()
}

fn sample(report: &Value) -> Value {
    let sample = &report["sample"];
    json!([sample["findings"], sample["unlabelled"], sample["stopping"]])
}

#[test]
fn the_top_of_the_default_sheet_is_a_random_sample() {
    let folder = folder(300);
    folder.ok("label run.json");
    let report = after_labelling(&folder, 100, "");
    assert_eq!(sample(&report), json!([100, 0, "open"]));
    assert_eq!(json!([report["basis"], report["recommended"]]), json!(["sample", 0.8]));
}

#[test]
fn only_a_number_that_was_fixed_beforehand_and_reached_gets_the_milder_test() {
    let folder = folder(300);
    folder.ok("label run.json --sample 40");
    assert_eq!(sample(&after_labelling(&folder, 30, "")), json!([30, 0, "open"]));
    assert_eq!(sample(&after_labelling(&folder, 40, "")), json!([40, 0, "fixed"]));
    folder.ok("label run.json --limit 100");
    assert_eq!(sample(&after_labelling(&folder, 140, "")), json!([140, 0, "open"]));
}

#[test]
fn a_sample_outlasts_a_few_new_findings_but_not_another_seed() {
    let folder = folder(300);
    folder.ok("label run.json --sample 80");
    let new: Vec<_> = (0..10).map(|n| review(&format!("new-{n}"), &[("=real", 0.95)])).collect();
    folder.write("new.json", json!(new));
    let grown = after_labelling(&folder, 80, "new.json");
    assert!(grown["basis"] == "sample" && grown["n"].as_u64() > Some(70));
    assert!(grown["sample"]["unlabelled"].as_u64() > Some(0));
    let other = after_labelling(&folder, 80, "--seed 2");
    assert_eq!(
        json!([other["basis"], other["sample_is_foreign"], other["recommended"]]),
        json!(["all", true, null])
    );
}

#[test]
fn a_models_labels_are_hidden_kept_and_compared_with_the_persons() {
    let folder = folder(100);
    folder.ok("label run.json");
    folder.write(
        "labels.csv",
        folder.read("labels.csv").replace(",,,weighted", ",true,model,weighted"),
    );
    let alone = folder.json("calibrate run.json --labels labels.csv")["confidence"].take();
    assert_eq!(
        json!([alone["advice"]["status"], alone["recommended"]]),
        json!(["unchecked", null])
    );
    assert!(
        folder.ok("calibrate run.json --labels labels.csv").contains("by the judge, unchecked")
    );

    let rows = || folder.read("labels.csv").lines().count() - 1;
    folder.ok("label run.json");
    assert_eq!(rows(), 200);
    folder.ok("label run.json --sample 60");
    assert_eq!(rows(), 260);
    let sheet = folder.read("labels.csv");
    let by_person = |row: &str| {
        row.replacen(",,,weighted", &format!(",{},,weighted", row.contains("=real")), 1)
    };
    folder.write("labels.csv", sheet.lines().map(by_person).collect::<Vec<_>>().join("\n"));
    let both = folder.json("calibrate run.json --labels labels.csv")["confidence"].take();
    assert_eq!(sample(&both), json!([60, 0, "fixed"]));
    let agreement = &both["judge_agreement"];
    assert_eq!(
        json!([
            agreement["all"]["of"],
            agreement["on_true"]["rate"],
            agreement["on_false"]["rate"]
        ]),
        json!([60, 1.0, 0.0])
    );
}

#[test]
fn a_judge_whose_mistakes_were_typed_over_is_not_used() {
    let folder = folder(200);
    folder.ok("label run.json --sample 60");
    folder.ok("label run.json --output judge.csv");
    let judged = folder.read("judge.csv").replace(",,,weighted", ",true,model,weighted");
    let drawn = folder.read("labels.csv");
    let is_mistake_in_sample = |row: &&str| {
        row.contains("noise") && row.split(",true,").next().is_some_and(|key| drawn.contains(key))
    };
    let kept: Vec<_> = judged.lines().filter(|row| !is_mistake_in_sample(row)).collect();
    for (judge, is_ignored) in [(judged.clone(), false), (kept.join("\n"), true)] {
        folder.write("judge.csv", judge);
        let report = after_labelling(&folder, 60, "--labels judge.csv");
        assert_eq!(report["sample"]["ignores_judge"], is_ignored);
    }
}

#[test]
fn keys_are_taken_only_from_a_terminal() {
    assert!(folder(1).refusal("label run.json --interactive").contains("needs a terminal"));
}

#[test]
fn empty_rows_label_nothing_even_if_the_labels_are_called_complete() {
    let folder = folder(3);
    folder.ok("label run.json");
    assert_eq!(
        folder.json("calibrate run.json --labels labels.csv --labels-complete")["confidence"]["n"],
        0
    );
}

#[test]
fn a_reworded_finding_is_unlabelled_and_not_a_lost_bug() {
    let folder = folder(20);
    folder.ok("label run.json");
    fill(&folder);
    folder.write("later.json", folder.read("run.json").replace("=real", "real again"));
    let diff = folder.json("diff run.json later.json --labels labels.csv");
    assert_eq!(
        json!([diff["different"], diff["mismatches"]]),
        json!([false, [{"in": "labels", "findings": 20}]])
    );
    assert_eq!(
        folder.json("calibrate later.json --labels labels.csv")["funnel"]["worst"],
        json!(null)
    );
}

#[test]
fn a_finding_that_several_runs_have_is_one_label() {
    let with_runs = |runs: u32| {
        let rows =
            (0..runs).flat_map(|run| (0..200).map(move |n| format!("pr-{n},bot,{run},Leak,0.9\n")));
        let folder = Folder::new();
        folder.write(
            "in.csv",
            format!("case,reviewer,run,title,confidence\n{}", rows.collect::<String>()),
        );
        folder.ok("label in.csv --sample 20");
        let sheet = folder.read("labels.csv").replacen(",,,weighted", ",false,person,weighted", 1);
        folder.write("labels.csv", sheet.replace(",,,weighted", ",true,person,weighted"));
        let report = folder.json("calibrate in.csv --labels labels.csv")["confidence"].take();
        let low = report["curve"][0]["precision_interval"]["low"].as_f64().unwrap();
        (report["sample"]["findings"].clone(), (low * 100.0).round())
    };
    assert_eq!(with_runs(5), with_runs(1));
}
