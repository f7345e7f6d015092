//! A review counts only for the change that it read.

use crate::support::{Repo, Run, review};

const BASE_FILE: &str = ".github/reviews/fix-queue.receipt.json.base";

/// A branch of two commits, so that `HEAD~1` is not its merge base.
fn branch() -> Repo {
    let repo = Repo::with_policy("");
    repo.edit();
    repo
}

/// A clean review whose explanation starts with `opening`.
fn clean(opening: &str) -> String {
    review(&[]).replace("Read every", &format!("{opening}\\nRead every"))
}

fn submit(repo: &Repo, review: &str, flags: &str) -> Run {
    repo.write("../review.json", review);
    repo.run(&format!("loop submit --actor test --findings ../review.json {flags}"))
}

fn id(repo: &Repo, revision: &str) -> String {
    repo.git(&["rev-parse", revision])
}

fn move_base(repo: &Repo, revision: &str) {
    repo.git(&["update-ref", "refs/remotes/origin/main", revision]);
}

#[test]
fn the_submit_command_is_bound_to_the_tree_and_the_merge_base() {
    let repo = branch();
    repo.write("../review.json", review(&[]));
    let outdated = repo.resolve("");
    repo.edit();
    repo.run(&outdated).assert_refused("other_tree");
    assert_eq!(repo.run("loop resolve").ok()["decision"]["code"], "other_tree");

    let outdated = repo.resolve("");
    move_base(&repo, "HEAD~1");
    repo.run(&outdated).assert_refused("other_base");
    assert_eq!(repo.run("loop resolve").ok()["decision"]["code"], "other_base");
    assert_eq!(repo.run(&repo.resolve("")).ok()["mode"], "converged");
}

#[test]
fn a_review_that_names_no_tree_is_of_the_one_that_was_resolved() {
    for between in ["loop status", "loop resolve", "loop reset --confirm"] {
        let repo = branch();
        repo.submit(&[1]).ok();
        repo.resolve("");
        repo.edit();
        repo.run(between).ok();
        repo.submit(&[]).assert_refused("other_tree");
        submit(&repo, &clean("Reworded."), "").assert_refused("other_tree");
    }
}

#[test]
fn a_new_review_after_a_refusal_counts_and_the_refused_one_never_does() {
    let repo = branch();
    repo.resolve("");
    repo.edit();
    repo.submit(&[]).assert_refused("other_tree");
    repo.resolve("");
    repo.submit(&[]).assert_refused("other_tree");
    repo.resolve("");
    repo.submit(&[1]).ok();

    // A round uses up what was handed out.
    repo.edit();
    assert_eq!(repo.submit(&[]).ok()["mode"], "converged");
}

#[test]
fn a_review_that_was_refused_for_another_reason_stays_bound_to_its_change() {
    let repo = branch();
    repo.write("src/queue.txt", "not committed\n");
    repo.submit(&[]).assert_refused("dirty_worktree");
    repo.edit();
    repo.submit(&[]).assert_refused("other_tree");

    repo.write("src/queue.txt", "not committed\n");
    submit(&repo, &clean("Another."), "--base HEAD~1").assert_refused("dirty_worktree");
    repo.git(&["checkout", "src"]);
    submit(&repo, &clean("Another."), "").assert_refused("other_base");
}

#[test]
fn a_review_that_names_no_merge_base_is_of_the_range_that_was_resolved() {
    let repo = branch();
    repo.resolve("--base HEAD~1");
    repo.resolve("");
    let tree = format!("--tree {}", id(&repo, "HEAD^{tree}"));
    submit(&repo, &clean("First."), "").assert_refused("other_base");
    submit(&repo, &clean("Second."), &tree).assert_refused("other_base");
}

#[test]
fn neither_a_new_commit_of_the_base_nor_a_reworded_one_voids_a_review() {
    let repo = branch();
    repo.resolve("");
    repo.git(&["commit", "--amend", "--message", "Reworded"]);
    let later = repo.git(&["commit-tree", "-p", "main", "-m", "Later", "main^{tree}"]);
    move_base(&repo, &later);
    repo.attest();
    assert!(!repo.root.join(BASE_FILE).exists());
    repo.run("loop verify").ok();
}

#[test]
fn a_review_that_names_its_tree_must_name_its_merge_base() {
    let repo = branch();
    repo.resolve("");
    let tree = id(&repo, "HEAD^{tree}");
    let of_the_first_release = clean(&format!("Reviewed tree: {tree}"));
    submit(&repo, &of_the_first_release, "").assert_refused("unknown_base");
    assert_eq!(repo.run("loop resolve").ok()["decision"]["code"], "unknown_base");
    let from = |revision| format!("--merge-base {}", id(&repo, revision));
    submit(&repo, &of_the_first_release, &from("HEAD~1")).assert_refused("other_base");
    submit(&repo, &of_the_first_release, &from("main")).ok();
}

#[test]
fn ids_count_as_people_and_models_write_them() {
    let repo = branch();
    let naming = |tree, base| {
        let tree = id(&repo, tree).to_uppercase();
        clean(&format!("Merge base: `{:.8}`.\\r\\nReviewed tree: {tree}", id(&repo, base)))
    };
    repo.submit_text(naming("HEAD~1^{tree}", "main")).assert_refused("other_tree");
    repo.submit_text(naming("HEAD^{tree}", "HEAD~1")).assert_refused("other_base");
    submit(&repo, &review(&[]), "--tree ''").assert_refused("other_tree");
    repo.submit_text(naming("HEAD^{tree}", "main")).ok();
}

#[test]
fn a_loop_against_a_nearer_base_does_not_attest_the_whole_branch() {
    let repo = branch();
    repo.git(&["branch", "parent", "HEAD~1"]);
    submit(&repo, &review(&[]), "--base parent").ok();
    repo.run("loop seal").assert_refused("base_moved");
    assert!(repo.run("loop seal --base parent").ok()["base_file"].is_string());
    repo.run("loop seal --base parent --output ../out/x.receipt.json").ok();
    repo.commit();
    for place in ["", "--receipt .github/reviews/fix-queue.receipt.json", "--dir ../out"] {
        repo.run(&format!("loop verify --base parent {place}")).ok();
        let failures = &repo.run(&format!("loop verify {place}")).json(1)["failures"];
        assert!(failures[0].as_str().unwrap().starts_with("other_base: "), "{failures}");
    }

    // Once the parent is squashed into the base, the review covers what is left.
    let squashed = repo.git(&["commit-tree", "-p", "main", "-m", "Squash", "parent^{tree}"]);
    let rebased = repo.git(&["commit-tree", "-p", &squashed, "-m", "Rebase", "HEAD^{tree}"]);
    repo.run(&format!("loop verify --base {squashed} --head {rebased}")).ok();

    repo.run("loop reopen --actor me").ok();
    repo.attest();
    assert!(!repo.root.join(BASE_FILE).exists());
    repo.run("loop verify").ok();
}
