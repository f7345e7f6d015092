//! No round is lost or doubled, and a replay agrees with the loop that was run.

use std::{fs, process::Stdio, time::SystemTime};

use proptest::{prelude::*, test_runner::RngSeed};
use retrial_corpus::readers::boatstack::Store;
use retrial_harness::review_loop::Claim;
use retrial_live::review_loop::{Access, LoopLocation, Session};
use serde_json::{Value, json};

use crate::support::{Repo, review};

const STORE: &str = ".git/boatstack-review/fix-queue";

fn session(repo: &Repo) -> Session {
    let location =
        LoopLocation { repo: repo.root.clone(), delivery: None, base: "origin/main".into() };
    Session::open(&location, Access::Write).unwrap()
}

/// Makes only the first `writes` writes of a submission. Returns whether that was all of them.
fn interrupted_submit(repo: &Repo, priorities: &[u8], writes: usize) -> bool {
    let plan = session(repo)
        .plan_submission(review(priorities).into(), &Claim::default(), "test")
        .unwrap();
    let store = Store::at(repo.root.join(STORE));
    let all = plan.writes.len();
    plan.writes.into_iter().take(writes).for_each(|write| store.apply(write).unwrap());
    writes >= all
}

fn recover_if_told(repo: &Repo) {
    if repo.run("loop resolve").ok()["decision"]["kind"] == "FRONTIER" {
        repo.submit(&[]).assert_refused("recovery_pending");
        repo.run("loop recover --actor me").ok();
    }
}

#[test]
fn a_submission_that_is_interrupted_at_any_write_counts_once() {
    for writes in 0.. {
        let repo = Repo::with_policy("");
        let mut finished = false;
        // The second round repeats the first, so only its receipt shows whether it happened.
        for (earlier, priorities) in [&[1][..], &[1], &[]].into_iter().enumerate() {
            finished = interrupted_submit(&repo, priorities, writes);
            assert_eq!(repo.rounds(), earlier + usize::from(finished), "{writes} writes");
            recover_if_told(&repo);
            if !finished {
                repo.submit(priorities).ok();
            }
        }
        let rounds = json!([[0, 1, 0, 0], [0, 1, 0, 0], [0, 0, 0, 0]]);
        assert_eq!(repo.replayed(STORE)[0]["priorities"], rounds, "{writes} writes");
        repo.run("loop seal").ok();
        if finished {
            return;
        }
    }
}

/// Leaves the store as it is after the first write of `transition`.
fn mark_as_started(repo: &Repo, transition: &str) {
    let path = format!("{STORE}/store.json");
    let mut store: Value = serde_json::from_str(&repo.read(&path)).unwrap();
    store["state"]["revision"] = (store["state"]["revision"].as_u64().unwrap() + 1).into();
    store["state"]["recovery"] =
        json!({"prescription_id": "prx-0", "transition_id": transition, "reason": "started"});
    repo.write(path, store.to_string());
}

#[test]
fn an_interrupted_reopening_is_finished_even_if_recovery_is_interrupted_too() {
    let repo = Repo::with_policy("max_rounds = 1");
    repo.submit(&[1]).ok();
    assert_eq!(repo.submit(&[1]).ok()["escalation_reason"], "round_bound");
    mark_as_started(&repo, "review.reopen");
    mark_as_started(&repo, "review.recover");
    repo.edit();
    recover_if_told(&repo);
    repo.attest();
    let outcomes: Vec<_> = repo.replayed(STORE).iter().map(|l| l["outcome"].clone()).collect();
    assert_eq!(outcomes, ["escalated", "converged"]);
}

#[test]
fn a_round_that_boatstack_kept_through_a_recovery_does_not_stop_the_seal() {
    let repo = Repo::with_policy("");
    repo.submit(&[0]).ok();
    interrupted_submit(&repo, &[1], 4);
    let journal = repo.read(&format!("{STORE}/journal.json"));
    repo.edit();
    recover_if_told(&repo);
    repo.write(format!("{STORE}/journal.json"), journal);
    repo.attest();
    assert_eq!(repo.rounds(), 3);
}

#[test]
fn of_racing_submissions_exactly_those_that_succeed_are_rounds() {
    let repo = Repo::with_policy("stall_window = 99\nmax_rounds = 99");
    repo.write("../review.json", review(&[1]));
    let mut accepted = Vec::new();
    for _ in 0..4 {
        let mut submit = repo.retrial("loop submit --actor me --findings ../review.json");
        submit.stdout(Stdio::piped()).stderr(Stdio::null());
        for racer in [(); 3].map(|()| submit.spawn().unwrap()) {
            let output = racer.wait_with_output().unwrap();
            let answer: Value = serde_json::from_slice(&output.stdout).unwrap();
            match output.status.success() {
                true => accepted.push(answer["rounds"].as_array().unwrap().len()),
                false => assert_eq!(answer["decision"]["code"], "locked"),
            }
        }
    }
    accepted.sort_unstable();
    assert!(accepted.len() >= 4);
    assert_eq!(accepted, Vec::from_iter(1..=repo.rounds()));
    repo.edit();
    repo.attest();
}

#[test]
fn a_lock_stops_every_writer_and_does_not_outlive_its_holder() {
    let repo = Repo::with_policy("");
    let holder = session(&repo);
    repo.submit(&[1]).assert_refused("locked");
    for command in ["seal", "reopen --actor me", "recover --actor me", "reset --confirm"] {
        repo.run(&format!("loop {command}")).assert_refused("locked");
    }
    assert!(!repo.root.join(STORE).exists());
    assert_eq!(repo.rounds(), 0);
    drop(holder);

    let boatstacks = repo.root.join(STORE).join("lock");
    fs::create_dir_all(&boatstacks).unwrap();
    repo.submit(&[1]).assert_refused("locked");
    fs::File::open(boatstacks).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    repo.submit(&[1]).ok();
}

#[test]
fn a_round_that_boatstack_records_while_we_wait_for_a_review_is_not_overwritten() {
    let repo = Repo::with_policy("");
    let waiting = session(&repo);
    // Boatstack does not see the session's lock, and writes as this does.
    let theirs = waiting.plan_submission(review(&[1]).into(), &Claim::default(), "other").unwrap();
    let store = Store::at(repo.root.join(STORE));
    theirs.writes.into_iter().for_each(|write| store.apply(write).unwrap());
    let refusal = waiting.submit(review(&[]).into(), &Claim::default(), "test").unwrap_err();
    assert!(refusal.to_string().starts_with("locked: another command is changing this loop"));
    assert_eq!(repo.replayed(STORE)[0]["priorities"], json!([[0, 1, 0, 0]]));

    // The file that keeps Boatstack out is left only by a crash, and does not stop us.
    repo.write(format!("{STORE}/lock"), "");
    repo.submit(&[1]).ok();
    assert!(!repo.root.join(STORE).join("lock").exists());
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn a_replay_of_the_store_agrees_with_the_live_loop(
        reviews in prop::collection::vec(prop::collection::vec(0..4u8, 0..5), 1..9),
        (max_rounds, stall_window, clean_rounds) in (1..5u32, 1..5u32, 1..3u32),
        stall_rule in prop::sample::select(&["previous", "best"]),
        weights in prop::array::uniform4(1..5u32),
        blocking in prop::sample::subsequence(&["P0", "P1", "P2", "P3"], 1..=4),
    ) {
        let repo = Repo::with_policy(&format!(
            "max_rounds = {max_rounds}\nstall_window = {stall_window}\nweights = {weights:?}\n\
             clean_rounds = {clean_rounds}\nstall_rule = {stall_rule:?}\nblocking = {blocking:?}"
        ));
        let mut live: Vec<Value> = Vec::new();
        for priorities in reviews {
            if live.pop_if(|last| last[0] == "open").is_none() && !live.is_empty() {
                session(&repo).reopen("test").unwrap();
            }
            let answer = session(&repo).submit(review(&priorities).into(), &Claim::default(), "test").unwrap();
            let outcome = answer.mode.to_string().replace("findings-", "");
            live.push(json!([outcome, answer.rounds.len(), answer.escalation_reason]));
        }
        let ending = |of: &Value| json!([of["outcome"], of["round"], of["reason"]]);
        prop_assert_eq!(repo.replayed(STORE).iter().map(ending).collect::<Vec<_>>(), live);
    }
}
