//! A gate that fails says why, and names what was lost.

use serde_json::json;

use crate::{
    decision::{table, unwrapped},
    support::{Folder, bugs, review},
};

const HEADER: &str = "case,finding,confidence,label,path,line,title";
const ALL: &str = "a,0.9,true,a.rs,1,Leak;b,0.9,true,b.rs,2,Race;x,0.9,false,c.rs,3,Typo";

/// A baseline of `ALL`, and a run in which 14 pull requests lose 19 bugs.
fn after_a_loss(flags: &str) -> Folder {
    let folder = Folder::new();
    folder.write("accepted.csv", table(HEADER, 40, |_| ALL));
    folder.write("labels.csv", folder.read("accepted.csv"));
    let rows = |case| match case {
        0..5 => "x,0.9,false,c.rs,3,Typo",
        5..14 => "a,0.9,true,a.rs,1,Leak;x,0.9,false,c.rs,3,Typo",
        _ => ALL,
    };
    folder.write("run.csv", table(HEADER, 40, rows));
    folder.ok(&format!("gate accepted.csv {flags} --baseline base --update"));
    folder
}

#[test]
fn lost_bugs_are_named_from_the_labels_with_or_without_rules() {
    let folder = after_a_loss("--labels labels.csv");
    assert!(!folder.read("base").contains("Race"));
    for (rules, cause) in [("", "14 changed cases"), ("margin = 0.1", "non_inferior recall")] {
        folder.write("retrial.toml", format!("[gate]\n{rules}"));
        let said =
            folder.exits(1, "gate run.csv --labels labels.csv --baseline base --out out").stdout;
        assert!(
            said.contains(&format!("FAILED on {cause}: lost 19 real bugs in 14 pull requests\n")),
            "{said}"
        );
        assert!(said.contains("- pr-0: a.rs:1:Leak\n- pr-0: b.rs:2:Race\n- pr-1: a.rs"), "{said}");
        assert!(!said.contains(" f-") && !said.contains("(f-"), "{said}");
        assert!(said.ends_with("--baseline base --update\n"), "{said}");
        assert!(folder.read("out/junit.xml").contains("b.rs:2:Race"));
    }
}

#[test]
fn without_labels_the_counts_of_the_baseline_tell_which_were_real() {
    let said = after_a_loss("").exits(1, "gate run.csv --baseline base").stdout;
    assert!(
        said.contains("lost 19 real bugs in 14 pull requests") && said.contains("- pr-13: b\n"),
        "{said}"
    );
}

#[test]
fn a_lost_finding_whose_label_cannot_be_told_is_not_called_real() {
    let folder = Folder::new();
    folder
        .write("accepted.csv", table(HEADER, 1, |_| ALL))
        .ok("gate accepted.csv --baseline base --update");
    folder.write("run.csv", table(HEADER, 1, |_| "a,0.9,true,a.rs,1,Leak"));
    let said = unwrapped(&folder.exits(1, "gate run.csv --baseline base").stdout);
    assert!(said.contains("lost 1 real bug in 1 pull request"), "{said}");
    assert!(said.contains("pr-0: 1 of these: an unnamed finding"), "{said}");
}

#[test]
fn a_known_bug_whose_candidate_is_gone_is_named_and_a_reworded_one_is_not_lost() {
    let folder = Folder::new();
    let gate = "gate run.json --labels bugs.json --baseline base";
    folder.write("bugs.json", bugs(["pr-1".into(), "pr-2".into()]));
    let accepted = ["pr-1", "pr-2"].map(|name| review(name, &[("real", 0.9), ("other", 0.9)]));
    folder.write("run.json", json!(accepted)).ok(&format!("{gate} --update"));
    folder.write("run.json", json!([review("pr-1", &[]), review("pr-2", &[("reworded", 0.9)])]));
    let said = folder.exits(1, gate).stdout;
    assert!(said.contains("lost 1 real bug in 1 pull request\n"), "{said}");
    assert!(said.contains("Real bugs lost\n--------------\n- pr-1: a.ts:1:the-bug\n\n"), "{said}");
}

#[test]
fn an_improvement_is_told_from_a_loss() {
    let folder = after_a_loss("");
    folder.ok("gate run.csv --baseline base --update");
    let said = folder.exits(1, "gate accepted.csv --baseline base").stdout;
    assert!(
        said.contains("14 changed cases: an improvement, which adds 19 true findings"),
        "{said}"
    );

    folder.write("noisier.csv", folder.read("accepted.csv") + "pr-0,y,0.9,false,d.rs,4,Nit\n");
    assert!(!folder.exits(1, "gate noisier.csv --baseline base").stdout.contains("improvement"));
}

#[test]
fn floors_name_what_is_missed_and_give_the_interval_of_precision() {
    let folder = after_a_loss("");
    folder.write("retrial.toml", "[gate]\nmin_recall = 0.9\nmin_precision = 0.5");
    let said = unwrapped(&folder.exits(1, "gate run.csv --labels labels.csv").stdout);
    assert!(
        said.contains("FAILED on min_recall: missed 19 known bugs in 14 pull requests"),
        "{said}"
    );
    assert!(said.contains("- pr-13: b.rs:2:Race"), "{said}");
    assert!(said.contains("passed min_precision: 0.604 (61 true, 40 false and 0 unlabelled findings; 95% interval 0.4"), "{said}");
}
