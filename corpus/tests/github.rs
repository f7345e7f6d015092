//! Exports of GitHub's API, and Martian's evaluations.

#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod reading;

use reading::*;
use retrial_corpus::{
    Body, Finding, Findings, Loop, ReadOptions, ReviewStatus, Signals, ToolScore,
};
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
        comment(6, "d", "dev", &format!("> {P1}\n\nIs this so?")),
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
    let mut reply = comment(2, "aaaaaaa1", CODEX, "Thanks.");
    reply["in_reply_to_id"] = 1.into();
    let inline = json!([comment(1, "aaaaaaa1", CODEX, P1), reply]);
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
            unrated(2),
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

const RABBIT: &str = "coderabbitai[bot]";
const COPILOT: &str = "copilot-pull-request-reviewer[bot]";
const NO_COMMENTS: &str = "Copilot reviewed 2 out of 2 changed files and generated no comments.";
const A: &str = "aaaaaaaaaa";
const B: &str = "bbbbbbbbbb";

fn issue_comment(id: u32, login: &str, body: &str) -> Value {
    post(id, login, body, json!({"issue_url": "https://api.github.com/repos/acme/shop/issues/7"}))
}

fn with(mut post: Value, more: Value) -> Value {
    post.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    post
}

fn loop_of(posts: &[Value]) -> Loop {
    only_loop(&[("export.json", json!(posts))])
}

fn findings(found: &Loop) -> Vec<&Finding> {
    let listed = found.reviews.iter().filter_map(|review| match &review.findings {
        Findings::Listed(findings) => Some(findings),
        _ => None,
    });
    listed.flatten().collect()
}

fn keys(found: &Loop) -> Vec<String> {
    findings(found).into_iter().map(Finding::key).collect()
}

fn clean() -> Round {
    counted([0; 4])
}

#[test]
fn each_bots_grade_and_title_are_read() {
    let high = || graded([High]);
    let cases = [
        (CODEX, P1, counted([0, 1, 0, 0])),
        (
            "greptile-apps[bot]",
            "<a href=\"#\"><img alt=\"P0\" src=\"p.svg\"></a> **Clear the cache** It is stale.",
            counted([1, 0, 0, 0]),
        ),
        ("claude[bot]", "🔴 Clear the cache. It is stale.", high()),
        ("claude[bot]", "🟡 **Clear the cache**", graded([Nit])),
        (
            "devin-ai-integration[bot]",
            "<!-- devin-review-comment {} -->\n\n🟡 **Clear the cache**",
            graded([Medium]),
        ),
        ("other[bot]", "🟡 Clear the `cache`", graded([Unrated])),
        ("cursor[bot]", "### Clear the cache\n\n**High Severity**", high()),
        ("Copilot", "<img alt=\"High severity\" src=\"h.png\"> [Clear the cache](#x)", high()),
        (
            RABBIT,
            "_🧹 Nitpick (assertive)_\n\n<details>\n<summary>Analysis</summary>\nRan it.\n</details>\n\n**Clear the cache.**",
            graded([Nit]),
        ),
        (
            "dev",
            "![kody code-review](k.svg) ![high](https://example.com/severity_level-high-1)\n\nClear the cache.",
            high(),
        ),
        ("dev", "**[P2] Clear the cache**", counted([0, 0, 1, 0])),
    ];
    for (login, body, round) in cases {
        let found = loop_of(&[comment(1, A, login, body)]);
        assert_eq!(found.rounds(), [round], "{body}");
        assert_eq!(
            findings(&found)[0].comment.as_ref().unwrap().title,
            "Clear the cache",
            "{body}"
        );
    }
}

#[test]
fn a_finding_keeps_its_place_and_what_people_did_about_it() {
    let place =
        json!({"path": "a.rs", "line": null, "original_line": 4, "reactions": {"+1": 2, "-1": 0}});
    let reply = |id, login, body| with(comment(id, A, login, body), json!({"in_reply_to_id": 1}));
    let found = loop_of(&[
        reply(4, "dev", "Reverted."),
        with(comment(1, A, CODEX, P1), place),
        reply(2, "dev", "Fixed."),
        reply(3, CODEX, "Thanks."),
        comment(5, A, RABBIT, "Name the unit."),
    ]);
    let signals = |index: usize| findings(&found)[index].comment.as_ref().unwrap().signals.clone();
    let expected = Signals {
        resolved: None,
        outdated: Some(true),
        thumbs_up: Some(2),
        thumbs_down: Some(0),
        replies: vec!["Fixed.".into(), "Reverted.".into()],
    };
    assert_eq!((signals(0), signals(1)), (expected, Signals::default()));
    assert_eq!(keys(&found)[0], "a.rs:4:Clear the cache");
    let reviews: Vec<_> =
        found.reviews.iter().map(|it| (it.reviewer.as_deref(), it.round_number)).collect();
    assert_eq!(
        reviews,
        [(Some("chatgpt-codex-connector"), Some(1)), (Some("coderabbitai"), Some(1))]
    );
}

#[test]
fn findings_with_one_title_and_place_have_different_ids() {
    let found = loop_of(&[
        comment(1, A, CODEX, "## Unused\n\n`a`"),
        comment(2, A, CODEX, "## Unused\n\n`b`"),
    ]);
    assert_ne!(findings(&found)[0].id, findings(&found)[1].id);
}

#[test]
fn findings_in_a_body_are_listed_once_with_their_places() {
    let rabbit = "**Actionable comments posted: 0**\n\n\
        > <details>\n> <summary>⚠️ Outside diff range comments (1)</summary><blockquote>\n\
        > <details>\n> <summary>a.rs (1)</summary><blockquote>\n>\n\
        > `8-9`: _⚠️ Potential issue_ | _🟠 Major_\n>\n> **Close the file.**\n>\n> 1. Open it.\n\
        > ```\n> `1-2`: _🟠 Major_\n> ```\n> </blockquote></details>\n> </blockquote></details>\n\n\
        <details>\n<summary>🧹 Nitpick comments (1)</summary><blockquote>\n\
        <details>\n<summary>b.rs (1)</summary><blockquote>\n\n`3`: **Name the unit.**\n\
        </blockquote></details>\n</blockquote></details>\n\
        <details>\n<summary>🔇 Additional comments (1)</summary>\n\n`5-6`: **Good.**\n</details>";
    let nested = "### Suppressed comments (2)\n\n**Previously missed (2)**\n\n\
        **a.rs:8**\n* Close the file.\n**b.rs:3**\n* Name the unit.\n\n- **Comments generated:** 0 new";
    let folded = "**Findings:** None\n<details>\n<summary><strong>Previously missed (2)</strong></summary>\n\
        <details>\n<summary><img alt=\"High severity\"> Close the file</summary>\n\n`a.rs:8`\n</details>\n\
        <details>\n<summary><img alt=\"Low severity\"> Name the unit</summary>\n\n`b.rs:3`\n</details>\n</details>";
    let link = |place| format!("https://github.com/acme/shop/blob/{A}/{place}");
    let a = link("a.rs#L8-L9");
    let b = link("b.rs#L3");
    let numbered = format!(
        "### Code review\n\nFound 2 issues:\n\n1. Close the file\n\n{a}\n\n2. Name the unit\n\n{b}"
    );
    let badged = format!(
        "### Codex Review\n\n{a}\n**![P1 Badge](p) Close the file**\n\nWhy.\n\n{b}\n**![P2 Badge](p) Name the unit**"
    );
    let cases = [
        (review(1, A, RABBIT, rabbit), graded([Major, Nit])),
        (review(1, A, COPILOT, nested), graded([Unrated; 2])),
        (review(1, A, COPILOT, folded), graded([High, Low])),
        (issue_comment(1, "claude[bot]", &numbered), graded([Unrated; 2])),
        (
            issue_comment(1, "dev", &format!("{numbered}\n\nGenerated with [Claude Code](c)")),
            graded([Unrated; 2]),
        ),
        (issue_comment(1, CODEX, &badged), counted([0, 1, 1, 0])),
    ];
    for (post, round) in cases {
        let found = loop_of(std::slice::from_ref(&post));
        assert_eq!(found.rounds(), [round], "{post}");
        assert_eq!(keys(&found), ["a.rs:8:Close the file", "b.rs:3:Name the unit"], "{post}");
        assert_eq!(found.reviews[0].head.as_deref(), Some(A));
    }
}

#[test]
fn a_summary_that_repeats_inline_comments_adds_no_finding() {
    let open = "<details><summary><strong>Open (1)</strong></summary>\n\n\
        - <img alt=\"High severity\"> [Close it](#discussion_r1) · New\n</details>\n\
        <details><summary><strong>Resolved since last review (1)</strong></summary>\n\n\
        - <img alt=\"Low severity\"> [Name it](#discussion_r9)\n</details>";
    let inline = comment(1, A, "Copilot", "<img alt=\"High severity\"> Close the file.");
    let found = loop_of(&[inline, review(1, A, COPILOT, open), review(2, B, COPILOT, open)]);
    assert_eq!(found.rounds(), [graded([High]), Round::Unreadable]);
    assert!(notes(&found)[0].ends_with("earlier findings are still open"));

    let badged = "<img alt=\"P2\"> **Name the unit**";
    let summary = format!("<!-- greptile_summary -->\n\n1. {badged}");
    let summary = with(
        issue_comment(2, "greptile-apps[bot]", &summary),
        json!({"updated_at": "2026-01-01T00:01:00Z"}),
    );
    let inline = with(comment(1, A, "greptile-apps[bot]", badged), json!({"path": "a.rs"}));
    assert_eq!(loop_of(&[inline, summary]).rounds(), [counted([0, 0, 1, 0])]);
}

#[test]
fn a_review_that_announces_more_than_the_export_holds_has_no_size() {
    let inline = comment(1, A, RABBIT, "_🟠 Major_\n\n**Close the file.**");
    let announcing = |count| {
        let body = format!("**Actionable comments posted: {count}**");
        loop_of(&[inline.clone(), review(1, A, RABBIT, &body)])
    };
    assert_eq!(announcing(1).rounds(), [graded([Major])]);
    assert_eq!(
        (announcing(2).rounds(), findings(&announcing(2)).len()),
        (vec![Round::Unreadable], 1)
    );
}

#[test]
fn another_bots_doubtful_review_keeps_a_round_from_being_clean() {
    let beside_clean = |post| loop_of(&[review(1, A, COPILOT, NO_COMMENTS), post]).rounds();
    let doubtful = [
        review(2, A, "unheard-of[bot]", "The cache is shared between users."),
        review(
            2,
            A,
            "claude[bot]",
            "LGTM\n<details><summary>Further findings (1)</summary></details>",
        ),
        issue_comment(2, "claude[bot]", "The cache is shared between users."),
        review(2, A, "cursor[bot]", ""),
        review(
            2,
            A,
            "devin-ai-integration[bot]",
            "## Devin Review: No Issues Found\n\nSee 2 additional findings.",
        ),
        issue_comment(2, "claude[bot]", "## Code review\n\nThe cache is shared between users."),
        issue_comment(
            2,
            "github-actions[bot]",
            "## PR Review\n\nLGTM.\n\n### Suggestions\n\n- Lock it.",
        ),
        issue_comment(
            2,
            CODEX,
            &format!(
                "<!-- codex-pull-request-review-summary -->\n| Review | **Completed** | `{A}` |"
            ),
        ),
    ];
    for post in doubtful {
        assert_eq!(beside_clean(post.clone()), [Round::Unreadable], "{post}");
    }
    assert_eq!(
        beside_clean(review(2, A, CODEX, "Codex was unable to review this change.")),
        [clean()]
    );
    assert_eq!(beside_clean(issue_comment(2, "cursor[bot]", "I have pushed the fix.")), [clean()]);
}

#[test]
fn a_review_without_a_commit_leaves_both_rounds_beside_it_in_doubt() {
    let found = loop_of(&[
        review(1, A, COPILOT, NO_COMMENTS),
        issue_comment(2, "claude[bot]", "Found 1 issue:\n\n1. Close the file"),
        review(9, B, COPILOT, NO_COMMENTS),
    ]);
    assert_eq!(found.rounds(), [graded([Unrated]), Round::Unreadable]);
}

#[test]
fn one_bots_mild_review_without_a_commit_does_not_stand_for_the_others() {
    let found = loop_of(&[
        issue_comment(1, CODEX, "Codex Review\n\n![P3 Badge](p) Name the unit"),
        issue_comment(2, "claude[bot]", "Found 1 issue:\n\n1. Close the file"),
    ]);
    assert_eq!(found.rounds()[0], counted([0, 0, 0, 1]).unsettled());
}

#[test]
fn a_rewritten_summary_is_a_clean_round_at_the_time_of_its_edit() {
    let after_finding = |notice: &str, edit: Value| {
        let body = format!(
            "<!-- This is an auto-generated comment: summarize by coderabbit.ai -->\n{notice}\n\
             No actionable comments were generated in the recent review.\n\n\
             <details>Reviewing files between {A} and {B}.</details>"
        );
        loop_of(&[with(issue_comment(1, RABBIT, &body), edit), comment(2, A, RABBIT, "_🟠 Major_")])
            .rounds()
    };
    let edit = json!({"updated_at": "2026-01-02T00:00:00Z"});
    assert_eq!(after_finding("", edit.clone()), [graded([Major]), clean()]);
    assert_eq!(after_finding("", json!({})), [graded([Major]), clean()]);
    assert_eq!(after_finding("> ## Reviews paused", edit), [graded([Major])]);
}

fn threads(connection: Value) -> Value {
    let pull = json!({"url": "https://github.com/acme/shop/pull/7", "reviewThreads": connection});
    json!({"data": {"repository": {"pullRequest": pull}}})
}

fn thread(commit: Option<&str>) -> Value {
    let first = json!({
        "author": {"login": "chatgpt-codex-connector"}, "body": P1, "path": "a.rs", "line": null,
        "originalLine": 4, "originalCommit": {"oid": commit},
        "reactionGroups": [{"content": "THUMBS_UP", "reactors": {"totalCount": 1}}],
    });
    json!({"isResolved": true, "comments": {"nodes": [first, {"author": {"login": "dev"}, "body": "Fixed."}]}})
}

#[test]
fn a_thread_gives_its_signals_and_counts_once_beside_its_rest_copy() {
    let graphql = ("threads.json", threads(json!({"nodes": [thread(Some(A))]})));
    let rest = ("comments.json", json!([with(comment(1, A, CODEX, P1), json!({"path": "a.rs"}))]));
    for found in [only_loop(std::slice::from_ref(&graphql)), only_loop(&[rest, graphql])] {
        assert_eq!(
            (found.rounds(), keys(&found)),
            (vec![counted([0, 1, 0, 0])], vec!["a.rs:4:Clear the cache".into()])
        );
        let expected = Signals {
            resolved: Some(true),
            outdated: None,
            thumbs_up: Some(1),
            thumbs_down: Some(0),
            replies: vec!["Fixed.".into()],
        };
        assert_eq!(findings(&found)[0].comment.as_ref().unwrap().signals, expected);
    }
}

#[test]
fn threads_without_commits_or_their_last_page_are_not_complete() {
    let status = |connection| only_loop(&[("threads.json", threads(connection))]).reviews[0].status;
    assert_eq!(status(json!({"edges": [{"node": thread(None)}]})), ReviewStatus::Partial);
    let page =
        |has_next| json!({"nodes": [thread(Some(A))], "pageInfo": {"hasNextPage": has_next}});
    assert_eq!(
        [status(page(true)), status(page(false))],
        [ReviewStatus::Unknown, ReviewStatus::Complete]
    );
    let failed = with(threads(page(false)), json!({"errors": [{"message": "Timeout"}]}));
    assert!(read(failed.to_string()).1.errors[0].message.contains("not whole"));
}

#[test]
fn gh_pr_view_joins_the_threads_beside_it() {
    let review = |login, commit, hour, body| {
        let time = format!("2026-01-01T0{hour}:00:00Z");
        json!({"author": {"login": login}, "body": body, "submittedAt": time, "commit": {"oid": commit}})
    };
    let reviews = [
        review("chatgpt-codex-connector", A, 1, ""),
        review("copilot-pull-request-reviewer", B, 2, NO_COMMENTS),
    ];
    let view =
        ("pr-view.json", json!({"url": "https://github.com/acme/shop/pull/7", "reviews": reviews}));
    assert_eq!(only_loop(std::slice::from_ref(&view)).rounds(), [Round::Unreadable, clean()]);
    let unnamed = ("threads.json", json!([thread(None)]));
    assert_eq!(only_loop(&[view, unnamed]).rounds(), [counted([0, 1, 0, 0]), clean()]);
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

#[test]
fn a_priority_that_opens_a_comment_is_its_grade_and_marks_a_reviewer() {
    for login in ["cubic-dev-ai[bot]", "maria"] {
        let found = loop_of(&[comment(1, A, login, "P0: The check can be bypassed.")]);
        assert_eq!(found.rounds(), [counted([1, 0, 0, 0])], "{login}");
    }
}
