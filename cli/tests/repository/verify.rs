//! Attestations.

use crate::support::{Repo, Run};

const ATTESTATION: &str = ".github/reviews/fix-queue.receipt.json";

#[track_caller]
fn assert_fails(run: &Run, code: &str) {
    assert!(run.json(1)["failures"][0].as_str().unwrap().starts_with(code), "{run:#?}");
}

#[test]
fn attestations_come_from_the_head_commit_and_not_the_checkout() {
    let repo = Repo::with_policy("");
    repo.submit(&[]).ok();
    repo.run("loop seal").ok();
    assert_fails(&repo.run("loop verify"), "no_attestation");
    assert_fails(&repo.run(&format!("loop verify --receipt {ATTESTATION}")), "no_attestation");
    repo.commit();
    repo.git(&["checkout", "main"]);
    repo.run("loop verify --head fix/queue").ok();
    repo.run(&format!("loop verify --head fix/queue --receipt ./{ATTESTATION}")).ok();
}

#[test]
fn every_attestation_is_tried_and_each_strictly() {
    let repo = Repo::with_policy("");
    repo.attest();
    let good = repo.read(ATTESTATION);
    let stale = good.replace("fingerprint\": \"", "fingerprint\": \"0");
    repo.write(".github/reviews/a.receipt.json", stale);
    repo.commit();
    assert_eq!(repo.run("loop verify").ok()["receipt_path"], ATTESTATION);
    for bad in [
        format!("{good}junk"),
        good.replace("reviewed_tree", "Reviewed_Tree"),
        good.replace('{', "{\"extra\": 1,"),
    ] {
        repo.write(ATTESTATION, bad);
        repo.commit();
        let run = repo.run("loop verify");
        assert_fails(&run, "program_mismatch");
        assert!(run.stdout.contains("not a well-formed attestation"));
    }
}

#[test]
fn an_attestation_outside_the_repository_is_read_from_disk() {
    let repo = Repo::with_policy("");
    repo.submit(&[]).ok();
    repo.run("loop seal --output ../out/x.receipt.json").ok();
    for flag in ["--receipt ../out/x.receipt.json", "--dir ../out"] {
        assert!(repo.run(&format!("loop verify {flag}")).stdout.contains("\"verified\": true"));
    }
}

#[test]
fn the_reviewed_tree_is_the_one_git_would_write() {
    let repo = Repo::with_policy("");
    repo.git(&["rm", "-r", ".github"]);
    repo.commit();
    let tree = repo.git(&["rev-parse", "HEAD^{tree}"]);
    repo.write(".github/reviews/deep/note", "");
    repo.commit();
    assert_eq!(repo.run("loop verify").json(1)["reviewed_tree"], tree);
}

#[test]
#[cfg(unix)]
fn a_branch_cannot_redirect_the_seal() {
    let repo = Repo::with_policy("");
    std::os::unix::fs::symlink(repo.scratch.path(), repo.root.join(".github/reviews")).unwrap();
    repo.commit();
    repo.submit(&[]).ok();
    repo.run("loop seal").assert_bad_input("symbolic link");
}

#[test]
fn an_edited_store_is_not_sealed() {
    let repo = Repo::with_policy("");
    repo.submit(&[1]).ok();
    repo.edit();
    repo.submit(&[2]).ok();
    for (file, from, to) in [
        ("store.json", "\"satisfied\"", "\"other\""),
        ("store.json", "\"revision\": 5", "\"revision\": 7"),
        ("journal.json", "\"review.findings.record\"", "\"review.escalate\""),
        ("journal.json", "0,\n        1,\n        0\n", "0,\n        0,\n        0\n"),
    ] {
        let path = format!(".git/boatstack-review/fix-queue/{file}");
        let intact = repo.read(&path);
        repo.write(&path, intact.replacen(from, to, 1));
        repo.run("loop seal").assert_refused("broken_receipt");
        repo.write(&path, intact);
    }
    repo.run("loop seal").ok();
}
