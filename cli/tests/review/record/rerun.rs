//! Serving a recording.

use std::fs;

use serde_json::json;

use super::{REVIEWER, finds, record, run, titles};
use crate::support::{KEY, Repo, Server, ServerAction, refuse, reply};

/// A repository with a recording of the prompts `one` and `two`, which got `1` and `2`.
fn recorded() -> Repo {
    let repo = Repo::new();
    let replies = ["first reply", "second reply"].map(|text| reply(json!({"content": text})));
    record(&repo, &Server::start(replies), "", "ask one; ask two");
    repo
}

#[test]
fn requests_match_in_any_order_and_the_reviewer_gets_no_real_key() {
    let ran = run(&recorded(), "rerun run.jsonl", "ask two; ask one; echo $OPENAI_API_KEY");
    assert!(ran.out.find("second reply").unwrap() < ran.out.find("first reply").unwrap());
    assert!(ran.code == 0 && !ran.out.contains(KEY), "{ran:?}");
}

#[test]
fn a_changed_request_is_a_miss_that_shows_the_change() {
    let ran = run(&recorded(), "rerun run.jsonl", "ask one; ask 'two and more'");
    assert!(ran.code == 1 && !ran.out.contains("second reply"), "{ran:?}");
    insta::assert_snapshot!(ran.err);
}

#[test]
fn a_reply_is_served_only_as_often_as_it_was_recorded() {
    let ran = run(&recorded(), "rerun run.jsonl", "ask one; ask one");
    assert!(ran.code == 1 && ran.err.contains("is in the recording, but"), "{ran:?}");
}

#[test]
fn a_pattern_of_the_users_is_ignored_on_both_sides() {
    let ran = run(&recorded(), "rerun run.jsonl --ignore -[0-9]+", "ask one-17; ask two");
    assert_eq!(ran.code, 0, "{ran:?}");
}

#[test]
fn an_error_that_a_retry_mended_is_not_served_again() {
    let repo = Repo::new();
    record(&repo, &Server::start([refuse(429, "Slow down."), finds()]), "", "ask one; ask one");
    let ran = run(&repo, "rerun run.jsonl", "ask one");
    assert!(ran.code == 0 && ran.out.contains("The discount is added"), "{ran:?}");
}

#[test]
fn a_stream_that_carried_an_error_is_paid_for_again() {
    let repo = Repo::new();
    let stream = "data: {\"choices\":[{\"delta\":{\"content\":\"So\"}}]}\n\nevent: error\ndata: {\"error\":{\"message\":\"Busy\"}}\n\n";
    record(
        &repo,
        &Server::start([ServerAction::Send(200, String::new(), stream.into())]),
        "",
        REVIEWER,
    );
    let arguments =
        format!("rerun run.jsonl --upstream {} --output new.jsonl", Server::start([finds()]).url);
    assert!(run(&repo, &arguments, REVIEWER).err.contains("paid for 1"));
}

#[test]
fn only_the_misses_are_paid_for_and_the_new_recording_is_whole() {
    let repo = recorded();
    let server = Server::start([finds()]);
    let arguments = format!("rerun run.jsonl --upstream {} --output new.jsonl.zst", server.url);
    let script = "ask one >/dev/null; ask three >/dev/null";
    let ran = run(&repo, &arguments, script);
    assert!(
        ran.code == 0 && ran.err.contains("served 1 request from the recording, and paid for 1"),
        "{ran:?}"
    );
    assert!(server.seen().len() == 1 && server.seen()[0].headers.contains(KEY));
    assert_eq!(run(&repo, "rerun new.jsonl.zst", script).code, 0);
    assert_eq!(titles(&repo, "new.jsonl.zst"), json!(["The discount is added"]));
}

#[test]
fn a_recording_that_is_cut_anywhere_is_no_review_and_serves_what_it_has() {
    let repo = Repo::new();
    record(&repo, &Server::start([finds()]), "", REVIEWER);
    let whole = fs::read_to_string(repo.path("run.jsonl")).unwrap();
    let end_of_exchange = whole.trim_end().rfind('\n').unwrap() + 1;
    for (length, code) in [(whole.len() - 9, 0), (end_of_exchange, 0), (end_of_exchange - 9, 1)] {
        repo.write("cut.jsonl", &whole[..length]);
        let skipped = repo.json("replay cut.jsonl")["skipped"].to_string();
        assert!(skipped.contains("cut off before the reviewer ended"), "{skipped}");
        let ran = run(&repo, "rerun cut.jsonl", REVIEWER);
        assert!(ran.code == code && ran.err.contains("was cut off"), "{ran:?}");
    }
}

#[test]
fn a_cassette_is_served_and_is_a_trace() {
    let repo = Repo::new();
    repo.write(
        "review.yaml",
        r#"interactions:
- request:
    method: POST
    uri: https://api.example.invalid/v1/chat/completions
    body: '{"messages":[{"content":"one","role":"user"}],"model":"m"}'
  response:
    status: {code: 200, message: OK}
    headers: {Content-Type: [application/json]}
    body:
      string: '{"choices":[{"message":{"content":"Hi."}}],"usage":{"prompt_tokens":5,"completion_tokens":2}}'
version: 1
"#,
    );
    let ran = run(&repo, "rerun review.yaml", "ask one");
    assert!(ran.code == 0 && ran.out.contains("Hi."), "{ran:?}");
    assert_eq!(run(&repo, "rerun review.yaml", "ask two").code, 1);
    let trace = &repo.json("replay review.yaml")["traces"][0];
    assert_eq!(json!([trace["input_tokens"], trace["cost_usd"]]), json!([5, null]));
}
