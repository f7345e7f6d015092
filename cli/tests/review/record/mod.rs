//! `record` and `rerun`, with a shell script for a reviewer. `.ci/test_record.py` has real ones.

mod batch;
mod proxy;
mod rerun;

use std::{fs, process::Command};

use serde_json::{Value, json};

use crate::support::{KEY, Repo, RunOutput, Server, ServerAction, reply, say};

/// `ask TEXT` sends a prompt, and prints the reply.
const ASK: &str = r#"ask() {
    curl -sS "$OPENAI_BASE_URL/chat/completions" -H "authorization: Bearer $OPENAI_API_KEY" \
        -d "{\"model\": \"m\", \"messages\": [{\"role\": \"user\", \"content\": \"$1\"}]}"
}"#;
const REVIEWER: &str = r#"ask "$(tail -1 src/cart.py)" >/dev/null"#;

fn with_script(repo: &Repo, arguments: &str, script: &str) -> Command {
    let mut retrial = repo.retrial(arguments);
    retrial.env("OPENAI_API_KEY", KEY).args(["--", "sh", "-c", &format!("{ASK}\n{script}")]);
    retrial
}

fn run(repo: &Repo, arguments: &str, script: &str) -> RunOutput {
    with_script(repo, arguments, script).output().unwrap().into()
}

fn record(repo: &Repo, server: &Server, more: &str, script: &str) -> RunOutput {
    run(repo, &format!("record --upstream {} --output run.jsonl {more}", server.url), script)
}

fn review(titles: &[&str]) -> Value {
    let place = json!({"absolute_file_path": "src/cart.py", "line_range": {"start": 2, "end": 2}});
    let findings = titles.iter().map(|title| {
        json!({"title": title, "body": "Why.", "priority": 1, "confidence_score": 0.7, "code_location": place})
    });
    let verdict = if titles.is_empty() { "patch is correct" } else { "patch is incorrect" };
    json!({"findings": findings.collect::<Value>(), "overall_correctness": verdict})
}

fn finds() -> ServerAction {
    say(review(&["The discount is added"]))
}

fn titles(repo: &Repo, input: &str) -> Value {
    let listed = repo.json(&format!("findings {input}"));
    listed["findings"].as_array().unwrap().iter().map(|it| it["title"].clone()).collect()
}

#[test]
fn a_recording_is_a_review_with_its_confidences_tokens_and_cost() {
    let repo = Repo::new();
    let ran = record(&repo, &Server::start([finds()]), "--case pr-7", REVIEWER);
    assert_eq!(ran.err, "note: recorded run.jsonl: 1 finding, for 1 request and $0.0100\n");
    let finding = &repo.json("findings run.jsonl")["findings"][0];
    assert_eq!(json!([finding["case"], finding["confidence"]]), json!(["pr-7", 0.7]));
    let trace = json!({
        "id": "pr-7", "model_requests": 1, "tool_calls": 0,
        "input_tokens": 900, "output_tokens": 100, "cost_usd": 0.01,
    });
    assert_eq!(repo.json("replay run.jsonl")["traces"], json!([trace]));

    repo.write("retrial.toml", "[gate]\nmax_p95_cost_usd = 0.005\n");
    assert_eq!(repo.json("gate run.jsonl")["rules"][0]["verdict"], "fail");
    repo.retrial("corpus pack run.jsonl --output run.pack").output().unwrap();
    assert_eq!(repo.json("replay run.pack")["traces"], json!([trace]));
}

#[test]
fn the_reviewer_keeps_its_input_its_output_and_its_exit_status() {
    let repo = Repo::new();
    let arguments =
        format!("record --upstream {} --output run.jsonl", Server::start([finds()]).url);
    let mut command = with_script(&repo, &arguments, &format!("{REVIEWER}; cat; exit 7"));
    let output = command.stdin(fs::File::open(repo.path("AGENTS.md")).unwrap()).output().unwrap();
    let ran = RunOutput::from(output);
    assert_eq!((ran.code, ran.out.as_str()), (7, "Money is in cents.\n"));
}

#[test]
fn what_the_reviewer_prints_or_writes_comes_before_its_models_answer() {
    for (flag, redirect) in [("", ""), ("--findings out.json", ">out.json")] {
        let repo = Repo::new();
        let script = format!("{REVIEWER}; echo '{}' {redirect}", review(&["Kept", "Added"]));
        record(&repo, &Server::start([finds()]), flag, &script);
        assert_eq!(titles(&repo, "run.jsonl"), json!(["Kept", "Added"]));
    }
}

#[test]
fn a_run_is_not_clean_without_evidence() {
    let clean = || say(review(&[]));
    let prose = || reply(json!({"content": "Hello."}));
    for (answer, flag, then, reason) in [
        (prose(), "", "true", "neither its output nor"),
        (clean(), "", "exit 3", "ended with an error"),
        (clean(), "", "ask again >/dev/null", "a request got no whole answer"),
        (clean(), "--findings stale.json", "true", "did not write the file"),
    ] {
        let repo = Repo::new();
        repo.write("stale.json", &review(&[]).to_string());
        let ran = record(&repo, &Server::start([answer]), flag, &format!("{REVIEWER}; {then}"));
        assert!(ran.err.contains(reason), "{ran:?}");
        let skipped = repo.json("replay run.jsonl")["skipped"].to_string();
        assert!(skipped.contains(reason), "{skipped}");
    }
}

#[test]
fn a_reply_that_is_no_whole_answer_leaves_no_clean_review() {
    let cut = json!({"choices": [{"message": {"content": "{"}, "finish_reason": "length"}]});
    let unended = r#"data: {"choices":[{"delta":{"content":"So"}}]}"#.to_owned() + "\n\n";
    let script = format!("ask first >/dev/null; ask second >/dev/null; echo '{}'", review(&[]));
    for (status, body) in
        [(500, "{}".into()), (200, cut.to_string()), (200, unended), (200, "<html>".into())]
    {
        let server =
            Server::start([ServerAction::Send(status, String::new(), body), say(review(&[]))]);
        let ran = record(&Repo::new(), &server, "", &script);
        assert!(ran.err.contains("a request got no whole answer"), "{ran:?}");
    }
}

#[test]
fn a_child_that_the_reviewer_leaves_behind_is_not_waited_for() {
    let script = format!("{REVIEWER}; mkfifo gate; cat gate 2>/dev/null &");
    let repo = Repo::new();
    let ran = record(&repo, &Server::start([finds()]), "", &script);
    fs::write(repo.path("gate"), "").unwrap();
    assert!(ran.err.contains("1 finding, for"), "{ran:?}");
}

#[test]
fn a_reviewer_that_goes_past_the_proxy_is_an_error_and_leaves_no_file() {
    let repo = Repo::new();
    let ran = record(&repo, &Server::start([]), "", "true");
    assert!(ran.code == 2 && ran.err.contains("put {base_url} in the argument"), "{ran:?}");
    assert!(!repo.path("run.jsonl").exists());
}

#[test]
fn a_recording_is_never_overwritten() {
    let repo = Repo::new();
    repo.write("run.jsonl", "mine");
    let server = Server::start([finds()]);
    assert!(record(&repo, &server, "", REVIEWER).err.contains("already exists"));
    assert_eq!(
        (fs::read_to_string(repo.path("run.jsonl")).unwrap().as_str(), server.seen().len()),
        ("mine", 0)
    );
}
