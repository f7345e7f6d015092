//! Codex's rollouts, as synthetic files in the shape that it writes.

use serde_json::{Value, json};

use crate::support::Folder;

fn line(time: &str, kind: &str, payload: Value) -> String {
    json!({"timestamp": format!("2026-09-{time}:00Z"), "type": kind, "payload": payload})
        .to_string()
        + "\n"
}

fn session(id: &str, branch: &str, time: &str, more: Value) -> String {
    let git =
        json!({"branch": branch, "repository_url": "https://user:secret@example.com/o/shop.git"});
    let mut session = json!({"id": id, "cwd": "/work/shop", "git": git});
    session.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    line(time, "session_meta", session)
}

fn output(titles: &[&str]) -> Value {
    let finding = |title| {
        let place = json!({"absolute_file_path": "/work/shop/cart.py", "line_range": {"start": 2, "end": 2}});
        json!({"title": format!("[P1] {title}"), "body": "B.", "confidence_score": 0.9, "priority": 1, "code_location": place})
    };
    let verdict = if titles.is_empty() { "patch is correct" } else { "patch is incorrect" };
    json!({"findings": Vec::from_iter(titles.iter().map(finding)), "overall_correctness": verdict})
}

fn review(time: &str, titles: &[&str]) -> String {
    let item = |item| line(time, "event_msg", json!({"type": "item_completed", "item": item}));
    item(json!({"type": "EnteredReviewMode"}))
        + &item(json!({"type": "ExitedReviewMode", "review_output": output(titles)}))
}

fn older_review(time: &str, titles: &[&str]) -> String {
    line(time, "event_msg", json!({"type": "entered_review_mode"}))
        + &line(
            time,
            "event_msg",
            json!({"type": "exited_review_mode", "review_output": output(titles)}),
        )
}

fn with_rollouts(rollouts: &[String]) -> Folder {
    let folder = Folder::new();
    for (number, rollout) in rollouts.iter().enumerate() {
        folder.write(&format!("sessions/{}/rollout.jsonl", 9 - number), rollout);
    }
    folder
}

/// Each loop's id, and the P1 findings of its rounds.
fn loops(rollouts: &[String]) -> Value {
    let replay = with_rollouts(rollouts).json("replay sessions");
    let p1 = |found: &Value| {
        Value::from_iter(found["priorities"].as_array().unwrap().iter().map(|it| it[1].clone()))
    };
    replay["loops"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| (it["id"].as_str().unwrap(), p1(it)))
        .collect()
}

#[test]
fn a_child_adds_its_tokens_and_is_no_second_review() {
    let tokens = line(
        "01T10:01",
        "token_usage_record",
        json!({"usage": {"input_tokens": 100, "output_tokens": 7}}),
    );
    let child = json!({"parent_thread_id": "a", "source": {"subagent": "review"}});
    let folder = with_rollouts(&[
        session("a", "cart", "01T10:00", Value::Null) + &review("01T10:00", &["Sign"]),
        session("b", "cart", "01T10:01", child) + &tokens + &tokens,
        session("c", "cart", "03T09:00", Value::Null) + &older_review("03T09:00", &[]),
        session("d", "cart", "03T11:00", Value::Null),
    ]);
    let replay = folder.json("replay sessions");
    let [found] = &replay["loops"].as_array().unwrap()[..] else { panic!("{replay}") };
    assert_eq!(
        json!([found["id"], found["outcome"]]),
        json!(["shop/cart@2026-09-01T10:00", "converged"])
    );
    assert_eq!(found["findings"]["rounds"][0]["input_tokens"], 200);
    assert_eq!(found["findings"]["rounds"][1]["input_tokens"], Value::Null);
    let findings = &folder.json("findings sessions")["findings"];
    let [only] = &findings.as_array().unwrap()[..] else { panic!("{findings}") };
    assert_eq!(
        json!([only["reviewer"], only["path"], only["confidence"]]),
        json!(["codex", "cart.py", 0.9])
    );
}

#[test]
fn loops_follow_the_branch_and_the_time() {
    let reviewed = |id, branch, time| session(id, branch, time, Value::Null) + &review(time, &[id]);
    let rollouts = [
        reviewed("a", "cart", "01T10:00"),
        reviewed("b", "search", "01T10:30"),
        reviewed("c", "cart", "04T10:00"),
        reviewed("d", "cart", "29T10:00"),
        reviewed("e", "main", "02T10:00"),
        reviewed("f", "main", "02T15:00"),
    ];
    let expected = json!({
        "shop/cart@2026-09-01T10:00": [1, 1], "shop/cart@2026-09-29T10:00": [1],
        "shop/search@2026-09-01T10:30": [1],
        "shop/main@2026-09-02T10:00": [1], "shop/main@2026-09-02T15:00": [1],
    });
    assert_eq!(loops(&rollouts), expected);
}

#[test]
fn a_copy_or_a_fork_repeats_no_review_and_a_cut_one_is_unknown() {
    let original = session("a", "cart", "01T10:00", Value::Null) + &review("01T10:00", &["Sign"]);
    let fork = session("b", "cart", "01T11:00", json!({"forked_from_id": "a"}))
        + &review("01T11:00", &["Sign"])
        + &review("01T11:30", &[]);
    let cut = fork[..fork.len() - 30].to_owned();
    let id = "shop/cart@2026-09-01T10:00";
    assert_eq!(loops(&[original.clone(), original.clone(), fork]), json!({id: [1, 0]}));
    assert_eq!(loops(&[original, cut]), json!({id: [1, null]}));
}
