//! A loop's history outlives its worktree, and counts once.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Repo, Run, review};

const STORES: &str = ".git/boatstack-review";

fn add_worktree(repo: &Repo, name: &str) {
    repo.git(&["worktree", "add", "--detach", &format!("../{name}")]);
}

fn remove_worktree(repo: &Repo, name: &str) {
    repo.git(&["worktree", "remove", "--force", &format!("../{name}")]);
}

fn run_in(repo: &Repo, worktree: &str, arguments: &str) -> Value {
    Run::of(repo.retrial(arguments).current_dir(repo.scratch.path().join(worktree))).ok()
}

/// Runs a command of the loop named `job`.
fn job(repo: &Repo, worktree: &str, command: &str) -> Value {
    run_in(repo, worktree, &format!("loop {command} --delivery job --actor me"))
}

fn submit(repo: &Repo, worktree: &str, priorities: &[u8]) {
    repo.write("../review.json", review(priorities));
    job(repo, worktree, "submit --findings ../review.json");
}

/// The id and the number of rounds of each loop under `paths`.
fn loops(repo: &Repo, worktree: &str, paths: &str) -> Vec<(String, usize)> {
    let replay = run_in(repo, worktree, &format!("replay {paths} --format json"));
    let summary = |found: &Value| {
        (found["id"].as_str().unwrap().into(), found["priorities"].as_array().unwrap().len())
    };
    let mut loops: Vec<_> = replay["loops"].as_array().unwrap().iter().map(summary).collect();
    loops.sort();
    loops
}

#[test]
fn reopened_and_archived_loops_are_found_from_any_worktree_after_theirs_is_removed() {
    let repo = Repo::with_policy("");
    add_worktree(&repo, "gone");
    add_worktree(&repo, "other");
    submit(&repo, "gone", &[]);
    job(&repo, "gone", "seal");
    job(&repo, "gone", "reopen");
    submit(&repo, "gone", &[1]);
    job(&repo, "gone", "reset --confirm");
    submit(&repo, "gone", &[0]);
    submit(&repo, "gone", &[1]);

    let all = loops(&repo, "repo", ".git/worktrees/gone/boatstack-review");
    assert_eq!(all.len(), 3);
    assert_eq!(all[0], ("job#1".into(), 2));
    assert!(all[1].0.starts_with("job-archived-") && all[2].0.ends_with("#2"), "{all:?}");
    assert_eq!(loops(&repo, "gone", STORES), all);
    assert_eq!(loops(&repo, "gone", &format!("{STORES}/job")), all[..1]);
    assert_eq!(
        loops(&repo, "repo", &format!("{STORES} .git/worktrees/gone/boatstack-review")),
        all
    );

    remove_worktree(&repo, "gone");
    for worktree in ["repo", "other"] {
        assert_eq!(loops(&repo, worktree, STORES), all);
        let calibration = run_in(&repo, worktree, &format!("calibrate {STORES} --format json"));
        assert_eq!(calibration["convergence"]["loops"], 3);
    }
    assert_eq!(loops(&repo, "other/src", &format!("../{STORES}/")), all);
}

#[test]
fn loops_with_one_name_and_the_same_rounds_are_all_kept_and_none_is_continued() {
    let repo = Repo::with_policy("");
    for count in 1..=2 {
        // Git gives the second worktree the first one's folder.
        add_worktree(&repo, "again");
        assert_eq!(job(&repo, "again", "status")["observation"]["rounds"], json!([]));
        submit(&repo, "again", &[1]);
        assert_eq!(loops(&repo, "again", STORES).len(), count);
        remove_worktree(&repo, "again");
    }
    add_worktree(&repo, "kept");
    submit(&repo, "kept", &[1]);
    submit(&repo, "repo", &[1]);
    let all = loops(&repo, "repo", STORES);
    assert_eq!(all.len(), 4);
    assert!(all[0].0 == "job#1" && all[1..].iter().all(|(id, _)| id.starts_with("job+")));
    assert_eq!(
        loops(&repo, "repo", &format!(".git/worktrees/kept/boatstack-review {STORES}")),
        all
    );
}

#[test]
fn what_another_tool_wrote_is_read_at_once_and_copied_by_the_next_command() {
    let repo = Repo::with_policy("");
    add_worktree(&repo, "linked");
    submit(&repo, "linked", &[0]);
    let copies = repo.root.join(STORES);
    let behind = repo.scratch.path().join("behind");
    fs::rename(&copies, &behind).unwrap();
    assert_eq!(loops(&repo, "repo", STORES), [("job#1".into(), 1)]);

    submit(&repo, "linked", &[1]);
    fs::remove_dir_all(&copies).unwrap();
    fs::rename(&behind, &copies).unwrap();
    assert_eq!(loops(&repo, "repo", STORES), [("job#1".into(), 2)]);

    repo.submit(&[1]).ok();
    remove_worktree(&repo, "linked");
    assert_eq!(loops(&repo, "repo", STORES), [("fix-queue#1".into(), 1), ("job#1".into(), 2)]);
}

#[test]
fn a_store_that_is_moved_to_the_main_worktree_counts_once() {
    let repo = Repo::with_policy("");
    add_worktree(&repo, "linked");
    submit(&repo, "linked", &[0]);
    let store = repo.root.join(".git/worktrees/linked/boatstack-review/job");
    fs::rename(store, repo.root.join(STORES).join("job")).unwrap();
    submit(&repo, "repo", &[1]);
    assert_eq!(loops(&repo, "linked", STORES), [("job#1".into(), 2)]);
}
