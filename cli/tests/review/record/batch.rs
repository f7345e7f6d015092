//! `record --cases`.

use serde_json::json;

use super::{REVIEWER, finds, run, titles};
use crate::{
    batch::repo_with_cases,
    support::{Repo, RunOutput, Server},
};

/// Runs the batch, and counts its requests.
fn batch(repo: &Repo, more: &str, script: &str) -> (RunOutput, usize) {
    let server = Server::side_by_side(|_| finds());
    let ran =
        run(repo, &format!("record --upstream {} --cases corpus.json {more}", server.url), script);
    (ran, server.seen().len())
}

#[test]
fn each_run_has_a_worktree_of_its_commit_that_is_gone_afterwards() {
    let repo = repo_with_cases(&["a", "../b"]);
    let base = repo.git("rev-parse main");
    repo.git("switch --quiet main");
    let script = format!(
        "grep -q 'price + d' src/cart.py && [ {{base}} = {base} ] && [ ! -e litter ] && touch litter && {REVIEWER}"
    );
    let (ran, requests) = batch(&repo, "--output out --repeat 3", &script);
    assert!(ran.code == 0 && requests == 6 && ran.err.contains("6 of 6 runs"), "{ran:?}");
    assert_eq!(repo.git("worktree list").lines().count(), 1);
    assert!(!repo.path("litter").exists());
    assert_eq!(repo.json("diff out out")["runs"], json!([3, 3]));
    assert_eq!(repo.json("replay out")["inputs"]["notes"], json!([]));
}

#[test]
fn it_stops_at_its_total_cost_and_pays_for_no_reply_twice() {
    let repo = repo_with_cases(&["a", "b", "c"]);
    let script =
        format!("ask plan >/dev/null; ask read >/dev/null; echo '{}'", super::review(&["Found"]));
    let (ran, requests) = batch(&repo, "--output out --jobs 1 --max-total-cost-usd 0.03", &script);
    assert!(ran.code == 1 && requests == 3 && ran.err.contains("add --resume"), "{ran:?}");
    assert!(batch(&repo, "--output out", &script).0.err.contains("already exists"));
    let (ran, requests) = batch(&repo, "--output out --resume", &script);
    assert_eq!((ran.code, requests), (0, 3), "{ran:?}");
    let traces = repo.json("replay out")["traces"].clone();
    assert_eq!(json!([0, 1, 2].map(|case| &traces[case]["cost_usd"])), json!([0.02, 0.02, 0.02]));
}

#[test]
fn a_reviewer_that_fails_on_one_case_leaves_it_without_a_review() {
    let repo = repo_with_cases(&["a"]);
    let (ran, _) = batch(&repo, "--output out", "echo 'No such model' >&2; exit 1");
    assert!(ran.code == 1 && ran.err.contains("its last message was: No such model"), "{ran:?}");
    assert_eq!(batch(&repo, "--output out --resume", REVIEWER).0.code, 0);
    assert_eq!(titles(&repo, "out"), json!(["The discount is added"]));
}

#[test]
fn the_folders_of_shards_read_as_one_run() {
    let repo = repo_with_cases(&["a", "b", "c", "d", "e"]);
    batch(&repo, "--output whole", REVIEWER);
    let shard =
        |number| batch(&repo, &format!("--output shards/{number} --shard {number}/4"), REVIEWER);
    let shards = [1, 2, 3, 4].map(shard);
    assert!(shards.iter().all(|(ran, requests)| ran.code == 0 && *requests < 5), "{shards:?}");
    let diff = repo.json("diff whole shards");
    assert_eq!(
        json!([diff["conclusion"], diff["paired"], diff["runs"]]),
        json!(["same", 5, [1, 1]])
    );
}

#[test]
fn the_corpus_scores_the_recordings() {
    let repo = repo_with_cases(&["a", "b"]);
    let bug = json!({"id": "sign", "path": "src/cart.py", "side": "RIGHT", "lineStart": 2, "lineEnd": 2, "requiredTermGroups": [["discount"]]});
    let other = json!({"id": "other", "path": "src/till.py", "side": "RIGHT", "lineStart": 1, "lineEnd": 9});
    let cases = json!([{"id": "a", "labels": [bug]}, {"id": "b", "labels": [bug, other]}]);
    repo.write("bugs.json", &json!({"cases": cases}).to_string());
    batch(&repo, "--output out --repeat 2", REVIEWER);
    let grounds = &repo.json("diff out out --labels bugs.json")["grounds"];
    assert_eq!(json!([grounds[0]["after"], grounds[1]["after"]]), json!([2.0 / 3.0, 1.0]));
}

#[test]
fn a_case_that_the_reviewer_passes_over_stops_no_other() {
    let repo = repo_with_cases(&["a", "b"]);
    let script = format!("mkdir {} || {REVIEWER}", repo.path("first").display());
    let (ran, requests) = batch(&repo, "--output out --jobs 1", &script);
    assert!(ran.code == 1 && requests == 1 && ran.err.contains("it asked no model"), "{ran:?}");
    assert!(batch(&repo, "--output other", "true").0.err.contains("no request came through"));
    assert!(
        batch(&repo, "--output third --findings /tmp/out.json", REVIEWER)
            .0
            .err
            .contains("share one file")
    );
}
