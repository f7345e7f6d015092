//! Labels find their cases and findings however the ids were retyped, or else are named.

use serde_json::{Value, json};

use crate::support::{Folder, bugs, review};

/// Each id, and what a person or a spreadsheet makes of it.
const RETYPED: [(&str, &str); 9] = [
    ("01", "1"),
    ("2", "002"),
    ("3", "3.0"),
    ("4.10", "4.1"),
    ("5e3", "5.00E+03"),
    ("6000", "\"6,000\""),
    ("pr-7", "PR-7"),
    ("pr 8", "\u{a0}pr  8\u{200b}"),
    ("09", "'09"),
];

fn table(rows: impl IntoIterator<Item = (&'static str, &'static str)>) -> String {
    let rows = rows.into_iter().map(|(case, finding)| format!("{case},{finding},0.9\n"));
    format!("case,finding,confidence,label\n{}", rows.collect::<String>())
}

fn sheet(rows: impl IntoIterator<Item = (&'static str, &'static str)>) -> String {
    let rows = rows.into_iter().map(|(case, finding)| format!("{case},{finding},true\n"));
    format!("case,finding,label\n{}", rows.collect::<String>())
}

/// The true findings of a replay, and the notes on labels that went astray.
fn replayed(folder: &Folder, arguments: &str) -> (Value, Vec<String>) {
    let replay = folder.json(&format!("replay {arguments}"));
    let notes = replay["inputs"]["notes"].as_array().unwrap().iter();
    let notes = notes.filter(|note| note["file"] == "labels");
    let notes = notes.map(|note| note["message"].as_str().unwrap().to_owned());
    let notes = notes.filter(|note| !note.contains("matched to another spelling"));
    (replay["totals"]["reviews"]["tp"].clone(), notes.collect())
}

#[test]
fn a_retyped_sheet_labels_every_finding_and_gets_no_row_twice() {
    let folder = Folder::new();
    folder.write("in.csv", table(RETYPED.map(|(id, _)| (id, id))));
    folder.write("labels.csv", sheet(RETYPED.map(|(_, retyped)| (retyped, retyped))));
    assert_eq!(replayed(&folder, "in.csv --labels labels.csv"), (json!(9), vec![]));
    let check = folder.json("corpus check in.csv --labels labels.csv");
    assert_eq!(
        json!([check["counts"]["labelled_cases"], check["labels_without_case"]]),
        json!([9, []])
    );

    assert!(folder.ok("label in.csv --sample 9").contains("0 rows added and 9 kept"));
    assert_eq!(folder.read("labels.csv").matches("sample").count(), 9);
}

#[test]
fn reviews_find_retyped_hashes_and_known_bugs() {
    let folder = Folder::new();
    folder
        .write("run.json", json!(["007", "pr-8", "Pr-9 "].map(|id| review(id, &[("real", 0.9)]))));
    let mut known = bugs(["7", " PR-8", "pr-9"].map(String::from));
    known["cases"][0]["id"] = 7.into();
    assert_eq!(
        replayed(folder.write("bugs.json", known), "run.json --labels bugs.json"),
        (json!(3), vec![])
    );

    folder.ok("label run.json");
    let filled = folder.read("labels.csv").replace(",,,weighted", ",true,,weighted");
    folder.write("labels.csv", filled.to_uppercase().replace("007", "7"));
    assert_eq!(replayed(&folder, "run.json --labels labels.csv"), (json!(3), vec![]));
}

#[test]
fn recordings_find_retyped_labels() {
    let folder = Folder::with_files_of_0_1_0();
    let (expected, _) = replayed(&folder, "recordings --labels labels.csv");
    assert_ne!(expected, 0);
    folder.write("labels.csv", folder.read("labels.csv").to_uppercase());
    assert_eq!(replayed(&folder, "recordings --labels labels.csv"), (expected, vec![]));
}

#[test]
fn a_label_that_could_mean_two_things_or_nothing_is_named() {
    let folder = Folder::new();
    let findings = [("01", "f"), ("001", "f"), ("2", "f"), ("02", "f"), ("a", "F1"), ("a", "f1 x")];
    folder.write("in.csv", table(findings.into_iter().chain([("b", "03"), ("b", "003")])));
    let labels = [("1", "f"), ("2", "f"), ("2-Jan", "f"), ("a", "1.23457E+12"), ("b", "3")];
    folder.write("labels.csv", sheet(labels));
    let notes = [
        "these match no case in the inputs: 1 (which could be 001 or 01), 2-Jan",
        "these match no finding of their case, and the true ones count as missed: \
         1.23457E+12 in a; 3 (which could be 003 or 03) in b",
        "these cases have no label, and a case with almost the same id has; \
         check that a spreadsheet has not merged them: 02",
    ];
    let (found, named) = replayed(&folder, "in.csv --labels labels.csv");
    assert_eq!((found, named), (json!(1), notes.map(String::from).into()));
}

#[test]
fn every_command_names_every_label_that_matches_nothing() {
    let folder = Folder::new();
    let strays: String =
        (10..40).map(|n| format!("case-{n},f,true\na,finding-{n},false\n")).collect();
    folder.write("in.csv", table([("a", "f")])).write("strays.csv", sheet([]) + &strays);
    let commands = [
        "replay",
        "calibrate",
        "label",
        "corpus check",
        "explain a",
        "gate --baseline base.jsonl --update",
        "diff --to verification.min_confidence=0.5",
        "sweep --grid verification.min_confidence=0.5",
        "sweep --grid verification.min_confidence=0.5 --format csv",
    ];
    for command in commands {
        let ran = folder.exits(0, &format!("{command} in.csv --labels strays.csv"));
        let said = ran.stdout + &ran.stderr;
        let is_named =
            |n| said.contains(&format!("case-{n}")) && said.contains(&format!("finding-{n}"));
        assert!((10..40).all(is_named), "{command}: {said}");
    }
}

#[test]
fn letter_case_makes_no_second_case_in_a_sheet_but_a_label_corpus_may_list_two() {
    let folder = Folder::new();
    folder.write("in.csv", table([("pr-7", "a"), ("pr-7", "b")]));
    folder.write("labels.csv", sheet([("pr-7", "a"), ("PR-7", "b")]));
    assert_eq!(replayed(&folder, "in.csv --labels labels.csv"), (json!(2), vec![]));
    folder.write("labels.csv", folder.read("labels.csv") + "Pr-7,a,false\n");
    assert!(folder.refusal("replay in.csv --labels labels.csv").contains("both true and false"));

    folder.write("run.json", json!([review("1", &[("real", 0.9)])]));
    folder.write("bugs.json", bugs(["1", "01"].map(String::from)));
    let note = "these match no case in the inputs: 01 (which could be 1)";
    assert_eq!(replayed(&folder, "run.json --labels bugs.json"), (json!(1), vec![note.into()]));
}

#[test]
fn runs_at_the_same_time_lose_no_rows() {
    const RUNS: usize = 8;
    const ROWS: usize = 1500;
    let folder = Folder::new();
    for run in 0..RUNS {
        let rows: String = (0..ROWS).map(|row| format!("run-{run},{row},0.9\n")).collect();
        folder.write(&format!("{run}.csv"), table([]) + &rows);
    }
    std::thread::scope(|scope| {
        for run in 0..RUNS {
            let folder = &folder;
            scope.spawn(move || folder.ok(&format!("label {run}.csv")));
        }
    });
    assert_eq!(folder.read("labels.csv").lines().count(), 1 + RUNS * ROWS);
}

#[test]
fn a_sheet_that_has_the_exact_id_means_another_by_a_second_spelling() {
    let folder = Folder::new();
    folder.write("retrial.toml", "[gate]\nmin_recall = 0.75");
    let pairs = [
        [("a", "1.1"), ("a", "1.10")],
        [("a", "1.10"), ("a", "1.1")],
        [("a", "f"), ("a", "F")],
        [("01", "f"), ("1", "f")],
    ];
    for [kept, lost] in pairs {
        folder.write("in.csv", table([kept])).write("labels.csv", sheet([kept, lost]));
        let said = folder.exits(1, "gate in.csv --labels labels.csv").stdout;
        assert!(said.contains("1 of 2 labelled bugs"), "{said}");
        folder.write("labels.csv", format!("{}{},{},false\n", sheet([kept]), lost.0, lost.1));
        assert_eq!(replayed(&folder, "in.csv --labels labels.csv").0, 1);
    }
}

#[test]
fn a_label_may_have_lost_a_last_zero_but_has_not_gained_one() {
    let folder = Folder::new();
    folder.write("in.csv", table([("4.1", "f"), ("5.10", "f")]));
    folder.write("labels.csv", sheet([("4.10", "f"), ("5.1", "f")]));
    let note = "these match no case in the inputs: 4.10 (which could be 4.1)";
    assert_eq!(replayed(&folder, "in.csv --labels labels.csv"), (json!(1), vec![note.into()]));
    let replay = folder.json("replay in.csv --labels labels.csv").to_string();
    assert!(replay.contains("matched to another spelling: case 5.1 to 5.10"), "{replay}");
}

#[test]
fn new_rows_spell_a_case_as_the_sheet_does() {
    let folder = Folder::new();
    folder.write("in.csv", table([("01", "a"), ("01", "b")]));
    folder.write("labels.csv", sheet([("1", "a")])).ok("label in.csv");
    assert!(folder.read("labels.csv").contains("\n1,b,"));
    assert_eq!(replayed(&folder, "in.csv --labels labels.csv"), (json!(1), vec![]));
}
