//! What a submission must be, on a real repository.

use crate::support::{Repo, Run, finding, review, review_of};

#[test]
fn a_refusal_says_why_records_nothing_and_can_be_shown() {
    let repo = Repo::with_policy("");
    for (text, reason) in [
        ("The model timed out.".into(), "unknown_round: "),
        (review(&[4]), "schema: /findings/0/priority: "),
        (review(&[]).replace("is correct", "is incorrect"), "incorrect_without_findings: "),
        (review(&[1]).replace("src/", "../"), "bad_path: findings[0]: ../queue.txt:1 (RIGHT)"),
    ] {
        let run = repo.submit_text(text);
        run.assert_refused("invalid_candidate");
        assert!(run.stderr.contains(reason), "{run:#?}");
        assert_eq!(repo.run("loop show").ok()["staged_candidate"]["evaluation"]["valid"], false);
    }
    repo.submit_text(vec![b' '; (16 << 20) + 1]).assert_bad_input("at most 16 MiB");
    assert_eq!(repo.rounds(), 0);
}

#[test]
fn only_changes_to_tracked_files_outside_the_attestations_are_dirt() {
    let repo = Repo::with_policy("");
    repo.write(".github/reviews/note", "old");
    repo.commit();
    repo.write(".github/reviews/note", "new");
    repo.write("untracked", "");
    repo.submit(&[1]).ok();
    repo.write("src/queue.txt", "edited");
    repo.submit(&[]).assert_refused("dirty_worktree");
    repo.git(&["checkout", "src"]);
    assert_eq!(repo.run("loop resolve").ok()["decision"]["transition"], "review.converge");
    repo.git(&["mv", "src/queue.txt", ".github/reviews/queue.txt"]);
    repo.submit(&[]).assert_refused("dirty_worktree");
}

#[test]
#[cfg(unix)]
fn odd_paths_and_renames_anchor_whatever_the_git_settings() {
    let repo = Repo::with_policy("");
    let paths = ["b/f.txt", "say \"hi\".txt", "t\tab", "é.txt", "back\\slash"];
    paths.iter().for_each(|path| repo.write(path, "old\nkept\n"));
    repo.write("before.txt", "1\n2\n3\n4\n5\n6\n");
    repo.commit();
    repo.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    paths.iter().for_each(|path| repo.write(path, "new\nkept\n"));
    repo.git(&["mv", "before.txt", "after.txt"]);
    repo.write(".gitattributes", "* -diff\n");
    repo.commit();
    repo.write("../.gitconfig", "[color]\nui = always\n[diff]\nnoprefix\ncontext = 9\nrelative\n");

    let submit = |findings| {
        repo.write("../review.json", review_of(findings));
        let mut submit = repo.retrial("loop submit --actor me --findings ../../review.json");
        submit.envs([
            ("GIT_DIFF_OPTS", "-u9"),
            ("GIT_DIR", "none"),
            ("GIT_EXTERNAL_DIFF", "false"),
        ]);
        Run::of(submit.current_dir(repo.root.join("src")))
    };
    let mut findings: Vec<_> = paths
        .iter()
        .flat_map(|path| ["LEFT", "RIGHT"].map(|side| finding(1, path, side, 1)))
        .collect();
    findings.extend(["before.txt", "after.txt"].map(|path| finding(1, path, "LEFT", 6)));
    findings.push(finding(1, repo.root.join("after.txt").to_str().unwrap(), "RIGHT", 6));
    submit(findings.clone()).ok();
    for alone in findings {
        // Each is admitted by itself too, when only its own file is diffed.
        repo.run("loop reset --confirm").ok();
        submit(vec![alone]).ok();
    }
    for path in [":(glob)*", "-p", "b", "a\0b", &"long".repeat(50_000)] {
        submit(vec![finding(1, path, "RIGHT", 1)]).assert_refused("invalid_candidate");
    }
    submit(vec![finding(1, "b/f.txt", "RIGHT", 2)]).assert_refused("invalid_candidate");
    submit(vec![finding(1, "f.txt", "LEFT", 1)]).assert_refused("invalid_candidate");
}

#[test]
fn a_review_that_says_it_failed_can_block_but_is_no_clean_round() {
    let repo = Repo::with_policy("");
    let submit = |priorities: &[u8]| {
        let mut review: serde_json::Value = review(priorities).parse().unwrap();
        review["overall_explanation"] = "I could not review this change.".into();
        repo.write(".git/review.json", review.to_string());
        repo.run("loop submit --actor me --findings .git/review.json")
    };
    for priorities in [&[][..], &[3]] {
        submit(priorities).assert_refused("invalid_candidate");
    }
    assert_eq!(submit(&[1]).ok()["mode"], "findings-open");
}
