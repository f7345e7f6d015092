//! What the text concludes, JSON says too.

use serde_json::{Value, json};

use crate::support::{Folder, loops, review};

/// The JSON of `command` has `value` at `pointer`, and its text has `words`.
#[track_caller]
fn assert_both_say(folder: &Folder, command: &str, pointer: &str, value: Value, words: &str) {
    assert_eq!(folder.json(command).pointer(pointer), Some(&value), "{command}");
    let text =
        folder.ok(&format!("{command} --details")).split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(text.contains(words), "{text}");
}

#[test]
fn what_loops_lack_to_settle_a_window() {
    let one_loop = |rounds: Value| json!({"pull_requests": [{"pr": 1, "rounds": rounds}]});
    let rejected = json!({"verdict": "patch is incorrect"});
    for (input, cause, words) in [
        (one_loop(json!([rejected, rejected])), "verdict_only_rounds", "have only a verdict"),
        (one_loop(json!([{}])), "undetermined_loops", "How 1 of 1 loops end is not known"),
        (loops(&[&[0]]), "no_loop_at_risk", "No loop began with a blocking finding"),
        (loops(&[&[2, 1][..]; 10]), "stopped_recordings", "may have gone on past their recordings"),
        (loops(&[&[1, 0]]), "too_few_loops", "Advice takes at least"),
    ] {
        let folder = Folder::new();
        folder.write("in.json", input);
        let pointer = "/convergence/advice/cause";
        assert_both_say(&folder, "calibrate in.json", pointer, json!(cause), words);
    }
}

#[test]
fn whether_to_label_before_raising_the_threshold() {
    for (label, label_more_first, words) in [
        ("", true, "0.80 -> 0.95, or label more first"),
        ("false", false, "avoids 40 false comments"),
    ] {
        let rows: String =
            (0..40).map(|case| format!("{case},a,0.95,true\n{case},b,0.85,{label}\n")).collect();
        let folder = Folder::new();
        folder.write("in.csv", format!("case,finding,confidence,label\n{rows}"));
        let pointer = "/confidence/advice/label_more_first";
        assert_both_say(&folder, "calibrate in.csv", pointer, json!(label_more_first), words);
    }
}

#[test]
fn whether_two_runs_differ() {
    let kept = review("a", &[("bug", 0.9)]);
    let mut unverified = kept.clone();
    unverified["verification"] = Value::Null;
    for (before, after, conclusion, words) in [
        (json!([kept]), json!([kept]), "same", "no outcome differs"),
        (json!([kept]), json!([review("a", &[])]), "could_be_chance", "could be chance"),
        (json!([kept]), json!([kept, review("b", &[])]), "same_where_shared", "on one side only"),
        (
            json!([unverified]),
            json!([unverified]),
            "same_where_known",
            "the outcome of 1 case is unknown",
        ),
    ] {
        let folder = Folder::new();
        folder.write("before.json", before).write("after.json", after);
        let diff = "diff before.json after.json";
        assert_both_say(&folder, diff, "/conclusion", json!(conclusion), words);
    }
}
