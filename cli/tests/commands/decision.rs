//! `diff` answers whether the second side can be shipped.

use serde_json::{Value, json};

use crate::support::{Folder, bugs, loops, review};

const HEADER: &str = "case,finding,confidence,label";

/// A table of `cases` pull requests. `rows` gives the cells after `case`, with `;` between rows.
pub fn table(header: &str, cases: usize, rows: impl Fn(usize) -> &'static str) -> String {
    let of_case = |case| rows(case).split(';').map(move |row| (case, row));
    let all = (0..cases).flat_map(of_case).filter(|(_, row)| !row.is_empty());
    all.fold(format!("{header}\n"), |text, (case, row)| format!("{text}pr-{case},{row}\n"))
}

/// `text` without its line breaks.
pub fn unwrapped(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn diff(
    header: &str,
    before: fn(usize) -> &'static str,
    after: fn(usize) -> &'static str,
) -> Value {
    let folder = Folder::new();
    folder.write("a.csv", table(header, 60, before)).write("b.csv", table(header, 60, after));
    folder.json("diff a.csv b.csv")
}

fn recall(diff: &Value) -> Value {
    json!([diff["grounds"][0]["before"], diff["grounds"][0]["after"]])
}

#[test]
fn each_decision_leads_the_text_and_is_in_json() {
    let folder = Folder::new();
    folder.write("a.csv", table(HEADER, 60, |_| "a,0.9,true;b,0.9,true;x,0.9,false"));
    for (rows, decision, words) in [
        ("a,0.9,true;b,0.9,true", "better", "yes: it is better"),
        ("a,0.9,true;b,0.9,true;y,0.9,false", "no_worse", "yes: it is no worse"),
        ("a,0.9,true;x,0.9,false", "worse", "no: it is worse"),
        ("a,0.9,true", "trade_off", "your call: it is a trade-off"),
    ] {
        folder.write("b.csv", table(HEADER, 60, |_| rows));
        assert_eq!(folder.json("diff a.csv b.csv")["decision"], decision);
        let text = unwrapped(&folder.ok("diff a.csv b.csv"));
        assert!(
            text.starts_with(&format!("Diff from a.csv to b.csv Can I ship it? {words}")),
            "{text}"
        );
    }
    assert_eq!(folder.json("diff a.csv b.csv --margin 0.6")["decision"], "better");
    assert!(folder.refusal("diff a.csv b.csv --margin 10").contains("between 0 and 1"));
}

#[test]
fn as_many_more_pull_requests_as_it_asks_for_do_settle_it() {
    let folder = Folder::new();
    let answer = |cases| {
        let one_in_five = |missed| {
            table(HEADER, cases, move |case| match case % 5 == missed {
                true => "a,0.9,true",
                false => "a,0.9,true;b,0.9,true",
            })
        };
        folder
            .write("a.csv", one_in_five(0))
            .write("b.csv", one_in_five(1))
            .json("diff a.csv b.csv")
    };
    let few = answer(10);
    assert_eq!(few["decision"], "inconclusive");
    let more = few["more_pull_requests"].as_u64().unwrap() as usize;
    assert!(unwrapped(&folder.ok("diff a.csv b.csv")).contains(&format!("About {more} more pull")));
    assert_eq!(answer(10 + more)["decision"], "no_worse");
    assert_eq!(answer(10 + more / 4)["decision"], "inconclusive");
}

#[test]
fn no_bound_implies_a_share_outside_its_range() {
    let folder = Folder::new();
    folder
        .write("a.csv", table(HEADER, 3, |case| ["a,0.9,true", "a,0.1,true", "a,0.1,true"][case]));
    folder
        .write("b.csv", table(HEADER, 3, |case| ["a,0.1,true", "a,0.9,true", "a,0.1,true"][case]));
    let diff = folder.json("diff a.csv b.csv");
    let third = 1.0 / 3.0;
    assert_eq!(diff["decision"], "inconclusive");
    assert_eq!(diff["comparisons"][0]["interval"], json!({"low": -third, "high": 1.0 - third}));
    assert_eq!(diff["grounds"][0]["bounds"], diff["comparisons"][0]["interval"]);

    folder.write("retrial.toml", "[gate]\nmargin = 0.5").ok("gate a.csv --baseline base --update");
    let gate = unwrapped(&folder.exits(1, "gate b.csv --baseline base").stdout);
    assert!(
        gate.contains("0.333 to 0.333 on 3 pull requests; the loss could be all of it"),
        "{gate}"
    );
}

#[test]
fn silence_is_worse_with_or_without_an_empty_row() {
    let usual = |_| "a,0.9,true;x,0.9,false";
    let with_row = |case| if case % 10 < 3 { ",," } else { "a,0.9,true;x,0.9,false" };
    let without = |case| if case % 10 < 3 { "" } else { "a,0.9,true;x,0.9,false" };
    assert_eq!(diff(HEADER, usual, with_row)["decision"], "worse");
    assert_eq!(diff(HEADER, usual, without)["decision"], "worse");
    // Only a row shows that the first side ran there, and found nothing.
    assert_eq!(diff(HEADER, with_row, usual)["decision"], "better");
    assert_eq!(diff(HEADER, without, usual)["decision"], "no_worse");
}

#[test]
fn pull_requests_that_only_the_second_table_has_make_up_for_no_loss() {
    let before = |case| if case < 30 { "a,0.9,true;b,0.9,true" } else { "" };
    let diff = diff(HEADER, before, |_| "a,0.9,true");
    assert_eq!(diff["decision"], "inconclusive");
    assert_eq!(diff["lacks"], json!([{"lack": "rows", "cases": 30}]));
}

#[test]
fn unlabelled_findings_decide_nothing_unless_they_cancel_out() {
    let plain = |_| "a,0.9,true";
    let with_more = |_| "a,0.9,true;u,0.9,";
    for diff in [diff(HEADER, plain, with_more), diff(HEADER, with_more, plain)] {
        assert_eq!(diff["decision"], "inconclusive");
        assert_eq!(diff["lacks"], json!([{"lack": "labels", "findings": 60}]));
    }
    assert_eq!(diff(HEADER, with_more, with_more)["decision"], "no_worse");
    assert_eq!(diff(HEADER, |_| "a,0.9,true;u,0.9,;x,0.9,false", with_more)["decision"], "better");
    // A label on one side is a label for the same finding on the other.
    assert_eq!(diff(HEADER, plain, |_| "a,0.8,")["decision"], "no_worse");
    assert_eq!(diff(HEADER, |_| "1,0.9,true", |_| "1,0.8,")["decision"], "inconclusive");
}

#[test]
fn reviews_that_a_side_lacks_or_cannot_answer_must_not_matter() {
    let folder = Folder::new();
    let names = || (0..100).map(|case| format!("pr-{case}"));
    let confidences = [0.9, 0.1].into_iter().cycle();
    let reviews = names().zip(confidences).map(|(name, it)| review(&name, &[("real", it)]));
    let whole = Vec::from_iter(reviews);
    folder.write("a.json", json!(whole)).write("bugs.json", bugs(names()));
    for (affected, decision) in [(1, "no_worse"), (30, "inconclusive")] {
        let mut unknown = whole.clone();
        unknown[..affected].iter_mut().for_each(|review| review["verification"] = Value::Null);
        for after in [&unknown, &whole[affected..]] {
            folder.write("b.json", json!(after));
            for sides in ["a.json b.json", "b.json a.json"] {
                let diff = folder.json(&format!("diff {sides} --labels bugs.json"));
                assert_eq!(diff["decision"], decision, "{sides} {affected}");
            }
        }
    }
}

#[test]
fn a_judge_alone_decides_nothing_and_passes_a_gate_with_a_caveat() {
    let header = format!("{HEADER},labelled_by");
    let judged = diff(&header, |_| "a,0.9,true,model;x,0.9,false,model", |_| "a,0.9,true,model");
    assert_eq!([&judged["decision"], &judged["decision_by_judge"]], ["inconclusive", "better"]);

    // What the judge said of a finding that both publish makes no difference.
    let before = |_| "a,0.9,true,person;b,0.9,true,model;x,0.9,false,person";
    let checked = diff(&header, before, |_| "a,0.9,true,person;b,0.9,true,model");
    assert_eq!(json!([checked["decision"], checked["decision_by_judge"]]), json!(["better", null]));

    let folder = Folder::new();
    folder.write("a.csv", table(&header, 60, |_| "a,0.9,true,model"));
    assert!(
        unwrapped(&folder.ok("diff a.csv a.csv"))
            .contains("which nobody has checked, it is no worse")
    );
    folder.write("retrial.toml", "[gate]\nmargin = 0.1").ok("gate a.csv --baseline base --update");
    assert!(
        unwrapped(&folder.ok("gate a.csv --baseline base")).contains("rests on labels by a model")
    );
}

#[test]
fn a_bug_that_either_side_or_the_labels_know_of_counts_for_both() {
    assert_eq!(recall(&diff(HEADER, |_| "a,0.9,true", |_| "b,0.9,true")), json!([0.5, 0.5]));

    let titled = format!("{HEADER},title");
    let numbered_alike = diff(&titled, |_| "1,0.9,true,Leak", |_| "1,0.9,true,Race");
    assert_eq!(recall(&numbered_alike), json!([0.5, 0.5]));
    assert_eq!(numbered_alike["findings"]["lost"]["tp"], 60);
    assert_eq!(
        recall(&diff(&titled, |_| "1,0.9,true,Leak", |_| "2,0.9,true,leak")),
        json!([1.0, 1.0])
    );

    let folder = Folder::new();
    for (file, row) in
        [("a.csv", "a,0.9,true"), ("b.csv", "b,0.9,true"), ("c.csv", "c,0.9,true;d,0.9,true")]
    {
        folder.write(file, table(HEADER, 60, |_| row));
    }
    assert_eq!(recall(&folder.json("diff a.csv b.csv --labels c.csv")), json!([0.25, 0.25]));
}

#[test]
fn new_words_for_every_bug_do_not_halve_a_loss() {
    let folder = Folder::new();
    folder.write("a.csv", table(HEADER, 600, |_| "old,0.9,true"));
    folder.write(
        "b.csv",
        table(HEADER, 600, |case| if case % 8 == 0 { ",," } else { "new,0.9,true" }),
    );
    let diff = folder.json("diff a.csv b.csv");
    assert_eq!(diff["recall_if_reworded"], json!([1.0, 0.875]));
    assert_eq!(
        json!([diff["decision"], diff["lacks"]]),
        json!(["inconclusive", [{"lack": "matching_bugs"}]])
    );
}

#[test]
fn a_change_to_loops_alone_is_not_called_no_worse() {
    let folder = Folder::new();
    folder
        .write("a.csv", table(HEADER, 60, |_| "a,0.9,true"))
        .write("loops.json", loops(&[&[3, 2, 1, 0]]));
    for paths in ["loops.json", "loops.json a.csv"] {
        let diff = folder.json(&format!("diff {paths} --to convergence.max_rounds=2"));
        assert_eq!(
            json!([diff["decision"], diff["lacks"]]),
            json!(["inconclusive", [{"lack": "reviews"}]])
        );
    }
}

#[test]
fn two_reviewers_are_compared_where_both_reviewed() {
    let folder = Folder::new();
    let header = "case,reviewer,title,label,cost_usd";
    let rows = |case| match case {
        0..60 => "ann,Leak,true,1;ann,Typo,false,1;bob,It leaks,true,2;cy,Race,true,",
        _ => "ann,Leak,true,1",
    };
    folder.write("t.csv", table(header, 90, rows));
    // Nothing shows that a clean review by bob would have a row.
    assert_eq!(folder.json("diff t.csv --reviewers ann,bob")["decision"], "inconclusive");

    folder.write("t.csv", table(header, 90, rows) + "pr-99,bob,,,\n");
    let diff = folder.json("diff t.csv --tools Ann,bob");
    assert_eq!(json!([diff["decision"], diff["paired"]]), json!(["better", 60]));
    assert_eq!(recall(&diff), json!([1.0 / 3.0, 1.0 / 3.0]));
    assert_eq!(diff["recall_if_reworded"], json!([1.0, 1.0]));
    let text = unwrapped(&folder.ok("diff t.csv --reviewers ann,bob"));
    assert!(text.contains("Cost per review $1.00 -> $2.00"), "{text}");
    assert!(text.contains("Left out: 30 cases that only ann has"), "{text}");

    assert!(folder.refusal("diff t.csv --reviewers ann,eve").contains("have ann, bob, cy"));
    assert!(folder.refusal("diff t.csv --reviewers ann,ANN").contains("two different"));
}

#[test]
fn two_bots_of_a_github_export_are_compared() {
    let comment = |pull: u64, number: u64, bot: &str| {
        json!({
            "id": pull * 10 + number, "pull_request_review_id": pull * 10 + number,
            "pull_request_url": format!("https://api.github.com/repos/o/r/pulls/{pull}"),
            "user": {"login": format!("{bot}[bot]"), "type": "Bot"},
            "commit_id": "a".repeat(40), "original_commit_id": "a".repeat(40), "diff_hunk": "@@",
            "path": "a.rs", "line": number * 10, "body": format!("Fault {number}"),
        })
    };
    let of_pull = |pull| {
        [(1, "cursor"), (2, "coderabbitai"), (3, "coderabbitai")]
            .map(|(n, bot)| comment(pull, n, bot))
    };
    let folder = Folder::new();
    folder.write("comments.json", json!(Vec::from_iter((1..=40).flat_map(of_pull))));
    let findings = folder.json("findings comments.json")["findings"].take();
    let label = |it: &Value| format!("{},{},true\n", it["case"], it["finding"]);
    let labels: String = findings.as_array().unwrap().iter().map(label).collect();
    folder.write("labels.csv", format!("case,finding,label\n{labels}"));
    let diff =
        folder.json("diff comments.json --reviewers cursor[bot],coderabbit --labels labels.csv");
    assert_eq!(json!([diff["decision"], diff["paired"]]), json!(["better", 40]));
}
