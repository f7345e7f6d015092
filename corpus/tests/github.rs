//! Exports of GitHub's API, and Martian's evaluations.

#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod reading;

use reading::*;
use retrial_corpus::{Body, Loop, ReadOptions, ToolScore};
use retrial_harness::{convergence::Round, finding::SeverityWord::*};
use serde_json::{Value, json};

const CODEX: &str = "chatgpt-codex-connector[bot]";
const P1: &str = "**<sub><sub>![P1 Badge](https://example.com/P1)</sub></sub> Clear the cache**";

fn post(id: u32, login: &str, body: &str, rest: Value) -> Value {
    let user = json!({"login": login, "type": if login == "dev" { "User" } else { "Bot" }});
    let mut post = json!({"id": id, "user": user, "body": body, "created_at": format!("2026-01-01T00:00:{id:02}Z")});
    post.as_object_mut().unwrap().extend(rest.as_object().unwrap().clone());
    post
}

fn comment(id: u32, commit: &str, login: &str, body: &str) -> Value {
    let url = "https://api.github.com/repos/acme/shop/pulls/7";
    post(
        id,
        login,
        body,
        json!({"pull_request_url": url, "pull_request_review_id": id, "commit_id": "moved", "original_commit_id": commit}),
    )
}

fn review(id: u32, commit: &str, login: &str, body: &str) -> Value {
    let url = "https://github.com/acme/shop/pull/7#pullrequestreview-1";
    post(id, login, body, json!({"html_url": url, "state": "COMMENTED", "commit_id": commit}))
}

fn comments() -> Vec<Value> {
    let mut reply = comment(9, "c", CODEX, P1);
    reply["in_reply_to_id"] = 1.into();
    vec![
        comment(5, "b", CODEX, P1),
        comment(1, "a", "cursor[bot]", "### Stale rows\n\n<!-- **High Severity** -->"),
        comment(
            2,
            "a",
            "coderabbitai[bot]",
            "_⚠️ Potential issue_ | _🟡 Minor_\n\nNot **Low Severity**",
        ),
        comment(3, "a", "gemini-code-assist[bot]", "![critical](https://example.com/c.svg)"),
        comment(4, "a", "Copilot", "This is a major concern."),
        comment(6, "d", "dev", P1),
        reply,
    ]
}

fn only_loop(files: &[(&str, Value)]) -> Loop {
    let files: Vec<_> = files.iter().map(|(name, value)| (*name, value.to_string())).collect();
    let (cases, inventory) = read_paths(&[folder(&files).path().into()]);
    assert_eq!((cases.len(), &*cases[0].id, inventory.errors), (1, "acme/shop#7", vec![]));
    as_loop(&cases[0]).clone()
}

#[test]
fn a_round_is_the_bots_comments_on_one_commit() {
    let found = only_loop(&[("export.json", comments().into())]);
    assert_eq!(found.rounds(), [graded([High, Minor, Critical, Unrated]), counted([0, 1, 0, 0])]);
    assert!(notes(&found).iter().any(|note| note.contains("cannot show a clean round")));
}

#[test]
fn pages_may_be_joined_in_any_way() {
    let all = comments();
    let whole = json!(all);
    let first = json!(all[..3]);
    let second = json!(all[3..]);
    let joined: [Vec<u8>; _] = [
        format!("[]{first}{second}").into(),
        format!("[{first},\n{second},[]]").into(),
        format!("{whole}\n{second}").into(),
        all.iter().map(|one| format!("{one}\n")).collect::<String>().into(),
        utf16(&format!("{first:#}\r\n{second:#}")),
    ];
    for content in joined {
        assert_eq!(read(content).0, read(whole.to_string()).0);
    }
    let (cases, inventory) = read(format!(r#"{first}{{"message":"API rate limit exceeded"}}"#));
    assert!(cases.is_empty() && inventory.errors[0].message.contains("not whole"));
}

#[test]
fn a_reviewer_is_chosen_by_login_or_a_part_of_it() {
    let inputs = in_memory(json!(comments()).to_string());
    let by = |login: &str| {
        read_with(&inputs, &ReadOptions { reviewer: Some(login.into()), ..Default::default() })
    };
    assert_eq!(as_loop(&by("Cursor[bot]").0[0]).rounds(), [graded([High])]);
    assert_eq!(as_loop(&by("codex").0[0]).rounds(), [counted([0, 1, 0, 0])]);
    assert!(by("nobody").1.errors[0].message.contains("coderabbitai, copilot, cursor"));
}

#[test]
fn reviews_and_issue_comments_show_clean_and_failed_rounds() {
    let suggestions = "Here are some automated review suggestions for this pull request.";
    let reviews = json!([
        review(1, "aaaaaaa1", CODEX, suggestions),
        review(2, "b", CODEX, ""),
        review(3, "c", CODEX, suggestions),
        review(4, "d", CODEX, "Codex was unable to review this change."),
        review(5, "e", CODEX, "This change adds a cache."),
        review(6, "f", "approver[bot]", "Approved."),
    ]);
    let said = |id, body| {
        post(
            id,
            CODEX,
            body,
            json!({"issue_url": "https://api.github.com/repos/acme/shop/issues/7"}),
        )
    };
    let chat = json!([
        said(7, "Codex Review: Didn't find any major issues.\n\n**Reviewed commit:** `aaaaaaa`"),
        said(8, "You have reached your usage limits."),
        said(9, "Codex Review: Didn't find any major issues."),
    ]);
    let inline = json!([comment(1, "aaaaaaa1", CODEX, P1)]);
    let found = only_loop(&[("a.json", inline), ("b.json", reviews), ("c.json", chat)]);
    let clean = counted([0; 4]);
    let unreadable = Round::Unreadable;
    assert_eq!(
        found.rounds(),
        [counted([0, 1, 0, 0]), unreadable.clone(), unreadable.clone(), unreadable, clean]
    );
    assert!(notes(&found)[2].ends_with("does not say that nothing was found"));
}

#[test]
fn a_review_that_only_describes_the_change_is_not_clean() {
    let reviews = ("7-reviews.json", json!([review(1, "a", CODEX, "This change adds a cache.")]));
    assert_eq!(only_loop(std::slice::from_ref(&reviews)).rounds(), [Round::Unreadable]);
    assert_eq!(only_loop(&[reviews, ("7-comments.json", json!([]))]).rounds(), [Round::Unreadable]);
}

#[test]
fn findings_outside_the_diff_keep_a_round_from_being_clean() {
    let body = "**Actionable comments posted: 0**\n\nOutside diff range comments (2)\n_🟠 Major_";
    let found = only_loop(&[("reviews.json", json!([review(1, "a", "coderabbitai[bot]", body)]))]);
    assert_eq!(found.rounds(), [graded([Major, Unrated])]);
}

#[test]
fn a_review_without_inline_comments_is_judged_by_its_body() {
    let unrated = |count| graded(vec![Unrated; count]);
    let bodies = [
        ("Actionable comments posted: 0\n🟠 Major comments (2)\n_🟠 Major_", graded([Major; 2])),
        ("<summary>Comments failed to post (3)</summary>", unrated(3)),
        ("<details open><summary><h3>Bug: Null deref</h3></summary></details>", unrated(1)),
        (
            "Copilot reviewed 0 out of 12 changed files and generated no comments.",
            Round::Unreadable,
        ),
        ("Bugbot is paused: your team hit its spend cap.", Round::Unreadable),
        ("## Code Review\n\nI found a critical SQL injection in login.py.", Round::Unreadable),
        ("Copilot reviewed 2 out of 2 changed files and generated no comments.", counted([0; 4])),
        ("Bugbot reviewed your changes and found no bugs!", counted([0; 4])),
        ("## Code Review\n\nThis pull request fixes a crash in the parser.", Round::Unreadable),
        ("## Code Review\n\nThis fixes a crash. I have no feedback to provide.", counted([0; 4])),
        ("The new endpoint is reachable without logging in.", Round::Unreadable),
        ("I found no issues in the parser, but the cache is shared.", Round::Unreadable),
        ("I found no issues, since the diff was not available.", Round::Unreadable),
        (
            "Copilot generated no new comments.\n<details><summary>Comments suppressed due to low confidence (2)</summary></details>",
            Round::Unreadable,
        ),
    ];
    for (body, round) in bodies {
        let reviews = ("7-reviews.json", json!([review(1, "a", CODEX, body)]));
        assert_eq!(
            only_loop(&[reviews, ("7-comments.json", json!([]))]).rounds(),
            [round],
            "{body}"
        );
    }
}

#[test]
fn a_martian_pull_request_gives_a_score_for_each_tool_that_was_judged() {
    let tools = json!({"a": {"true_positives": [{"confidence": 0.9}], "tp": 1, "fp": 2, "fn": 3}, "b": {"skipped": true}});
    let (cases, inventory) = read(json!({"https://example.com/pull/1": tools}).to_string());
    assert_eq!(
        cases[0].body,
        Body::Scores(vec![ToolScore { tool: "a".into(), tp: 1, fp: 2, missed: 3 }])
    );
    assert_eq!(inventory.notes.len(), 1);
}
