//! Answers that a careless reading would take for a clean review.

use serde_json::json;

use crate::support::{Repo, RunOutput, Server, ServerAction, finding, found, judged, say};

const EMPTY: &str = r#"{"summary":"","findings":[]}"#;

fn ended(why: &str, content: &str) -> ServerAction {
    let body = json!({"choices": [{"finish_reason": why, "message": {"content": content}}]});
    ServerAction::Send(200, "retry-after: 0\r\n".into(), body.to_string())
}

fn codex(repo: &Repo, script: impl IntoIterator<Item = ServerAction>) -> RunOutput {
    repo.review(&Server::start(script), "--format codex")
}

#[test]
fn an_answer_that_was_broken_off_or_is_one_of_several_is_asked_for_again() {
    let repo = Repo::new();
    let real = finding("src/cart.py", 2, "high");
    let entries = &real["findings"];
    let entry = &real["findings"][0];
    for (why, content) in [
        ("error", EMPTY.to_owned()),
        ("content_filter", EMPTY.to_owned()),
        ("SAFETY", EMPTY.to_owned()),
        ("stop", format!("Format: ```json\n{EMPTY}\n```\nMine:\n```json\n{real}\n```")),
        ("stop", format!("{entry}\nOtherwise: ```\n{EMPTY}\n```")),
        ("stop", format!(r#"{{"findings": {entries}, "findings" : []}}"#)),
        ("length", format!("If all is well I say {EMPTY}, but")),
    ] {
        let ran = codex(&repo, [ended(why, &content), found(), judged("confirmed")]);
        assert!(ran.out.contains("patch is incorrect"), "{why} {content}: {ran:?}");
        let ran = codex(&repo, [(); 3].map(|()| ended(why, &content)));
        assert_eq!((ran.code, ran.out.as_str()), (1, ""), "{why} {content}: {ran:?}");
    }
    let quoting = json!({"summary": EMPTY, "findings": []});
    let ran =
        codex(&repo, [ended("stop", &format!("`f() {{}}` is fine.\n```json\n{quoting}\n```"))]);
    assert!(ran.out.contains("patch is correct"), "{ran:?}");
}

#[test]
fn a_diffs_prefix_is_dropped_from_a_path_unless_it_is_a_real_folder() {
    let repo = Repo::new();
    for path in ["a/src/cart.py", "b/src/cart.py"] {
        let ran = codex(&repo, [say(finding(path, 2, "high")), judged("confirmed")]);
        assert!(ran.out.contains(r#""absolute_file_path": "src/cart.py""#), "{ran:?}");
    }
    repo.write("b/src/cart.py", "one\ntwo\n");
    repo.commit("Twin");
    let server = Server::start([say(finding("b/src/cart.py", 2, "high"))]);
    repo.review(&server, "--record run.jsonl");
    let discovery = repo.recording("run.jsonl").end.unwrap().discovery.unwrap();
    assert_eq!(discovery.candidates[0].path, "b/src/cart.py");
}

#[test]
fn a_finding_off_the_diff_is_reported_and_a_serious_one_is_not_clean() {
    let repo = Repo::new();
    let ran = codex(&repo, [say(finding("src/cart.py", 1, "high"))]);
    assert_eq!((ran.code, ran.out.as_str()), (1, ""));
    assert!(ran.err.contains("src/cart.py:1:The discount is added"), "{ran:?}");
    let ran = codex(&repo, [say(finding("src/cart.py", 1, "low"))]);
    assert!(
        ran.out.contains("patch is correct") && ran.out.contains("does not touch: 1"),
        "{ran:?}"
    );
}

#[test]
fn a_model_that_could_not_review_gives_no_clean_review_and_its_summary_is_shown() {
    let repo = Repo::new();
    for answer in [
        json!({"summary": "I could not review this change", "findings": []}),
        json!({"summary": "The diff is empty, so there is nothing to review.", "findings": []}),
        json!({"summary": "Fetching failed, so this list is empty.", "findings": []}),
        json!({"summary": "This is beyond me.", "findings": [], "couldNotReview": true}),
        json!({"summary": "This is beyond me.", "findings": [], "couldNotReview": "too long"}),
    ] {
        let summary = answer["summary"].as_str().unwrap();
        let ran = repo.review(&Server::start([say(answer.clone())]), "");
        assert!(ran.out.contains("Merge verdict: neutral") && ran.out.contains(summary), "{ran:?}");
        let ran = codex(&repo, [say(answer.clone())]);
        assert!(ran.code == 1 && ran.out.is_empty() && ran.err.contains(summary), "{ran:?}");
    }

    let late = format!("{} I could not review the change.", "It adds a line. ".repeat(300));
    for summary in [json!(["I could not review this change"]), late.into()] {
        assert_eq!(codex(&repo, [say(json!({"summary": summary, "findings": []}))]).code, 1);
    }

    let summary = "No bugs. It exits when it cannot read the file. Tests were not run.";
    let server =
        Server::start([say(json!({"summary": summary, "findings": [], "couldNotReview": false}))]);
    let ran = repo.review(&server, "--format codex --record run.jsonl");
    assert!(ran.out.contains("patch is correct") && ran.out.contains(summary), "{ran:?}");
    assert!(server.seen()[0].body["messages"][0].to_string().contains("couldNotReview"));
    assert_eq!(repo.json("replay run.jsonl")["reviews"][0]["summaries"][0]["text"], summary);
}

#[test]
fn a_stream_that_reports_an_error_in_any_form_is_no_answer() {
    let repo = Repo::new();
    let content = json!({"choices": [{"delta": {"content": EMPTY}, "finish_reason": "stop"}]});
    let stream = |error: &str| {
        let body = format!("data: {content}\n\n{error}\n\ndata: [DONE]\n\n");
        ServerAction::Send(200, "retry-after: 0\r\n".into(), body)
    };
    for error in [
        "event: error\ndata: {\"reason\": \"overloaded\"}",
        "event:error",
        "data: [{\"error\": {\"code\": 500}}]",
        "{\"error\": \"overloaded\"}",
        "error: {\"code\": 500}",
        "data: {\"object\": \"error\"}",
        "data: {\"message\": \"overloaded\"}",
    ] {
        let ran = codex(&repo, [stream(error), stream(error), stream(error)]);
        assert!(
            ran.code == 1 && ran.err.contains("the stream reported an error"),
            "{error}: {ran:?}"
        );
    }
    assert!(codex(&repo, [stream("event: ping\n: error")]).out.contains("patch is correct"));
}
