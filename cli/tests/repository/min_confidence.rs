//! `convergence.min_confidence` in a live loop, and in the replay of its store.

use serde_json::json;

use crate::support::{Repo, finding, review_of};

fn p1_findings(confidences: &[f64]) -> String {
    let with = |&confidence: &f64| {
        let mut found = finding(1, "src/queue.txt", "RIGHT", 1);
        found["confidence_score"] = confidence.into();
        found["title"] = format!("An entry is lost at {confidence}").into();
        found
    };
    review_of(confidences.iter().map(with).collect())
}

#[test]
fn doubtful_findings_do_not_block_live_or_in_replay() {
    let repo = Repo::with_policy("min_confidence = 0.7");
    let first = repo.submit_text(p1_findings(&[0.69, 0.7])).ok();
    assert_eq!(first["rounds"][0]["blocking_measure"], 100);
    repo.edit();
    assert_eq!(repo.submit_text(p1_findings(&[0.69])).ok()["mode"], "converged");
    repo.run("loop seal").ok();
    let store = ".git/boatstack-review/fix-queue";
    for path in [store, &format!("{store}/sealed-receipt.json")] {
        let replayed = &repo.replayed(path)[0];
        assert_eq!((&replayed["outcome"], &replayed["round"]), (&json!("converged"), &json!(2)));
    }
    let unset = repo.replayed(&format!("{store} --set convergence.min_confidence=unset"));
    assert_eq!(unset[0]["outcome"], "open");
}

#[test]
fn a_stall_is_judged_on_the_findings_that_block() {
    let repo = Repo::with_policy("min_confidence = 0.7");
    let modes = [&[0.9, 0.1, 0.2][..], &[0.9, 0.1], &[0.9]].map(|confidences| {
        repo.edit();
        repo.submit_text(p1_findings(confidences)).ok()["mode"].take()
    });
    assert_eq!(modes, ["findings-open", "findings-open", "escalated"]);
}

#[test]
fn a_finding_without_a_confidence_blocks() {
    let repo = Repo::with_policy("min_confidence = 0.7");
    let printed = "- [P1] Keep the entry — src/queue.txt:1-1\n  It is removed first.\n";
    assert_eq!(repo.submit_text(printed).ok()["mode"], "findings-open");
    assert_eq!(repo.replayed(".git/boatstack-review")[0]["outcome"], "open");
}

#[test]
fn it_is_in_the_fingerprint_only_when_set() {
    let fingerprint =
        |settings| Repo::with_policy(settings).run("loop status").ok()["program"].take();
    assert_eq!(fingerprint("min_confidence = \"unset\""), fingerprint(""));
    assert_ne!(fingerprint("min_confidence = 0.7"), fingerprint(""));
}
