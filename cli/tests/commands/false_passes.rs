//! Inputs that hide a loss from a careless `diff` or gate, or make one up.

use serde_json::json;

use crate::{
    decision::{table, unwrapped},
    support::Folder,
};

const HEADER: &str = "case,finding,confidence,label,path,line,title";
const TWO_BUGS: &str = "F1,0.9,true,a.rs,1,Off by one;F2,0.9,true,a.rs,9,Leaks a handle";

/// A folder whose baseline is of `a.csv`, with a rule on recall.
fn accepted(header: &str, rows: fn(usize) -> &'static str, labels: &str) -> Folder {
    let folder = Folder::new();
    folder.write("a.csv", table(header, 60, rows)).write("copy.csv", table(header, 60, rows));
    folder.write("rules.toml", "[gate]\nnon_inferior = [\"recall\"]\n");
    folder.ok(&format!("gate a.csv --baseline baseline.jsonl --update {labels}"));
    folder
}

fn passes(folder: &Folder, arguments: &str) -> bool {
    let gate = folder.run(&format!("gate {arguments} --baseline baseline.jsonl"));
    assert!(gate.code < 2, "{}", gate.stderr);
    gate.code == 0
}

fn decision(folder: &Folder, arguments: &str) -> String {
    folder.json(&format!("diff {arguments}"))["decision"].as_str().unwrap().to_owned()
}

#[test]
fn lost_findings_that_a_sample_left_out_may_be_bugs() {
    let folder = accepted("case,finding,confidence", |_| "sure,0.9;unsure,0.8", "");
    folder.write("sheet.csv", table("case,finding,label", 60, |_| "sure,true"));
    folder.ok("gate a.csv --baseline baseline.jsonl --update --labels sheet.csv");
    let gate = "a.csv --labels sheet.csv --policy rules.toml";
    assert!(passes(&folder, gate));
    assert!(!passes(&folder, &format!("{gate} --set verification.min_confidence=0.85")));
}

#[test]
fn a_label_does_not_go_to_another_finding_with_the_same_number() {
    let folder = accepted(HEADER, |_| TWO_BUGS, "--labels copy.csv");
    let rows = |_| "F1,0.9,,a.rs,1,The bound is wrong;F2,0.9,,README.md,3,A typo";
    folder.write("b.csv", table(HEADER, 60, rows));
    let listed = folder.json("findings b.csv --labels copy.csv");
    let labels = [0, 1].map(|row| &listed["findings"][row]["label"]);
    assert!(labels.contains(&&json!(true)) && labels.contains(&&json!(null)), "{labels:?}");
    assert_eq!(decision(&folder, "a.csv b.csv --labels copy.csv"), "inconclusive");
    assert!(!passes(&folder, "b.csv --labels copy.csv --policy rules.toml"));
    let failed = folder.run("gate b.csv --labels copy.csv --baseline baseline.jsonl").stdout;
    assert!(failed.contains("pr-0: a.rs:9:Leaks a handle"), "{failed}");
}

#[test]
fn a_baseline_notices_that_an_id_now_names_another_finding() {
    let folder = accepted(HEADER, |_| TWO_BUGS, "");
    let reworded = |_| "F1,0.9,true,a.rs,1,The bound is wrong;F2,0.9,true,a.rs,12,Leaks a handle";
    folder.write("reworded.csv", table(HEADER, 60, reworded));
    assert!(passes(&folder, "reworded.csv"));
    for rows in [
        |_| "F1,0.9,,b.md,1,A typo;F2,0.9,,b.md,2,A nit",
        |_| "F1,0.9,false,b.md,1,A typo;F2,0.9,false,b.md,2,A nit",
    ] as [fn(usize) -> &'static str; 2]
    {
        folder.write("b.csv", table(HEADER, 60, rows));
        assert!(!passes(&folder, "b.csv"));
        assert!(!passes(&folder, "b.csv --policy rules.toml"));
    }
}

#[test]
fn a_bug_that_is_posted_twice_does_not_raise_precision() {
    let folder =
        accepted(HEADER, |_| "F1,0.9,true,a.rs,1,Off by one;F2,0.9,false,b.md,1,A nit", "");
    let rows =
        |_| "F1,0.9,true,a.rs,1,Off by one;F2,0.9,false,b.md,1,A nit;F3,0.9,true,a.rs,1,Off by one";
    folder.write("b.csv", table(HEADER, 60, rows));
    assert_eq!(decision(&folder, "a.csv b.csv"), "no_worse");
}

#[test]
fn a_bug_that_is_posted_twice_is_one_bug() {
    let folder = accepted(HEADER, |_| TWO_BUGS, "");
    let rows = |_| "F1,0.9,true,a.rs,1,Off by one;F3,0.9,true,a.rs,1,Off by one";
    folder.write("b.csv", table(HEADER, 60, rows));
    let diff = folder.json("diff a.csv b.csv");
    let recall = &diff["grounds"][0];
    assert_eq!(
        json!([diff["decision"], recall["before"], recall["after"]]),
        json!(["worse", 1.0, 0.5])
    );
    assert!(!passes(&folder, "b.csv --policy rules.toml"));
}

#[test]
fn a_run_with_few_rows_or_none_may_have_been_silent() {
    for rows in [0, 2] {
        let folder = accepted(HEADER, |_| TWO_BUGS, "");
        folder.write("b/1.csv", table(HEADER, 60, |_| TWO_BUGS));
        assert_eq!(decision(&folder, "a.csv b"), "no_worse");
        folder.write("b/2.csv", table(HEADER, rows, |_| TWO_BUGS));
        assert_eq!(decision(&folder, "a.csv b"), "inconclusive");
        assert!(!passes(&folder, "b --policy rules.toml"));
    }
}

#[test]
fn a_rerun_of_some_cases_is_no_loss_where_clean_reviews_have_rows() {
    let rows = |case| if case % 10 == 0 { ",,,,," } else { TWO_BUGS };
    let folder = accepted(HEADER, rows, "");
    folder.write("b/1.csv", table(HEADER, 60, rows)).write("b/2.csv", table(HEADER, 20, rows));
    let diff = folder.json("diff a.csv b");
    assert_eq!(
        json!([diff["decision"], diff["grounds"][0]["after"]]),
        json!(["inconclusive", 1.0])
    );
}

#[test]
fn one_reviewers_clean_reviews_do_not_excuse_anothers_silence() {
    let rows = |case| match case % 5 {
        0 => "alpha,,,",
        1 | 2 => "alpha,a,0.9,true",
        _ => "alpha,a,0.9,true;beta,a,0.9,true",
    };
    let folder = Folder::new();
    folder.write("both.csv", table("case,reviewer,finding,confidence,label", 200, rows));
    assert_eq!(decision(&folder, "both.csv --reviewers alpha,beta"), "inconclusive");
}

#[test]
fn the_same_finding_with_opposite_labels_is_no_loss() {
    let folder = accepted(HEADER, |_| TWO_BUGS, "");
    let rows = |_| "F1,0.9,true,a.rs,1,Off by one;F2,0.9,false,a.rs,9,Leaks a handle";
    folder.write("b.csv", table(HEADER, 60, rows));
    assert_eq!(decision(&folder, "a.csv b.csv"), "no_worse");
    let text = unwrapped(&folder.ok("diff a.csv b.csv"));
    assert!(text.contains("disagree on the label of 60 findings"), "{text}");
}

#[test]
fn a_table_without_ids_and_with_clean_reviews_names_what_is_lost() {
    let header = "case,reviewer,label,path,line,title";
    let rows = |case| if case == 0 { "bot,,,," } else { "bot,true,a.rs,1,Off by one" };
    let folder = accepted(header, rows, "--labels copy.csv");
    folder.write("b.csv", table(header, 60, |_| "bot,,,,"));
    let failed = folder.run("gate b.csv --labels copy.csv --baseline baseline.jsonl").stdout;
    assert!(failed.contains("pr-1: a.rs:1:Off by one"), "{failed}");
}
