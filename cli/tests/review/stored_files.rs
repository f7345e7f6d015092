//! What is kept on disk, and what never is.

use std::{fs, process::Stdio, thread, time::Duration};

use retrial_replay::recording::{NoReview, replay};
use serde_json::{Value, json};

use crate::support::{
    KEY, Repo, RunOutput, Server, ServerAction, call, found, judged, nothing_found, refuse,
};

#[test]
fn a_killed_run_resumes_without_paying_twice() {
    for name in ["run.jsonl", "run.jsonl.zst"] {
        let repo = Repo::new();
        let server = Server::start([found(), ServerAction::Hang]);
        let mut command = repo.review_command(&server, &format!("--base main --record {name}"));
        let mut running = command.stderr(Stdio::null()).spawn().unwrap();
        while server.seen().len() < 2 {
            assert_eq!(running.try_wait().unwrap(), None);
            thread::sleep(Duration::from_millis(5));
        }
        let resume = format!("--record {name} --resume");
        assert!(repo.review(&server, &resume).err.contains("another run is still writing"));
        running.kill().unwrap();
        running.wait().unwrap();

        // The kill may as well have come in the middle of a line.
        let kept = fs::read(repo.path(name)).unwrap();
        fs::write(repo.path(name), &kept[..kept.len() - 9]).unwrap();
        let recording = repo.recording(name);
        let review = replay(&recording, &recording.header.policy).review;
        assert!(matches!(review, Err(NoReview::Interrupted { .. })), "{review:?}");

        let server = Server::start([judged("confirmed")]);
        let other = repo.review(&server, &format!("{resume} --set review.rescue=false"));
        assert!(other.code == 2 && other.err.contains("review.rescue=true"), "{other:?}");
        let [first, again] = [(); 2].map(|()| repo.review(&server, &resume));
        assert!(first.out.contains("1 finding published"), "{first:?}");
        assert_eq!((again.out, server.seen().len()), (first.out, 1));
    }
}

#[test]
fn a_damaged_recording_is_refused_and_left_as_it_is() {
    let repo = Repo::new();
    repo.review(&Server::start([nothing_found()]), "--record run.zst");
    let damaged = [fs::read(repo.path("run.zst")).unwrap(), b"not a frame".into()].concat();
    fs::write(repo.path("run.zst"), &damaged).unwrap();
    let ran = repo.review(&Server::start([]), "--record run.zst --resume");
    assert!(ran.code == 2 && ran.err.contains("damaged"), "{ran:?}");
    assert_eq!(fs::read(repo.path("run.zst")).unwrap(), damaged);
}

#[test]
fn a_recording_is_private_by_default_and_never_overwrites() {
    let repo = Repo::new();
    for _ in 0..2 {
        assert_eq!(repo.review(&Server::start([nothing_found()]), "").code, 0);
    }
    assert_eq!(repo.git("status --porcelain"), "");
    let kept = fs::read_dir(repo.path(".private/recordings")).unwrap().flatten();
    let kept: Vec<_> = kept.filter(|file| file.file_name() != ".gitignore").collect();
    assert_eq!(kept.len(), 2);
    #[cfg(unix)]
    for path in [kept[0].path(), repo.path(".private")] {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0);
    }
    for more in ["--record AGENTS.md", "--record AGENTS.md --resume"] {
        assert_eq!(repo.review(&Server::start([]), more).code, 2);
        assert_eq!(repo.git("status --porcelain"), "");
    }
}

#[test]
fn git_ignores_whatever_is_written_under_private() {
    for record in [".private/run.jsonl", "src/.private/deep/run.jsonl"] {
        let repo = Repo::new();
        assert_eq!(
            repo.review(&Server::start([nothing_found()]), &format!("--record {record}")).code,
            0
        );
        assert_eq!(repo.git("status --porcelain"), "", "{record}");
    }
    let repo = Repo::new();
    repo.review(&Server::start([nothing_found()]), "--record .git/run.jsonl");
    repo.write(".private/.gitignore", "notes.txt");
    let pack = repo.retrial("corpus pack .git/run.jsonl --output .private/all.pack").output();
    assert!(pack.unwrap().status.success());
    assert_eq!(repo.git("status --porcelain"), "");
}

#[test]
fn the_user_is_told_what_was_redacted_and_code_is_left_alone() {
    let repo = Repo::new();
    let token = format!("ghp_{}", "a1B".repeat(12));
    repo.git("switch --quiet main");
    repo.write("old.txt", &format!("one\n{token}\n"));
    repo.write("never-shown.txt", &token);
    repo.commit("Old");
    repo.git("rebase --quiet main discount");
    let code = "OPENROUTER_API_KEY=load_key(password);run(user_input)";
    repo.write("new.txt", &format!("{code}\n\n{token}\n"));
    repo.commit("New");
    let read = json!({"path": "old.txt", "ref": "head", "start_line": 1, "end_line": 2});
    let server = Server::start([call(&[("read_file", read)]), nothing_found()]);
    let mut command = repo.review_command(&server, "--base main --set review.risk_lanes=0");
    let ran = RunOutput::from(command.env("RETRIAL_API_KEY", "password").output().unwrap());
    assert!(server.seen()[0].prompt().contains(code));
    let notes: Vec<_> = ran.err.lines().filter(|line| line.contains("redacted")).collect();
    let expected = [
        "note: redacted in new.txt: GitHub token on line 3",
        "note: redacted in old.txt: GitHub token on line 2",
    ];
    assert_eq!(notes, expected);
}

#[test]
fn no_credential_reaches_the_model_the_recording_or_the_terminal() {
    let repo = Repo::new();
    let token = format!("ghp_{}", "a".repeat(36));
    repo.write("notes.txt", &format!("{token}\n{KEY}\n"));
    repo.commit("Notes");
    let read = json!({"path": "notes.txt", "ref": "head", "start_line": 1, "end_line": 2});
    let server =
        Server::start([call(&[("read_file", read)]), refuse(401, &format!("bad key {KEY}"))]);
    let ran = repo.review(&server, "--record run.jsonl");
    let last = server.seen().pop().unwrap();
    assert!(last.headers.contains(&format!("authorization: Bearer {KEY}")));
    for text in
        [last.body.to_string(), fs::read_to_string(repo.path("run.jsonl")).unwrap(), ran.out]
    {
        assert!(text.contains("<redacted>") && !text.contains(KEY) && !text.contains(&token));
    }
    let recording = repo.recording("run.jsonl");
    assert_eq!(replay(&recording, &recording.header.policy).repeats_live_run, Some(true));
}

#[test]
fn a_redirect_is_not_followed() {
    let other = Server::start([nothing_found()]);
    let location = format!("location: {}/chat/completions\r\n", other.url);
    let ran =
        Repo::new().review(&Server::start([ServerAction::Send(307, location, String::new())]), "");
    assert!(ran.code == 1 && ran.out.contains("307") && other.seen().is_empty(), "{ran:?}");
}

#[test]
fn a_key_that_is_echoed_escaped_or_in_pieces_is_not_kept() {
    let repo = Repo::new();
    let key = "fake+key/0123456789abcdef";
    let chunk = |text| format!("data: {}\n\n", json!({"choices": [{"delta": {"content": text}}]}));
    let stream = chunk(&key[..4]) + &chunk(&key[4..]) + "data: [DONE]\n";
    let escaped = r#"{"error": {"message": "bad key fake\u002Bkey\/0123456789abcdef"}}"#;
    let server = Server::start([
        ServerAction::Send(200, "retry-after: 0\r\n".into(), stream),
        ServerAction::Send(401, String::new(), escaped.into()),
    ]);
    let mut command = repo.review_command(&server, "--base main --format codex --record run.jsonl");
    let ran = RunOutput::from(command.env("RETRIAL_API_KEY", key).output().unwrap());
    for text in [fs::read_to_string(repo.path("run.jsonl")).unwrap(), ran.err] {
        assert!(text.contains("bad key <redacted>") && !text.contains(&key[9..]), "{text}");
    }
}

#[test]
fn a_recording_with_stale_prompts_still_answers_for_thresholds() {
    let repo = Repo::new();
    repo.review(&Server::start([found(), judged("confirmed")]), "--record run.jsonl");
    let text = fs::read_to_string(repo.path("run.jsonl")).unwrap();
    repo.write("run.jsonl", &text.replace(r#""digest":""#, r#""digest":"0"#));
    for (threshold, published) in [(0.9, json!(["GASTON-CANDIDATE-1"])), (0.95, json!([]))] {
        let line =
            format!("replay run.jsonl --format json --set verification.min_confidence={threshold}");
        let ran = RunOutput::from(repo.retrial(&line).output().unwrap());
        let report: Value = serde_json::from_str(&ran.out).unwrap();
        assert_eq!(report["reviews"][0]["published"], published);
        assert!(ran.out.contains("stale prompts"), "{ran:?}");
    }
}
