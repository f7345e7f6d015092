//! A finding that is withheld, unverified or a duplicate never lets a bug pass.

use serde_json::{Value, json};

use crate::support::{Repo, RunOutput, Server, finding, nothing_found, refuse, say};

type Judge = fn(u64) -> (&'static str, f64);

/// A change that adds 30 lines to `sums.py`.
fn repo() -> Repo {
    let repo = Repo::new();
    repo.write("sums.py", &"x = 1\n".repeat(30));
    repo.commit("Sums");
    repo
}

/// A model that first finds these, by line and severity, and then judges each by its line.
fn model(found: &[(u32, &str)], judge: Judge) -> Server {
    let found = found.iter().map(|&(line, severity)| {
        let mut found = finding("sums.py", line, severity)["findings"][0].take();
        found["title"] = format!("Sum {line} is wrong").into();
        found
    });
    let mut answer = Some(json!({"summary": "Some bugs.", "findings": found.collect::<Value>()}));
    Server::answering(move |request| {
        request.verdicts(judge).or_else(|| answer.take().map(say)).unwrap_or_else(nothing_found)
    })
}

/// Reviews for a loop, and replays the recording: what was printed, the review's row and the loop's.
fn review(server: &Server, more: &str) -> (RunOutput, Value, Value) {
    let repo = repo();
    let ran = repo.review(server, &format!("--format codex --record run.jsonl {more}"));
    let mut replay = repo.json("replay run.jsonl");
    (ran, replay["reviews"][0].take(), replay["loops"][0].take())
}

#[track_caller]
fn assert_no_round((ran, _, replayed_loop): &(RunOutput, Value, Value), reason: &str) {
    assert_eq!((ran.code, ran.out.as_str()), (1, ""), "{ran:?}");
    assert!(ran.err.contains(reason), "{ran:?}");
    assert_eq!(replayed_loop["outcome"], "undetermined");
}

#[test]
fn a_withheld_finding_is_no_clean_round_if_it_would_block() {
    let unsure: Judge = |_| ("confirmed", 0.79);
    let withheld = review(&model(&[(1, "blocker")], unsure), "");
    assert_no_round(&withheld, "sums.py:1 (Sum 1 is wrong) was confirmed at 0.79");

    let medium = || model(&[(1, "medium")], unsure);
    assert!(review(&medium(), "").0.out.contains("patch is correct"));
    for blocks_medium in ["convergence.blocking=P0,P1,P2", "severity.medium=P1"] {
        assert_no_round(&review(&medium(), &format!("--set {blocks_medium}")), "confirmed at 0.79");
    }
    let lenient = review(&model(&[(1, "blocker")], unsure), "--set verification.strict=false");
    assert!(lenient.0.out.contains("patch is correct"));
}

#[test]
fn a_blocking_finding_past_the_cap_is_no_clean_round() {
    let server = model(&[(1, "high"), (2, "low")], |_| ("confirmed", 0.9));
    let settings = "--set verification.max_findings=1 --set severity.high=P3 --set severity.low=P0";
    assert_no_round(&review(&server, settings), "finding_cap");
}

#[test]
fn of_duplicates_in_one_answer_the_most_severe_is_kept() {
    let (ran, row, _) =
        review(&model(&[(1, "medium"), (1, "blocker")], |_| ("confirmed", 0.9)), "");
    assert!(ran.out.contains("patch is incorrect") && ran.out.contains(r#""priority": 0"#));
    assert_eq!(row["fates"].as_array().unwrap().len(), 1);
}

#[test]
fn of_duplicates_from_two_phases_the_most_severe_is_published() {
    let repo = repo();
    repo.write("auth/login.py", "pass\n");
    repo.commit("Login");
    let mut severities = ["medium", "blocker"].into_iter();
    let server = Server::answering(move |request| {
        let verdicts = request.verdicts(|_| ("confirmed", 0.9));
        verdicts.unwrap_or_else(|| say(finding("auth/login.py", 1, severities.next().unwrap())))
    });
    let ran = repo.review(&server, "--format codex --record run.jsonl --parallel 1");
    assert!(ran.out.contains("patch is incorrect"), "{ran:?}");
    let row = &repo.json("replay run.jsonl")["reviews"][0];
    assert_eq!(row["published"], json!(["GASTON-CANDIDATE-2"]));
    assert_eq!(row["fates"][0]["duplicate_of"], "GASTON-CANDIDATE-2");
}

#[test]
fn every_finding_is_verified_however_many_there_are() {
    let found: Vec<_> = (1..=15).map(|line| (line, "high")).collect();
    let last_is_real: Judge = |line| (if line == 15 { "confirmed" } else { "refuted" }, 0.9);
    let (ran, row, _) = review(&model(&found, last_is_real), "");
    assert!(ran.out.contains("Sum 15 is wrong") && ran.out.contains("patch is incorrect"));
    assert_eq!(row["merge_verdict"]["conclusion"], "failure");

    let no_budget_for_all =
        review(&model(&found, last_is_real), "--set budget.max_model_requests=2");
    assert_no_round(&no_budget_for_all, "sums.py:15 (Sum 15 is wrong) undecided");
    assert_eq!(no_budget_for_all.1["merge_verdict"]["conclusion"], "neutral");
}

#[test]
fn a_finding_off_the_diff_is_never_a_success_and_no_clean_round_if_it_would_block() {
    let astray = || model(&[(99, "medium")], |_| unreachable!());
    let (ran, row, _) = review(&astray(), "");
    assert!(ran.out.contains("patch is correct"), "{ran:?}");
    assert_eq!(row["merge_verdict"]["cause"], "unverified_finding");
    assert_no_round(&review(&astray(), "--set severity.medium=P1"), "sums.py:99");
}

#[test]
fn an_open_finding_is_a_failure_whatever_else_is_in_doubt() {
    let doubts: [Judge; 2] = [
        |line| ("confirmed", if line == 1 { 0.9 } else { 0.5 }),
        |line| (if line == 1 { "confirmed" } else { "garbled" }, 0.9),
    ];
    for judge in doubts {
        let (_, row, _) = review(&model(&[(1, "blocker"), (2, "low")], judge), "");
        assert_eq!(row["merge_verdict"], json!({"conclusion": "failure", "open_findings": 1}));
    }
}

#[test]
fn a_finding_that_an_earlier_head_left_open_fails_a_doubtful_review() {
    let repo = repo();
    repo.review(&model(&[(1, "high")], |_| ("confirmed", 0.9)), "");
    repo.write("auth/login.py", "pass\n");
    repo.commit("Login");
    let ran = repo.review(&Server::start([nothing_found(), refuse(403, "no")]), "");
    assert!(ran.out.contains("neutral"), "{ran:?}");
    let totals = &repo.json("replay .private")["totals"]["reviews"]["verdicts"];
    assert_eq!((&totals["failure"], &totals["neutral"]), (&json!(2), &json!(0)), "{totals}");
}
