//! `retrial review` and `retrial loop` together.

use serde_json::Value;

use crate::support::{Repo, RunOutput, Server, ServerAction, found, judged, nothing_found};

/// The usual repository, with a loop's policy and these settings in its base.
fn repo_with_loop(settings: &str) -> Repo {
    let repo = Repo::new();
    repo.git("switch --quiet main");
    assert!(repo.retrial("loop init").output().unwrap().status.success());
    repo.write("retrial.toml", settings);
    repo.commit("Policy");
    repo.git("rebase --quiet main discount");
    repo
}

fn review(repo: &Repo, script: impl IntoIterator<Item = ServerAction>, more: &str) -> RunOutput {
    let ran = repo.review(&Server::start(script), &format!("--format codex {more}"));
    assert_eq!(ran.code, 0, "{ran:?}");
    repo.write(".git/review.json", &ran.out);
    ran
}

fn run(repo: &Repo, command: &str) -> Value {
    let output = repo.retrial(&format!("loop {command} --base main")).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap()
}

fn submit(repo: &Repo, more: &str) -> Value {
    run(repo, &format!("submit --actor test --findings .git/review.json {more}"))
}

#[test]
fn a_branch_is_reviewed_fixed_sealed_and_verified() {
    let repo = repo_with_loop("");
    review(&repo, [found(), judged("confirmed")], "");
    assert_eq!(submit(&repo, "")["mode"], "findings-open");
    assert_eq!(run(&repo, "seal")["decision"]["code"], "not_converged");

    repo.write("src/cart.py", "def net_price(price, discount):\n    return -discount + price\n");
    repo.commit("Fix");
    review(&repo, [nothing_found()], "");
    assert_eq!(submit(&repo, "")["mode"], "converged");
    run(&repo, "seal");
    assert_eq!(run(&repo, "verify")["verified"], false);
    repo.commit("Attest");
    assert_eq!(run(&repo, "verify")["verified"], true);

    // The attestation is no part of the tree that a later review names.
    run(&repo, "reopen --actor test");
    review(&repo, [nothing_found(), nothing_found()], "");
    assert_eq!(submit(&repo, "")["mode"], "converged");
}

#[test]
fn a_review_counts_only_for_the_tree_that_it_read() {
    let repo = repo_with_loop("");
    review(&repo, [nothing_found()], "");
    repo.write("src/more.py", "pass\n");
    repo.commit("More");
    let now = format!("--tree {}", repo.git("rev-parse HEAD^{tree}"));
    for more in ["", &now] {
        assert_eq!(submit(&repo, more)["decision"]["code"], "other_tree");
    }
    review(&repo, [nothing_found()], "");
    let before = format!("--tree {}", repo.git("rev-parse HEAD~^{tree}"));
    assert_eq!(submit(&repo, &before)["decision"]["code"], "other_tree");
    assert_eq!(submit(&repo, &now)["mode"], "converged");
}

#[test]
fn a_review_of_the_last_commit_does_not_count_for_the_branch() {
    let repo = repo_with_loop("");
    repo.write("src/more.py", "pass\n");
    repo.commit("More");
    let server = Server::start([nothing_found()]);
    let partial = repo.review_command(&server, "--base HEAD~1 --format codex").output().unwrap();
    repo.write(".git/review.json", &RunOutput::from(partial).out);
    let whole = format!("--merge-base {}", repo.git("rev-parse main"));
    for more in ["", &whole] {
        assert_eq!(submit(&repo, more)["decision"]["code"], "other_base");
    }
    review(&repo, [nothing_found()], "");
    assert_eq!(submit(&repo, "")["mode"], "converged");
}

#[test]
fn a_utf16_policy_file_in_the_base_applies_to_a_review() {
    let repo = Repo::new();
    let text = "\u{feff}[severity]\r\nhigh = 'P0'\r\n".encode_utf16();
    repo.git("switch --quiet main");
    std::fs::write(repo.path("retrial.toml"), Vec::from_iter(text.flat_map(u16::to_le_bytes)))
        .unwrap();
    repo.commit("Policy");
    repo.git("rebase --quiet main discount");
    let ran = review(&repo, [found(), judged("confirmed")], "");
    assert!(ran.out.contains(r#""priority": 0"#) && !ran.err.contains("differs"), "{ran:?}");
}

#[test]
fn a_branch_cannot_weaken_its_own_review() {
    let repo = repo_with_loop("[severity]\nhigh = 'P0'\n");
    let priority = |more| {
        let ran = review(&repo, [found(), judged("confirmed")], more);
        let review: Value = serde_json::from_str(&ran.out).unwrap();
        (review["findings"][0]["priority"].as_u64(), ran.err.contains("differs from the base"))
    };
    assert_eq!(priority(""), (Some(0), false));
    repo.git("rm --quiet retrial.toml");
    assert_eq!(priority(""), (Some(0), true));
    for weak in ["[verification]\nmin_confidence = 0.99", "not toml", "[severity]\nhigh = 'P3'"] {
        repo.write("retrial.toml", weak);
        repo.commit("Weaken");
        assert_eq!(priority(""), (Some(0), true), "{weak}");
    }
    assert_eq!(submit(&repo, "")["mode"], "findings-open");
    assert_eq!(priority("--policy retrial.toml"), (Some(3), false));
    assert_eq!(priority("--set severity.high=P2"), (Some(2), true));
}

#[test]
fn a_policy_file_outside_the_repository_is_the_users_own() {
    let repo = Repo::new();
    let home = Repo::new();
    home.write("retrial.toml", "[severity]\nhigh = 'P2'");
    let server = Server::start([found(), judged("confirmed")]);
    let mut command = home.review_command(&server, "--base main --format codex --repo");
    let ran = RunOutput::from(command.arg(repo.path("")).output().unwrap());
    assert!(ran.out.contains(r#""priority": 2"#), "{ran:?}");
}

#[test]
fn a_clean_review_that_left_things_out_by_design_is_admitted() {
    let repo = repo_with_loop("");
    repo.write("logo.png", "\0");
    repo.write("auth/login.py", "pass\n");
    repo.commit("More");
    let ran = review(&repo, [nothing_found()], "--set budget.max_model_requests=4");
    assert!(ran.out.contains("was skipped") && ran.out.contains("logo.png"), "{ran:?}");
    assert_eq!(submit(&repo, "")["mode"], "converged");
}
