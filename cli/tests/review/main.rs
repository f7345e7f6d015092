//! `retrial review`, end to end.

#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod batch;
mod coverage;
mod misreading;
mod providers;
mod record;
mod side_by_side;
mod stored_files;
mod strict;
mod support;
mod tools;
mod with_loop;

use retrial_harness::{
    finding::Fingerprint,
    verification::{EarlierReviews, MergeVerdict},
};
use retrial_replay::recording::{NoReview, replay};
use serde_json::{Value, json};
use support::{Repo, Server, ServerAction, found, judged, nothing_found, refuse, reply, say};

#[test]
fn a_review_prints_its_findings_and_the_verifier_is_cold() {
    let server = Server::start([found(), judged("confirmed")]);
    let ran = Repo::new().review(&server, "");
    assert_eq!(ran.code, 0, "{ran:?}");
    insta::assert_snapshot!(ran.out);
    let [discovery, verification] = [0, 1].map(|at| server.seen()[at].body.to_string());
    assert!(discovery.contains("[RIGHT:2] +    return price + discount"));
    assert!(verification.contains("GASTON-CANDIDATE-1, GASTON-EVIDENCE-1 (ok)"));
    assert!(["Customers pay", "0.61", "high"].iter().all(|bias| !verification.contains(bias)));
    assert!(
        ["provider", "session_id", "reasoning"]
            .iter()
            .all(|key| server.seen()[0].body[key].is_null())
    );
}

#[test]
fn json_is_what_replay_prints_for_the_recording() {
    let repo = Repo::new();
    let server = Server::start([found(), judged("confirmed")]);
    let live = repo.review(&server, "--record run.jsonl.zst --format json");
    let replayed = repo.retrial("replay run.jsonl.zst --format json").output().unwrap();
    let report: Value = serde_json::from_str(&live.out).unwrap();
    assert_eq!(report["reviews"][0]["published"], json!(["GASTON-CANDIDATE-1"]));
    assert_eq!(live.out.as_bytes(), replayed.stdout);
}

#[test]
fn replay_equals_the_live_run_through_every_kind_of_trouble() {
    let cut = json!({"choices": [{"finish_reason": "length", "message": {"content": ""}}]});
    let cut_call = json!({"choices": [{"finish_reason": "length", "message": {"tool_calls": [
        {"function": {"name": "Search_Code", "arguments": "{\"query\": \"net_price\","}},
    ]}}]});
    let raw = |body: &dyn ToString| ServerAction::Send(200, String::new(), body.to_string());
    let server = Server::start([
        refuse(429, "slow down"),
        ServerAction::Drop,
        raw(&cut_call),
        raw(&cut),
        reply(json!({"content": "{\"findings\": ["})),
        found(),
        raw(&"<html>"),
        judged("insufficient"),
        judged("confirmed"),
    ]);
    let repo = Repo::new();
    let ran = repo.review(&server, "--record run.jsonl");
    assert!(ran.out.contains("1 finding published"), "{ran:?}");
    assert_eq!(server.seen()[4].body["max_tokens"], 64_000);
    assert!(server.seen()[8].body.to_string().contains("3: print(net_price(5, 1))"));

    let recording = repo.recording("run.jsonl");
    let result = replay(&recording, &recording.header.policy);
    assert_eq!((result.repeats_live_run, result.unused_responses), (Some(true), 0));
    assert_eq!((result.usage.model_requests, result.usage.cost_usd), (Some(9), None));
}

#[test]
fn a_provider_failure_is_never_a_clean_review() {
    let repo = Repo::new();
    let failures = || {
        let busy = || refuse(503, "busy");
        [vec![refuse(401, "who?")], vec![found(), busy(), busy(), busy()]]
    };
    for (script, format) in
        failures().into_iter().chain(failures()).zip(["text", "text", "codex", "codex"])
    {
        let ran = repo.review(&Server::start(script), &format!("--format {format}"));
        assert_eq!(ran.code, 1, "{ran:?}");
        assert!(if format == "text" { ran.out.contains("No review") } else { ran.out.is_empty() });
    }
}

#[test]
fn a_dropped_lane_or_an_unreadable_finding_is_never_a_clean_review() {
    let repo = Repo::new();
    let garbled = say(json!({"findings": [{"path": "src/cart.py", "line": "two"}]}));
    let ran = repo.review(&Server::start([garbled]), "");
    assert!(ran.out.contains("neutral") && ran.out.contains("could not be read: 1"), "{ran:?}");

    repo.write("auth/login.py", "pass\n");
    repo.commit("Login");
    let server = Server::start([nothing_found(), refuse(403, "no")]);
    let ran = repo.review(&server, "");
    assert!(
        ran.out.contains("neutral") && ran.out.contains("auth-security was dropped"),
        "{ran:?}"
    );
    assert!(!server.seen()[1].body.to_string().contains("cart.py"));
    assert_eq!(server.seen()[1].body["max_tokens"], 16_000);
}

#[test]
fn a_timeout_is_enforced_and_replays() {
    let repo = Repo::new();
    let ran = repo.review(
        &Server::start([ServerAction::Hang]),
        "--record r --set budget.max_wall_time_ms=1500",
    );
    assert!(ran.code == 1 && ran.out.contains("budget.max_wall_time_ms"), "{ran:?}");
    let recording = repo.recording("r");
    let mut policy = recording.header.policy.clone();
    assert_eq!(replay(&recording, &policy).repeats_live_run, Some(true));
    policy.budget.max_wall_time_ms *= 2;
    assert!(matches!(replay(&recording, &policy).review, Err(NoReview::Diverged { .. })));
}

#[test]
fn the_codex_format_is_written_only_for_a_review_that_can_be_a_round() {
    let repo = Repo::new();
    let codex = |script: Vec<ServerAction>| repo.review(&Server::start(script), "--format codex");
    let verdict =
        |out: &str| serde_json::from_str::<Value>(out).unwrap()["overall_correctness"].clone();
    insta::assert_snapshot!(codex(vec![found(), judged("confirmed")]).out);
    assert_eq!(verdict(&codex(vec![found(), judged("refuted")]).out), "patch is correct");
    let undecided = codex(vec![found(), judged("insufficient"), judged("insufficient")]);
    assert_eq!((undecided.code, undecided.out.as_str()), (1, ""));
}

#[test]
fn recorded_candidates_are_verified_without_discovery() {
    let repo = Repo::new();
    repo.review(&Server::start([found(), refuse(401, "who?")]), "--record first.jsonl");
    let server = Server::start([judged("confirmed")]);
    let ran = repo.review(&server, "--discovery-from first.jsonl");
    assert!(ran.out.contains("1 finding published") && server.seen().len() == 1, "{ran:?}");

    repo.commit("Later");
    let ran = repo.review(&server, "--discovery-from first.jsonl");
    assert!(ran.code == 2 && ran.err.contains("has no candidates"), "{ran:?}");
}

#[test]
fn a_finding_that_an_earlier_head_left_open_fails_a_clean_review() {
    let repo = Repo::new();
    repo.review(&Server::start([nothing_found()]), "--record clean.jsonl");
    let recording = repo.recording("clean.jsonl");
    let policy = &recording.header.policy;
    let verdict = |history| replay(&recording, policy).conclude(policy, &history).unwrap().verdict;

    assert_eq!(verdict(EarlierReviews::default()), Some(MergeVerdict::Success));
    let outstanding = vec![Fingerprint::of("src/cart.py", "The discount is added")];
    let history = EarlierReviews { outstanding, ..EarlierReviews::default() };
    assert_eq!(verdict(history), Some(MergeVerdict::Failure { open_findings: 1 }));
}

#[test]
fn a_review_prints_as_markdown_or_sarif_for_any_forge() {
    let review = |format: &str| {
        Repo::new()
            .review(&Server::start([found(), judged("confirmed")]), &format!("--format {format}"))
            .out
    };
    insta::assert_snapshot!(review("markdown"));
    let sarif: Value = review("sarif").parse().unwrap();
    let run = &sarif["runs"][0];
    assert_eq!(run["invocations"][0]["executionSuccessful"], true);
    assert_eq!(
        run["results"][0]["message"]["text"],
        "The discount is added\n\nCustomers pay more.\n\nFix: Subtract it."
    );

    let failed: Value =
        Repo::new().review(&Server::start([]), "--format sarif").out.parse().unwrap();
    assert_eq!(failed["runs"][0]["invocations"][0]["executionSuccessful"], false);
}
