//! `label`.

use serde_json::json;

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
    let filled = sheet
        .lines()
        .map(|line| line.replacen(",,,", &format!(",{},model,", line.contains("=real")), 1));
    let filled = sheet.lines().take(1).map(String::from).chain(filled.skip(1));
    folder.write("labels.csv", filled.collect::<Vec<_>>().join("\n"));
}

#[test]
fn the_most_influential_come_first_with_their_prose_and_no_formula() {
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
        json!([report["n"], report["unlabelled"], report["labelled_by"]]),
        json!([2, 4, {"model": 2}])
    );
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

#[test]
fn a_random_sample_is_tested_alone_but_only_on_the_run_it_was_drawn_from() {
    let folder = folder(200);
    folder.ok("label run.json --sample 80");
    fill(&folder);
    let report = folder.json("calibrate run.json --labels labels.csv")["confidence"].clone();
    assert_eq!(
        json!([report["basis"], report["n"], report["unlabelled"], report["recommended"]]),
        json!(["sample", 80, 0, 0.95])
    );
    folder.write("later.json", folder.read("run.json").replace("noise", "other noise"));
    folder.write(
        "more.json",
        json!([review("added", &[("new", 0.9); 1]), review("also", &[("new", 0.9)])]),
    );
    for other in ["later.json", "run.json more.json"] {
        let report =
            folder.json(&format!("calibrate {other} --labels labels.csv"))["confidence"].clone();
        assert_eq!(
            json!([report["basis"], report["sample_is_foreign"], report["recommended"]]),
            json!(["all", true, null])
        );
    }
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
