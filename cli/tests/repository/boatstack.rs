//! Files that Boatstack itself wrote, and a store from each release of ours.

use std::{collections::BTreeMap, fs, path::Path};

use retrial_corpus::{Body, Case, Inputs, Inventory, LoopEnd, ReadOptions};
use retrial_harness::review_loop::{FullReceipt, canonical};
use serde_json::Value;

use crate::support::{Repo, Run, review};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/loop");
const STORES: &str = ".git/boatstack-review";

/// A clone of the bundle, with every one of Boatstack's stores in place.
fn taken_over() -> Repo {
    let repo = Repo::empty();
    repo.git(&[
        "fetch",
        &format!("{FIXTURES}/sealed.bundle"),
        "refs/heads/*:refs/remotes/origin/*",
    ]);
    repo.git(&["checkout", "--detach", "origin/main"]);
    let files = zstd::decode_all(fs::File::open(format!("{FIXTURES}/boatstack.json.zst")).unwrap());
    let files: BTreeMap<String, String> = serde_json::from_slice(&files.unwrap()).unwrap();
    files.iter().for_each(|(path, text)| repo.write(format!("{STORES}/{path}"), text));
    repo
}

fn stored(repo: &Repo, path: &str) -> Value {
    serde_json::from_str(&repo.read(&format!("{STORES}/{path}"))).unwrap()
}

fn read(path: impl AsRef<Path>) -> (Vec<Case>, Inventory) {
    let inputs = Inputs::open(&[path.as_ref().into()], &[]).unwrap();
    inputs.read(&ReadOptions::default(), &|_| {}, |case| case)
}

#[test]
fn verify_agrees_on_every_head_of_the_bundle() {
    let repo = taken_over();
    for case in stored(&repo, "sealed.expected.json")["cases"].as_array().unwrap() {
        let run = repo.run(&format!("loop verify --base {} --head {}", case["base"], case["head"]));
        let got = run.json(case["exit"].as_i64().unwrap() as i32);
        for key in ["verified", "receipt_path", "reviewed_tree", "program_fingerprint"] {
            assert_eq!(got[key], case[key], "{key} of {}", case["name"]);
        }
        let code =
            |failure: &Value| failure.as_str().map(|f| f.split(':').next().unwrap().to_owned());
        assert_eq!(code(&got["failures"][0]), code(&case["failures"][0]));
    }
}

#[test]
fn every_store_opens_and_says_how_each_generation_ended() {
    let repo = taken_over();
    let (cases, inventory) = read(repo.root.join(STORES));
    assert_eq!((inventory.errors, inventory.notes), (Vec::new(), Vec::new()));
    let ends = cases.iter().map(|case| match &case.body {
        Body::Loop(recorded) => (case.id.as_str(), recorded.end),
        other => panic!("{other:?}"),
    });
    let expected = [
        ("converged-residuals#1", LoopEnd::Converged),
        ("open#1", LoopEnd::Running),
        ("reopened#1", LoopEnd::Escalated),
        ("reopened#2", LoopEnd::Converged),
        ("round-bound#1", LoopEnd::Escalated),
        ("sealed#1", LoopEnd::Converged),
        ("stalled#1", LoopEnd::Escalated),
    ];
    assert_eq!(ends.collect::<Vec<_>>(), expected);
    for (id, _) in expected {
        let (name, _) = id.split_once('#').unwrap();
        let status = repo.run(&format!("loop status --delivery {name}")).ok();
        assert_eq!(status["state"], stored(&repo, &format!("{name}/store.json"))["state"]);
        assert_eq!(status["program_stale"], false);
        repo.run(&format!("loop show --delivery {name}")).ok();
    }
}

#[test]
fn the_open_store_is_continued_to_the_attestation_that_boatstack_committed() {
    let repo = taken_over();
    let journal = stored(&repo, "open/journal.json");
    repo.git(&["checkout", "-b", "open", journal["rounds"][1]["head_commit"].as_str().unwrap()]);
    assert_eq!(repo.run("loop resolve").ok()["decision"]["code"], "invalid_candidate");
    let before = repo.read(&format!("{STORES}/open/store.json"));
    repo.git(&["reset", "--hard", "origin/sealed~2"]);
    repo.write("../review.json", review(&[]));
    assert_eq!(repo.run(&repo.resolve("")).ok()["rounds"][2]["index"], 3);
    let (_, receipts) =
        before.trim_end_matches(['\n', ' ', '}', ']']).split_once("receipts").unwrap();
    assert!(repo.read(&format!("{STORES}/open/store.json")).contains(receipts));
    repo.run("loop seal").ok();
    let theirs = repo.git(&["show", "origin/sealed:.github/reviews/sealed.receipt.json"]);
    assert_eq!(repo.read(".github/reviews/open.receipt.json"), theirs + "\n");
}

#[test]
fn the_same_rounds_give_the_same_journal_observations_and_receipt() {
    let repo = taken_over();
    let journal = repo.read(&format!("{STORES}/sealed/journal.json"));
    let theirs = stored(&repo, "sealed/sealed-receipt.json");
    fs::rename(repo.root.join(STORES).join("sealed"), repo.scratch.path().join("theirs")).unwrap();
    let which = "--delivery sealed --base main --actor me";
    repo.git(&["branch", "--force", "main", "origin/main"]);
    for (number, round) in theirs["rounds"].as_array().unwrap().iter().enumerate() {
        repo.git(&["checkout", "--detach", round["head_commit"].as_str().unwrap()]);
        let review = format!("../theirs/rounds/{}.json", round["candidate_fingerprint"]);
        let ours = repo.run(&format!("loop submit {which} --findings {review}")).ok();
        for key in ["prior_observation", "result_observation", "effects", "capabilities"] {
            assert_eq!(ours["receipt"][key], theirs["kernel_receipts"][number][key], "{key}");
        }
    }
    assert_eq!(repo.read(&format!("{STORES}/sealed/journal.json")), journal);
    repo.run(&format!("loop seal {which}")).ok();
    let mut ours = stored(&repo, "sealed/sealed-receipt.json");
    for timed in ["kernel_receipts", "sealed_at", "fingerprint"] {
        ours[timed] = theirs[timed].clone();
    }
    assert_eq!(ours, theirs);
}

/// Checks that a full receipt recomputes, is written back byte for byte, and reads as a loop.
fn check_receipt(path: &Path, id: &str) {
    let text = fs::read_to_string(path).unwrap();
    let receipt: FullReceipt = serde_json::from_str(&text).unwrap();
    assert_eq!(receipt.check(), Ok(()));
    assert_eq!(canonical::stored(&receipt), text);
    let (cases, inventory) = read(path);
    assert_eq!((cases[0].id.as_str(), inventory.notes.len()), (id, 0));
}

#[test]
fn a_full_receipt_is_one_loop_under_its_own_policy() {
    let repo = taken_over();
    let path = repo.root.join(STORES).join("reopened/sealed-receipt.json");
    check_receipt(&path, "reopened#2");
    let edited = fs::read_to_string(&path).unwrap().replace("window\": 3", "window\": 5");
    repo.write(&path, edited);
    let (cases, inventory) = read(&path);
    assert_eq!(cases[0].origin.settings.0[0].to_string(), "convergence.stall_window=5");
    assert!(inventory.notes[0].message.to_string().contains("does not match its fingerprint"));
}

#[test]
#[ignore = "reads other people's files, which are not in this repository"]
fn a_real_receipt_of_the_older_form_recomputes() {
    let real = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/real/boatstack");
    check_receipt(
        &real.join("speed-up-local-test-runner.receipt.json"),
        "speed-up-local-test-runner#1",
    );
}

#[test]
fn files_without_rounds_and_damaged_stores_are_explained() {
    let repo = taken_over();
    repo.git(&["checkout", "--detach", "origin/sealed"]);
    let (cases, inventory) = read(repo.root.join(".github/reviews/sealed.receipt.json"));
    assert!(cases.is_empty() && inventory.notes[0].message.to_string().contains("no rounds"));

    let error = |path: &str| read(repo.root.join(STORES).join(path)).1.errors[0].to_string();
    assert!(error("open/journal.json").ends_with("name its folder"));
    let journal = format!("{STORES}/open/journal.json");
    repo.write(&journal, repo.read(&journal).replace("version\": 1", "version\": 2"));
    assert!(error("open").contains("schema_version: version 2"));
    fs::remove_file(repo.root.join(journal)).unwrap();
    assert!(error("open").contains("journal.json: missing"));
    repo.run("loop status --delivery open").assert_bad_input("journal.json: missing");
    repo.run("loop reset --delivery open --confirm").ok();
}

#[test]
fn a_version_1_store_of_ours_replays_under_its_recorded_settings() {
    let mut replay = Repo::empty().retrial("replay store-v1 --format json");
    let recorded = &Run::of(replay.current_dir(FIXTURES)).ok()["loops"][0];
    // Under the default `clean_rounds` it would converge a round sooner.
    assert_eq!((&recorded["outcome"], &recorded["round"]), (&"converged".into(), &3.into()));
}
