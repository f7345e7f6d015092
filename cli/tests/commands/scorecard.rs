//! The reviewer scorecard of `calibrate`, on synthetic tables.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::support::Folder;

/// `rows` gives the reviewer, severity, confidence and label of each finding on a pull request.
fn table(pull_requests: u32, rows: impl Fn(u32) -> Vec<String>) -> Folder {
    let mut table = "Synthetic\ncase,path,line,reviewer,severity,confidence,label\n".to_owned();
    for number in 0..pull_requests {
        for (line, row) in (1..).zip(rows(number)) {
            writeln!(table, "pr-{number},a.rs,{},{row}", line * 3).unwrap();
        }
    }
    let folder = Folder::new();
    folder.write("t.csv", table);
    folder
}

fn severity_advice(pull_requests: u32, rows: impl Fn(u32) -> Vec<String>) -> Value {
    table(pull_requests, rows).json("calibrate t.csv")["reviewers"][0]["severity_advice"].clone()
}

#[test]
fn the_scorecard_leads_and_reads_well() {
    let folder = table(40, |number| {
        vec![
            "ada,high,,true".into(),
            format!("bob,major,,{}", if number < 5 { "true" } else { "" }),
            format!("ada,nit,,{}", number % 4 == 0),
        ]
    });
    let text = folder.ok("calibrate t.csv");
    insta::assert_snapshot!(text.split("\nProvenance").next().unwrap());
}

#[test]
fn the_least_priority_is_advised_only_where_the_labels_show_it() {
    let noisy_nits =
        |number| vec!["ada,high,,true".into(), format!("ada,nit,,{}", number % 4 == 0)];
    assert_eq!(
        severity_advice(40, noisy_nits),
        json!({"status": "post_down_to", "priority": "P1", "drops_true": 10, "drops_false": 30, "all_miss_the_target": true})
    );
    assert_eq!(severity_advice(5, noisy_nits)["status"], "not_enough_evidence");
    let all =
        |label: &'static str| move |_| vec![format!("ada,high,,{label}"), format!("ada,,,{label}")];
    assert_eq!(severity_advice(40, all("true"))["status"], "post_all");
    assert_eq!(severity_advice(40, all("false"))["status"], "out_of_reach");
    assert_eq!(severity_advice(40, all("")), Value::Null);
    // A few true labels among many unlabelled findings show nothing.
    let few = |number| vec![format!("ada,high,,{}", if number < 20 { "true" } else { "" })];
    assert_eq!(severity_advice(200, few)["status"], "not_enough_evidence");
}

#[test]
fn each_reviewer_has_a_threshold_of_its_own_and_none_at_present() {
    // What is a low confidence for one of them is a high one for the other.
    let rows = ["ada,,0.95,true", "ada,,0.85,false", "bob,,0.7,true", "bob,,0.55,false"];
    let folder = table(60, |_| rows.map(String::from).into());
    let both = folder.json("calibrate t.csv");
    let recommended = |index: usize| &both["reviewers"][index]["confidence"]["recommended"];
    assert_eq!(json!([recommended(0), recommended(1)]), json!([0.95, 0.7]));
    assert_eq!(both["confidence"]["n"], 0);
    assert_eq!(both["recommended"], json!({}));

    let one = folder.json("calibrate t.csv --reviewer bob");
    assert_eq!(
        json!([one["confidence"]["n"], one["confidence"]["recommended"]]),
        json!([120, 0.7])
    );
    assert!(folder.ok("calibrate t.csv --reviewer bob").contains("none -> 0.70"));
    assert_eq!(folder.json("replay t.csv")["totals"]["reviews"]["fp"], 120);
}

#[test]
fn a_random_sample_stands_for_the_rest() {
    let folder = table(300, |_| vec!["ada,high,,".into()]);
    folder.ok("label t.csv --sample 40");
    folder.write(
        "labels.csv",
        folder.read("labels.csv").replace(",,,weighted", ",true,person,weighted"),
    );
    let ada = &folder.json("calibrate t.csv --labels labels.csv")["reviewers"][0];
    assert_eq!(json!([ada["true"], ada["unlabelled"]]), json!([40, 260]));
    assert_eq!(ada["severity_advice"]["status"], "post_all");
}

/// Each loop has a doubtful false finding and then none, or a doubtful true one and then a sure one.
fn loops_with_confidences() -> Folder {
    let folder = Folder::new();
    folder.write(
        "t.csv",
        "Synthetic\ncase,reviewer,round,title,severity,confidence,label\n\
         a,ada,1,Noise,P1,0.55,false\na,ada,2,,,,\n\
         b,ada,1,Leak,P1,0.75,true\nb,ada,2,Leak,P1,0.75,true\nb,ada,2,Race,P0,0.9,\nb,ada,3,,,,\n",
    );
    folder
}

#[test]
fn a_least_blocking_confidence_shows_its_saving_and_its_cost() {
    let report = loops_with_confidences().json("calibrate t.csv");
    let rows = report["convergence"]["min_confidence"].as_array().unwrap();
    let at = |value: Value| {
        let row = rows.iter().find(|row| row["min_confidence"] == value).unwrap();
        (row["rounds_saved"].clone(), row["let_through"].clone())
    };
    assert_eq!(at(Value::Null), (json!(0), json!({"tp": 0, "fp": 0, "unlabelled": 0})));
    assert_eq!(at(json!(0.6)), (json!(1), json!({"tp": 0, "fp": 1, "unlabelled": 0})));
    assert_eq!(at(json!(0.8)), (json!(3), json!({"tp": 1, "fp": 1, "unlabelled": 1})));
}

#[test]
fn explain_finds_the_confidence_at_which_a_loop_closes_sooner() {
    let folder = loops_with_confidences();
    assert!(folder.ok("explain a t.csv").contains("convergence.min_confidence=0.56"));
    let text = folder.ok("explain a t.csv --set convergence.min_confidence=0.6");
    assert!(text.contains("1 P1 (1 too doubtful to block)"), "{text}");
}

#[test]
fn a_confidence_of_0_blocks_in_replay_as_it_does_live() {
    let folder = Folder::new();
    folder.write("t.csv", "case,reviewer,round,title,severity,confidence\na,ada,1,Leak,P1,0\n");
    let report = folder.json("replay t.csv --set convergence.min_confidence=0.6");
    assert_eq!(report["loops"][0]["outcome"], "open");
}

#[test]
fn findings_without_a_confidence_leave_no_threshold_to_advise() {
    let rows = |_| vec!["ada,high,0.9,true".into(), "ada,nit,,false".into()];
    let reviewer = &table(40, rows).json("calibrate t.csv")["reviewers"][0];
    assert_eq!(reviewer["confidence"], Value::Null);
    assert_eq!(reviewer["severity_advice"]["priority"], "P1");
}

#[test]
fn reviewers_overlap_across_files() {
    let folder = Folder::new();
    for name in ["ada", "bob"] {
        folder.write(&format!("{name}.csv"), format!("case,reviewer,path,line\na,{name},a.py,4\n"));
    }
    assert_eq!(folder.json("calibrate .")["reviewers"][0]["overlap"]["count"], 1);
}

#[test]
fn a_sweep_does_not_pool_the_confidences_of_two_reviewers() {
    let folder = table(3, |_| vec!["ada,high,0.9,true".into(), "bob,high,0.4,true".into()]);
    let sweep = "sweep t.csv --grid verification.min_confidence=0.3,0.5";
    assert!(folder.refusal(sweep).contains("would pool the confidences of ada, bob"));
    folder.ok(&format!("{sweep} --reviewer ada"));
}
