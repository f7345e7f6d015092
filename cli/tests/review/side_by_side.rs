//! Requests overlap, and nothing depends on the order in which their replies arrive.

use std::{
    collections::BTreeSet,
    hash::{DefaultHasher, Hash, Hasher},
    sync::{Arc, Condvar, Mutex},
    thread,
    time::Duration,
};

use retrial_replay::recording::replay;
use serde_json::{Value, json};

use crate::{
    batch::repo_with_cases,
    coverage::large_change,
    support::{
        ReceivedRequest, Repo, RunOutput, Server, ServerAction, call, finding, nothing_found,
        refuse, say,
    },
};

fn with_two_lanes(repo: Repo) -> Repo {
    repo.write("auth/login.py", "pass\n");
    repo.write("db/rows.py", "pass\n");
    repo.commit("Lanes");
    repo
}

/// Reads a file of its phase's own, reports a finding there, and confirms what it is asked about.
fn model(request: &ReceivedRequest) -> ServerAction {
    let own = match request.candidates() {
        Some(candidates) => candidates[0]["path"].as_str().unwrap().to_owned(),
        None => request.prompt().split("\n=== ").nth(1).unwrap().split(' ').next().unwrap().into(),
    };
    if request.body.get("tools").is_some() && request.body["messages"].get(2).is_none() {
        return call(&[("read_file", json!({"path": own, "ref": "head"}))]);
    }
    request.verdicts(|_| ("confirmed", 0.9)).unwrap_or_else(|| say(finding(&own, 1, "high")))
}

/// Holds each request that `is_held` until `count` such have come, and refuses it if they never do.
fn meeting(count: usize, is_held: fn(&ReceivedRequest) -> bool) -> Server {
    let arrived = (Mutex::new(0), Condvar::new());
    Server::side_by_side(move |request| {
        if is_held(request) {
            let mut so_far = arrived.0.lock().unwrap();
            *so_far += 1;
            arrived.1.notify_all();
            let patience = Duration::from_secs(20);
            if arrived.1.wait_timeout_while(so_far, patience, |n| *n < count).unwrap().1.timed_out()
            {
                return refuse(400, "the others never came");
            }
        }
        model(request)
    })
}

#[test]
fn discovery_and_its_lanes_are_asked_at_once_and_so_are_the_verifiers_clusters() {
    let repo = with_two_lanes(Repo::new());
    let is_verifier = |request: &ReceivedRequest| request.candidates().is_some();
    for server in [meeting(3, |_| true), meeting(2, is_verifier)] {
        let ran = repo.review(&server, "--set review.cluster_size=1 --set budget.max_cost_usd=1 --set budget.max_model_requests=20");
        assert!(
            ran.out.contains("findings published") && !ran.out.contains("never came"),
            "{ran:?}"
        );
    }
}

#[test]
fn the_parts_of_a_large_diff_are_asked_at_once() {
    let ran = large_change(24).review(&meeting(3, |_| true), "--set budget.max_cost_usd=2");
    assert!(ran.out.contains("findings published") && !ran.out.contains("never came"), "{ran:?}");
}

#[test]
fn a_review_is_the_same_in_whatever_order_its_replies_arrive() {
    let repo = with_two_lanes(large_change(16));
    // The first budget runs out on the way, and the second does not.
    for budget in ["0.12", "2"] {
        let mut reviews = BTreeSet::new();
        let mut arrivals = BTreeSet::new();
        for seed in 0..4 {
            let server = Server::side_by_side(move |request| {
                let mut hasher = DefaultHasher::new();
                (seed, request.body.to_string()).hash(&mut hasher);
                thread::sleep(Duration::from_millis(hasher.finish() % 120));
                model(request)
            });
            let file = format!("{budget}-{seed}.jsonl");
            let settings = "--set review.cluster_size=1 --set budget.max_model_requests=30 --set budget.max_input_tokens=900000";
            let ran = repo.review(
                &server,
                &format!("--record {file} {settings} --set budget.max_cost_usd={budget}"),
            );
            let recording = repo.recording(&file);
            let result = replay(&recording, &recording.header.policy);
            assert_eq!((result.repeats_live_run, result.unused_responses), (Some(true), 0));
            let digests = recording.attempts.iter().map(|attempt| attempt.digest.clone());
            arrivals.insert(digests.clone().collect::<Vec<_>>());
            reviews.insert((ran.out, digests.collect::<BTreeSet<_>>()));
        }
        assert_eq!(reviews.len(), 1, "{reviews:?}");
        assert!(budget != "2" || arrivals.len() > 1);
    }
}

#[test]
fn requests_side_by_side_keep_within_the_budget() {
    let repo = with_two_lanes(large_change(40));
    // Each reply costs a cent.
    for (limit, most) in
        [("max_cost_usd=0.01", 1), ("max_cost_usd=0.05", 5), ("max_model_requests=6", 6)]
    {
        let server = Server::side_by_side(model);
        let ran = repo.review(&server, &format!("--set budget.{limit}"));
        assert!(server.seen().len() <= most && !ran.out.contains("success"), "{limit}: {ran:?}");
    }
}

#[test]
fn lanes_that_prove_dear_give_way_to_the_verifier() {
    let server = Server::side_by_side(|request| match model(request) {
        ServerAction::Send(status, header, body) => {
            ServerAction::Send(status, header, body.replace(r#""cost":0.01"#, r#""cost":0.038"#))
        }
        other => other,
    });
    let ran = with_two_lanes(Repo::new()).review(&server, "");
    assert!(ran.out.contains("1 finding published") && ran.out.contains("was skipped"), "{ran:?}");
}

#[test]
fn resuming_asks_only_for_the_phase_that_failed_beside_the_others() {
    let repo = with_two_lanes(Repo::new());
    let first = Server::side_by_side(|request| match request.prompt().contains("cart.py") {
        true => refuse(403, "no"),
        false => {
            thread::sleep(Duration::from_millis(100));
            nothing_found()
        }
    });
    let ran = repo.review(&first, "--record run.jsonl");
    assert!(ran.code == 1 && ran.out.contains("failed in discovery"), "{ran:?}");
    let second = Server::side_by_side(|_| nothing_found());
    let ran = repo.review(&second, "--record run.jsonl --resume");
    assert!(ran.out.contains("success") && second.seen().len() == 1, "{ran:?}");
}

#[test]
fn a_recording_cut_after_any_line_is_finished_without_asking_twice() {
    let repo = with_two_lanes(Repo::new());
    let server = Server::side_by_side(model);
    let whole = repo.review(&server, "--record whole.jsonl");
    let text = std::fs::read_to_string(repo.path("whole.jsonl")).unwrap();
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    for kept in 1..lines.len() {
        repo.write("cut.jsonl", &lines[..kept].concat());
        let unanswered = lines[kept..].iter().filter(|line| line.starts_with(r#"{"attempt""#));
        let server = Server::side_by_side(model);
        let ran = repo.review(&server, "--record cut.jsonl --resume");
        assert_eq!((&ran.out, server.seen().len()), (&whole.out, unanswered.count()));
    }
}

fn batch(repo: &Repo, server: &Server, more: &str) -> RunOutput {
    repo.review_command(server, &format!("--cases corpus.json {more}")).output().unwrap().into()
}

#[test]
fn cases_run_several_at_a_time_and_are_printed_in_order() {
    let ids = ["a", "b", "c", "d", "e", "f", "g"];
    // How many requests are open, and the most that ever were.
    let open = Arc::new((Mutex::new((0, 0)), Condvar::new()));
    let counts = Arc::clone(&open);
    let server = Server::side_by_side(move |_| {
        let mut state = counts.0.lock().unwrap();
        // The first goes alone, to show what a reply costs.
        let is_first = state.1 == 0;
        *state = (state.0 + 1, state.1.max(state.0 + 1));
        counts.1.notify_all();
        let must_wait = |&mut (_, most): &mut (i32, i32)| !is_first && most < 3;
        counts.1.wait_timeout_while(state, Duration::from_secs(20), must_wait).unwrap().0.0 -= 1;
        nothing_found()
    });
    let ran = batch(&repo_with_cases(&ids), &server, "--parallel 3");
    let titles = ran.out.lines().filter_map(|line| line.strip_prefix("Review of "));
    assert_eq!(titles.map(|title| &title[..1]).collect::<Vec<_>>(), ids, "{ran:?}");
    assert_eq!(open.0.lock().unwrap().1, 3);
}

#[test]
fn cases_side_by_side_keep_within_the_total_and_resume() {
    let ids: Vec<_> = (0..30).map(|number| format!("pr-{number}")).collect();
    let repo = repo_with_cases(&ids.iter().map(String::as_str).collect::<Vec<_>>());
    let server = Server::side_by_side(|_| nothing_found());
    let more = "--record out --set budget.max_model_requests=2";
    let ran = batch(&repo, &server, &format!("{more} --max-total-cost-usd 0.2"));
    assert!(ran.err.contains("10 cases to go") && server.seen().len() == 20, "{ran:?}");
    let ran = batch(&repo, &server, &format!("{more} --resume"));
    assert_eq!((ran.code, server.seen().len()), (0, 30), "{ran:?}");
}

#[test]
fn the_shards_review_each_case_once_and_read_as_one_run() {
    let repo = repo_with_cases(&["a", "b", "c", "d"]);
    let server = Server::side_by_side(|_| nothing_found());
    // There are more shards than cases, so some hold none.
    for shard in 1..=5 {
        let ran = batch(&repo, &server, &format!("--shard {shard}/5 --record shards/{shard}"));
        assert_eq!(ran.code, 0, "{ran:?}");
    }
    batch(&repo, &server, "--record whole");
    assert_eq!(server.seen().len(), 8);
    let reviews = |folder| -> Value { repo.json(&format!("replay {folder}"))["reviews"].take() };
    assert_eq!(reviews("shards"), reviews("whole"));
}
