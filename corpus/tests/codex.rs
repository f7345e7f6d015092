//! Codex reviews in the forms that people keep them.

#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod reading;

use reading::*;
use retrial_corpus::{Findings, Inputs, Loop, Review};
use retrial_harness::{convergence::Round, finding::SeverityWord};
use serde_json::json;

const REVIEW: &str = "The cache can serve stale rows.

Full review comments:

- [P1] Clear the cache on write — /repo/src/cache.rs:10-12
  A write leaves the old row in place, unlike the earlier [P0] report.
  - [P3] is what a nested remark looks like.

- [P2] Bound the queue — /repo/src/queue.rs:7-7
  It grows without limit.
";
const OLD: &str = "Review comment:\n\n- [P0] Drop the secret — /repo/a.rs:1-1\n  It is logged.\n";
const CLEAN: &str = "No actionable defects were identified. The targeted checks passed.";

fn log(ending: &str) -> String {
    format!(
        "OpenAI Codex v0.99.0 (research preview)\n--------\nworkdir: /repo\n--------\nuser\n\
         current changes\ncodex\nI will read the last review.\nexec\ncat r1.md succeeded in 4ms:\n\
         codex\n{OLD}\nthinking\n**Checking the cache**\n{ending}"
    )
}

fn structured(findings: serde_json::Value, verdict: &str) -> serde_json::Value {
    json!({"findings": findings, "overall_correctness": verdict, "overall_explanation": ""})
}

fn two_findings() -> serde_json::Value {
    let quoting = "See\n```json\n{\"findings\": []}\n```\n- [P0] quoted — a.rs:1";
    let findings = json!([{"title": "[P1] A", "body": quoting}, {"title": "B", "priority": 2}]);
    structured(findings, "patch is incorrect")
}

fn loops<C: AsRef<[u8]>>(files: &[(&str, C)]) -> Vec<(String, Loop)> {
    let files = folder(files);
    let (cases, inventory) = read_paths(&[files.path().into()]);
    assert_eq!(inventory.errors, []);
    let root = files.path().file_name().unwrap().to_str().unwrap();
    cases.iter().map(|case| (case.id.replace(root, "."), as_loop(case).clone())).collect()
}

/// The round that `content` gives as the second of a loop, and the loop's notes.
fn second_round(content: impl AsRef<[u8]>) -> (Round, String) {
    let [(_, found)] = &loops(&[("r1.md", OLD.as_bytes()), ("r2.md", content.as_ref())])[..] else {
        panic!()
    };
    assert_eq!(found.rounds().len(), 2);
    (found.rounds()[1].clone(), notes(found).join("\n"))
}

#[test]
fn every_form_of_one_review_gives_the_same_round() {
    let exit = json!({"type": "event_msg", "payload": {"type": "exited_review_mode", "review_output": two_findings()}});
    let said = json!({"type": "item.completed", "item": {"type": "agent_message", "text": REVIEW}});
    let unheaded = REVIEW.replace("Full review comments:", "");
    let forms = [
        REVIEW.into(),
        REVIEW.replace('\n', "\r\n"),
        REVIEW.trim_end().into(),
        REVIEW.repeat(2),
        unheaded.repeat(2),
        format!("{REVIEW}{}", &REVIEW[..130]),
        format!("```text\n{REVIEW}```\n"),
        format!("{unheaded}\n```\n{{\"findings\": []}}\n- [P0] Quoted — a.rs:1\n```\n"),
        "1. [P1] Clear it — a.rs:1\n2) [p2] Bound it\n\nP0: none, P1: 1\n".into(),
        "- **[P1] Clear it** — `a.rs:1`\n- **P2** — Bound it\n".into(),
        "### 1. [P1] Clear it\nText.\n### Finding 2: [P2] Bound it\n".into(),
        "**[P1] Clear it**\n\nMajor: every write.\n\n**[P2] Bound it**\n".into(),
        log(&format!("codex\nNearly done.\ntokens used\n5\n{REVIEW}")),
        "- Clear it [P1] — a.rs:1\n- Bound it [P2] — b.rs:2\n".into(),
        log(&format!("codex\n{REVIEW}tokens used\n12,345\n{REVIEW}")),
        log(&format!("\x1b[35m\x1b[3mcodex\x1b[0m\n{REVIEW}{REVIEW}")),
        log(&format!(
            "[2025-09-20T10:00:00] codex\n{REVIEW}[2025-09-20T10:00:01] tokens used: 9\n"
        )),
        log(&format!("codex\n{0}\ntokens used\n5\n{0}\n", two_findings())),
        "- P1 Clear it — a.rs:1\n- [P2] Bound it — b.rs:2\n".into(),
        "1. Clear it (P1) — a.rs:1\n2. [P2] Bound it\n".into(),
        "### 1. Clear it [P1]\nText.\n\n### 2. Bound it [P2]\nText.\n".into(),
        "## P0\nNone.\n## P1 (must fix)\n- Clear it\n## Nits\n- [P2] Bound it\n## Tests\n- Run\n"
            .into(),
        "## P1\n### Clear it\n- See a.rs:1\n## P2\n### Bound it\n".into(),
        "| # | Priority | Finding |\n|---|---|---|\n| 1 | P1 | Clear it, a.rs:1 |\n| 2 | P2 | Bound it |\n"
            .into(),
        REVIEW.replace("  - [P3]", "  Review comment:\n  - [P3]"),
        two_findings().to_string(),
        format!("---\ntitle: a [P0] note\n---\n```json\n{:#}\n```\n", two_findings()),
        json!({"review": "Review", "codex": {"status": 0, "stdout": REVIEW}}).to_string(),
        format!("{{\"type\":\"session_meta\",\"payload\":{{}}}}\n{exit}\n"),
        format!(
            "{{\"type\":\"thread.started\",\"thread_id\":\"t\"}}\n{said}\n{{\"type\":\"turn.completed\"}}"
        ),
    ];
    for form in forms {
        assert_eq!(second_round(&form), (counted([0, 1, 1, 0]), String::new()), "{form}");
        assert_eq!(as_loop(&read(utf16(&form)).0[0]).rounds(), [counted([0, 1, 1, 0])], "{form}");
    }
}

#[test]
fn severity_words_stay_words() {
    let result =
        json!({"verdict": "needs-attention", "findings": [{"severity": "high"}, {"title": "t"}]});
    let envelope =
        json!({"codex": {"status": 0}, "result": result, "rawOutput": result.to_string()});
    let text = "Full review comments:\n- [high] Clear it (a.rs:1)\n- Bound it — b.rs:2-3\n";
    for form in [&envelope.to_string(), text] {
        let words = [SeverityWord::High, SeverityWord::Unrated];
        assert_eq!(second_round(form).0, graded(words));
    }
}

#[test]
fn what_cannot_be_read_is_never_clean() {
    let entered = json!({"type": "event_msg", "payload": {"type": "entered_review_mode"}});
    let failures = [
        String::new(),
        " \n".into(),
        "ERROR: You've hit your usage limit. Try again later.".into(),
        "Review was interrupted. Please re-run /review and wait for it to complete.".into(),
        "I could not inspect the diff, so I have no findings.".into(),
        "There are no staged changes to review, so no issues were found.".into(),
        "The cache can serve stale rows.\n\n".into(),
        "No issues in the parser, but the cache leaks rows.".into(),
        "No problems other than the stale cache.".into(),
        "No findings. A second request will get the first user's cart.".into(),
        "The job may charge the card again on a retry. I found no issues.".into(),
        "LGTM. The lock should come first.".into(),
        "No actionable defects were identified in the parser. The cache, on the".into(),
        "No new issues. The [P1] from before is still open.".into(),
        "No major issues.\n- src/cache.rs:10 serves stale rows.\n".into(),
        "No issues so far.\n\nFull review comments:\n".into(),
        REVIEW[..125].into(),
        REVIEW[..REVIEW.len() - 60].into(),
        log(""),
        log(&format!("exec\ncat r0.md succeeded in 1ms:\n{CLEAN}\n")),
        log(&format!("codex\n{CLEAN}\nERROR: stream disconnected before completion\n")),
        log("codex\nI will look at the queue next.\n"),
        log("codex\nThe tests pass.\n"),
        log(&format!("codex\n{CLEAN}\n^C\nturn interrupted\ntokens used\n5\n")),
        json!({"findings": [], "status": "failed", "message": "timeout"}).to_string(),
        json!({"findings": [], "verdict": "pass", "summary": "I could not read the diff."})
            .to_string(),
        two_findings().to_string()[..90].into(),
        structured(json!([]), "").to_string(),
        json!({"codex": {"status": 1, "stdout": CLEAN}, "result": null, "rawOutput": CLEAN})
            .to_string(),
        entered.to_string(),
        json!({"error": "no issues could be loaded"}).to_string(),
        "N\0o\0".into(),
    ];
    for failure in failures {
        let (round, notes) = second_round(&failure);
        assert_eq!(round, Round::Unreadable, "{failure}");
        assert!(notes.starts_with("round 2 (r2.md) is unreadable: "), "{notes}");
    }
}

#[test]
fn clean_prose_is_marked_as_inferred() {
    let sentences = [
        CLEAN,
        "I didn’t find any bugs in the rate limit handling, but I could not run the tests.",
        "No actionable regressions were identified. The new tests were read but not executed.",
        "No P0/P1 findings.",
        "LGTM",
        &log(&format!("codex\n{CLEAN}\ntokens used\n1,024\n{CLEAN}\n")),
    ];
    for sentence in sentences {
        let inferred = "round 2 (r2.md) is inferred to be clean from its prose";
        assert_eq!(second_round(sentence), (counted([0; 4]), inferred.into()), "{sentence}");
    }
    let stated = structured(json!([]), "patch is correct").to_string();
    assert_eq!(second_round(stated), (counted([0; 4]), String::new()));
    assert_eq!(
        second_round(structured(json!([]), "patch is incorrect").to_string()).0,
        Round::Rejected
    );
}

/// The sentences are synthetic and model-labelled.
#[test]
fn prose_is_clean_only_if_it_says_so_and_does_not_take_it_back() {
    let is_clean = |line: &&str| second_round(format!("{line}\n")).0 == counted([0; 4]);
    let clean = include_str!("fixtures/codex/clean-prose.txt").lines();
    let describing = include_str!("fixtures/codex/describing-prose.txt").lines();
    let objecting = include_str!("fixtures/codex/objecting-prose.txt").lines();
    let missed = clean.filter(|line| !is_clean(line));
    let misjudged = missed.chain(describing.chain(objecting).filter(is_clean));
    assert_eq!(Vec::from_iter(misjudged), [""; 0]);
}

/// `message` in each form that holds a reviewer's own words.
fn forms_of(message: &str) -> [String; 9] {
    let approval = json!({"findings": [], "overall_correctness": "patch is correct", "overall_explanation": message});
    let exit = json!({"type": "event_msg", "payload": {"type": "exited_review_mode", "review_output": approval}});
    let said =
        json!({"type": "item.completed", "item": {"type": "agent_message", "text": message}});
    let result = json!({"verdict": "approve", "summary": message, "findings": []});
    [
        message.into(),
        log(&format!("codex\n{message}\ntokens used\n5\n{message}\n")),
        approval.to_string(),
        format!("{message}\n\n```json\n{:#}\n```\n", structured(json!([]), "patch is correct")),
        json!({"findings": [], "overall_correctness": "", "overall_explanation": message})
            .to_string(),
        json!({"codex": {"status": 0}, "rawOutput": result.to_string(), "result": result})
            .to_string(),
        json!({"review": "Review", "codex": {"status": 0, "stdout": message}}).to_string(),
        exit.to_string(),
        format!(
            "{{\"type\":\"thread.started\",\"thread_id\":\"t\"}}\n{said}\n{{\"type\":\"turn.completed\"}}"
        ),
    ]
}

#[test]
fn a_review_that_failed_or_had_nothing_to_read_is_unknown_in_every_form() {
    let failures = [
        "There are no findings, as the shell was unavailable and the commit could not be examined.",
        "The diff against the merge base printed nothing. I have no actionable findings.",
        "Your input exceeds the context window of this model.",
    ];
    for form in failures.into_iter().flat_map(forms_of) {
        let (round, notes) = second_round(&form);
        assert_eq!(round, Round::Unreadable, "{form}");
        assert!(notes.ends_with("had nothing to read"), "{notes}");
    }
    for form in forms_of("I found no issues. I could not run the tests.") {
        assert_eq!(second_round(&form).0, counted([0; 4]), "{form}");
    }
}

#[test]
fn an_approval_that_doubts_itself_needs_only_a_hint_of_failure() {
    let approval = |confidence: f64| {
        let mut review = structured(json!([]), "patch is correct");
        review["overall_explanation"] = json!("The helper crashed on startup.");
        review["overall_confidence_score"] = json!(confidence);
        second_round(review.to_string()).0
    };
    assert_eq!([approval(0.1), approval(0.9)], [Round::Unreadable, counted([0; 4])]);
}

#[test]
fn a_finding_that_cannot_be_counted_leaves_the_round_unsettled() {
    let reviews = [
        "Blocking: the auth check is gone in a.rs:10.\n\nNit: typo in b.rs:2.\n",
        "This must be fixed. The patch is incorrect.\n\nMinor: a typo\n",
        "## Blocking\n- Token leak\n\n## Nits\n- [P3] Typo\n",
        "## P1\nThe token leaks.\n\n## P3\n- Typo\n",
        "### Token leak\nIt is logged.\n**Severity:** High\n\n### [P3] Typo\n",
        "- [P3] Typo — a.rs:1\n\nAlso, the auth check is gone, which is a critical bug.\n",
        "SEVERE: the token leaks.\n\nLOW: a typo\n",
        "- [Moderate] The token leaks\n- [Low] Typo\n",
        "1. Token leak\n2. [P3] Typo\n",
        "High: the token leaks.\n\n- [P3] Typo — b.rs:1\n",
        "The P1 from before is still open.\n\nReview comment:\n- [P3] Typo — b.rs:1\n",
        "- [P2] Clear it — a.rs:1\n- [P7] Bound it — b.rs:1\n",
        "Review comment:\n\n- [P2] Bound it — a.rs:1\n  Text.\n\nERROR: stream disconnected\n",
        "I only reviewed the first file.\n\nReview comment:\n- [P3] Typo — b.rs:1\n",
        r#"{"findings": [{"title": "Typo", "priority": 3}], "summary": "The diff was truncated."}"#,
    ];
    for review in reviews {
        let (round, notes) = second_round(review);
        assert!(matches!(round, Round::Unsettled(_)), "{review}: {round:?}");
        assert!(notes.starts_with("round 2 (r2.md) may have more findings: "), "{notes}");
    }
    let settled = "The earlier P1 is fixed.\nP0: 0\nP1: none\n\n## Blocking\nNone.\n\n## Others\n- [P3] Typo\n";
    assert_eq!(second_round(settled).0, counted([0, 0, 0, 1]));
    for denial in ["I found no P0 or P1 issues.", "未发现 P0/P1 级问题，另有一处小问题。"]
    {
        let review = format!("{denial}\n\nReview comment:\n- [P3] Typo — b.rs:1\n");
        assert_eq!(second_round(review).0, counted([0, 0, 0, 1]), "{denial}");
    }
}

#[test]
fn findings_with_one_title_differ_by_their_paths() {
    let review = "- **[P1]** Leak\n  a.rs:1\n- **[P1]** Leak\n  b.rs:1\n";
    for form in [review.into(), review.repeat(2)] {
        assert_eq!(second_round(form).0, counted([0, 2, 0, 0]));
    }
}

/// The reviews in a file that has nothing beside it to show that it is one.
fn reviews_in(content: &str) -> Vec<Review> {
    let (cases, _) = read(content);
    assert_eq!(cases.len(), 1, "{content}");
    as_loop(&cases[0]).reviews.clone()
}

fn rounds_in(content: &str) -> Vec<Round> {
    reviews_in(content).iter().map(Review::round).collect()
}

/// One thing about each finding in the first review of `content`.
fn each_finding<T>(content: &str, part: impl Fn(&retrial_corpus::Finding) -> T) -> Vec<T> {
    match &reviews_in(content)[0].findings {
        Findings::Listed(findings) => findings.iter().map(part).collect(),
        other => panic!("{content}: {other:?}"),
    }
}

fn keys(content: &str) -> Vec<String> {
    each_finding(content, |finding| finding.key())
}

fn bodies(content: &str) -> Vec<String> {
    each_finding(content, |finding| finding.comment.as_ref().unwrap().body.clone())
}

fn event_stream(message: &str, input_tokens: u64) -> String {
    let said =
        json!({"type": "item.completed", "item": {"type": "agent_message", "text": message}});
    let end = json!({"type": "turn.completed", "usage": {"input_tokens": input_tokens, "output_tokens": 0}});
    format!("{{\"type\":\"thread.started\",\"thread_id\":\"t\"}}\n{said}\n{end}\n")
}

#[test]
fn a_finding_is_the_same_as_json_and_as_printed_text() {
    let title = "[P1] Keep `a:1` — or drop it";
    let body = "It is lost.\n\n  - Twice.";
    let place =
        json!({"absolute_file_path": "/repo/my src/a.rs", "line_range": {"start": 3, "end": 5}});
    let finding =
        json!({"title": title, "body": body, "confidence_score": 0.8, "code_location": place});
    let as_json = structured(json!([finding]), "patch is incorrect").to_string();
    let printed = format!(
        "Review comment:\n\n- {title} — /repo/my src/a.rs:3-5\n  It is lost.\n  \n    - Twice.\n\nDone.\n"
    );
    let ids = |content: &str| each_finding(content, |finding| finding.id.clone());
    for form in [&as_json, &printed] {
        assert_eq!(keys(form), ["/repo/my src/a.rs:3:Keep `a:1` — or drop it"]);
        assert_eq!(bodies(form), [body]);
        assert_eq!(ids(form), ids(&as_json));
        assert_eq!(reviews_in(form)[0].reviewer.as_deref(), Some("codex"));
        let logged = log(&format!("codex\n{form}\ntokens used\n5\n"));
        assert_eq!(ids(&logged), ids(&as_json.replace("/repo/", "")));
    }
    assert_eq!(each_finding(&as_json, |finding| finding.confidence.unwrap().get()), [0.8]);
    assert_eq!(reviews_in("- [P1] Leak — a.rs:1\n")[0].reviewer, None);
}

#[test]
fn only_a_path_below_the_root_becomes_relative() {
    let in_envelope = |root: &str, file: &str| {
        let finding = json!({"title": "Leak", "file": file, "line_start": 2});
        let result = json!({"findings": [finding]});
        let envelope = json!({"review": "Review", "codex": {}, "context": {"repoRoot": root}, "result": result});
        keys(&envelope.to_string())
    };
    assert_eq!(in_envelope("/repo/", "/repo/a.rs"), ["a.rs:2:Leak"]);
    assert_eq!(in_envelope("/repo", "/repo2/a.rs"), ["/repo2/a.rs:2:Leak"]);
    assert_eq!(in_envelope(r"C:\repo", r"C:\repo\src\a.rs"), ["src/a.rs:2:Leak"]);
}

#[test]
fn severity_words_are_read_in_any_layout() {
    let layouts = [
        "## Findings\n\nHIGH: Leak\nSee `a.rs:1`.\n\nLOW: Typo\nSee b.rs:2.\n",
        "High: Leak (a.rs:1)\n\nLow: Typo\nSee b.rs:2.\n",
        "1. **High** — Leak\n   In a.rs:1.\n2. **Low** — Typo\n   In b.rs:2.\n",
        "- **High:** Leak\n  a.rs:1\n- **Low:** Typo\n  b.rs:2\n",
        "HIGH Leak (a.rs:1)\n\nLOW: Typo (b.rs:2)\n",
        "[HIGH] Leak\nAt a.rs:1.\n\n[LOW] Typo\nAt b.rs:2.\n",
        "### 1. Leak (High)\nSee a.rs:1.\n### 2. Typo (Low)\nSee b.rs:2.\n",
        "### 🔴 HIGH: Leak\nSee a.rs:1.\n### 🟢 LOW: Typo\nSee b.rs:2.\n",
        "## High severity\n- Leak — a.rs:1\n## Low severity\n- Typo — b.rs:2\n",
        "## Findings\n### Leak\n- **File:** `a.rs:1`\n- **Severity:** High\n\n### Typo\nSeverity: low\nFile: b.rs\nLine: 2\n",
        "| Finding | Severity | Place |\n|---|---|---|\n| Leak | High | a.rs:1 |\n| Typo | Low | b.rs:2 |\n",
    ];
    for layout in layouts {
        assert_eq!(
            rounds_in(layout),
            [graded([SeverityWord::High, SeverityWord::Low])],
            "{layout}"
        );
        assert_eq!(keys(layout), ["a.rs:1:Leak", "b.rs:2:Typo"], "{layout}");
    }
    let untitled = "### [P3] Typo\nSeverity: low\n\nSeverity: medium\nThe token leaks.\n";
    assert!(matches!(second_round(untitled).0, Round::Unsettled(_)));
}

#[test]
fn a_folder_keeps_its_failing_reviews_beside_its_passing_ones() {
    for failing in [
        "Verdict: FAIL\n\nThe seat is kept.\n",
        "The seat is kept. This must be fixed.\n",
        "## Findings\n\nHIGH: The seat is kept.\n",
    ] {
        let found = loops(&[("cart-review.md", CLEAN), ("seat-review.md", failing)]);
        let rounds = Vec::from_iter(found.iter().flat_map(|(_, it)| it.rounds()));
        assert_eq!(rounds.len(), 2, "{failing}");
        assert_ne!(rounds[1], counted([0; 4]), "{failing}");
    }
    for plan in ["- High: add a cache\n", "## Low\n- Tidy up\n\nStart at a.rs:1.\n"] {
        assert_eq!(loops(&[("r1.md", OLD), ("ideas/later.md", plan)]).len(), 1, "{plan}");
    }
}

#[test]
fn a_recap_does_not_add_to_the_count() {
    let full = "## Findings\n### [P1] Leak\nSee src/a.rs:1.\n### [P2] Race\nSee src/b.rs:2.\n";
    let recaps = [
        "## Impact\n| 1 | P1 | a.rs:1 | Memory |\n| 2 | P2 | b.rs:4 | Order |\n",
        "## Impact\n| Memory grows | P1 |\n| Lost order | P2 |\n",
        "## Impact\n| High | a.rs:1 | Memory |\n| Medium | b.rs:2 | Order |\n",
        "## Memory\n- P1: see finding 1.\n",
        "## Summary\n- P1: the leak\n- P2: the race\n",
        "## Memory\n- P1: the leak, as above (`src/a.rs:1`).\n",
    ];
    for recap in recaps {
        for review in [format!("{full}{recap}"), format!("{recap}{full}")] {
            assert_eq!(keys(&review), ["src/a.rs:1:Leak", "src/b.rs:2:Race"], "{review}");
            assert_eq!(rounds_in(&review), [counted([0, 1, 1, 0])], "{review}");
        }
    }
    let with_more =
        format!("{full}## More\n| P2 | Overflow | c.rs:3 |\n| P0 | Secret | a.rs:1 |\n");
    assert_eq!(rounds_in(&with_more), [counted([1, 1, 2, 0])]);
    let ambiguous = format!("{full}## Summary\n- P2: something about order\n");
    assert!(matches!(rounds_in(&ambiguous)[..], [Round::Unsettled(_)]));
    let by_topic = "## Input findings (P0)\n### P0.1 Leak\na.rs:1\n## Locks (P1)\nThey are new.\n### 2. Race\nb.rs:2\n";
    let with_an_aside = "### [P1] Leak\n#### [P3] Typo\n";
    assert_eq!(rounds_in(with_an_aside), [counted([0, 1, 0, 1])]);
    assert_eq!(keys(by_topic), ["a.rs:1:Leak", "b.rs:2:Race"]);
    assert_eq!(rounds_in(by_topic), [counted([1, 1, 0, 0])]);
}

#[test]
fn one_file_may_hold_several_rounds() {
    let files = [
        format!("# Log\n## Round 1\n{OLD}## Round 2\n{REVIEW}## Round 3\n{CLEAN}\n"),
        format!("# Round 3 (2026-01-03)\n{CLEAN}\n# Round 2\n{REVIEW}# Round 1\n{OLD}"),
        format!("{OLD}\n**Round 2**\n{REVIEW}\n**Round 3**\n{CLEAN}\n"),
        format!(
            "=== Codex review 1 ===\n{OLD}=== Codex review 2 ===\n{REVIEW}=== Codex review 3 ===\n{CLEAN}\n"
        ),
        format!(
            "## Iteration 1\n{OLD}## Iteration 1: fixes\n- [P0] Done\n## Iteration 2\n{REVIEW}## Final review\n{CLEAN}\n"
        ),
        format!("## Cart, round 1\n{OLD}## Cart — round 2\n{REVIEW}## Cart (round 3)\n{CLEAN}\n"),
        format!("# First round\n{OLD}# Second round\n{REVIEW}# Third round\n{CLEAN}\n"),
        [OLD, REVIEW, CLEAN].map(|message| event_stream(message, 0)).concat(),
    ];
    for file in files {
        assert_eq!(rounds_in(&file), [[1, 0, 0, 0], [0, 1, 1, 0], [0; 4]].map(counted), "{file}");
    }
    let with_holes = format!("## Round 1\n{OLD}## Round 3\n");
    assert_eq!(
        rounds_in(&with_holes),
        [counted([1, 0, 0, 0]), Round::Unreadable, Round::Unreadable]
    );
}

#[test]
fn a_heading_that_is_no_later_round_does_not_end_a_loop_clean() {
    let files = [
        format!("## Pass 1: security\n{OLD}## Pass 2: style\n{CLEAN}\n"),
        format!("{OLD}## Round 2 follow-up\n{CLEAN}\n"),
        format!("{OLD}## Round 1\n{CLEAN}\n## Round 2\n{CLEAN}\n"),
        format!("## Round 1\n{CLEAN}\n## Round 2\n{OLD}## Round 1\n{CLEAN}\n"),
        format!("## Round 1\n{OLD}```\n## Round 2\n{CLEAN}\n```\n"),
        log(&format!("exec\ncat old.md succeeded in 1ms:\n## Round 1\n{OLD}## Round 2\n{CLEAN}\n")),
    ];
    for file in files {
        let rounds = rounds_in(&file);
        assert!(rounds.len() == 1 && rounds[0] != counted([0; 4]), "{file}: {rounds:?}");
    }
}

#[test]
fn events_are_read_below_stderr_with_their_tokens() {
    for stderr in ["", "Reading prompt from stdin...\n", "[warn] old config\r\nWARNING: no PATH\n"]
    {
        let usage = |tokens| {
            let output = format!("{stderr}{}", event_stream(REVIEW, tokens));
            assert_eq!(rounds_in(&output), [counted([0, 1, 1, 0])]);
            let usage = reviews_in(&output)[0].usage;
            (usage.input_tokens, usage.output_tokens)
        };
        assert_eq!([usage(70), usage(0)], [(Some(70), None), (None, None)]);
        let failed = event_stream(CLEAN, 0).replace("turn.completed", "turn.failed");
        assert_eq!(rounds_in(&format!("{stderr}{failed}")), [Round::Unreadable]);
    }
    let quoting = format!("{OLD}\n{}", event_stream(CLEAN, 0));
    assert_eq!(rounds_in(&quoting), [counted([1, 0, 0, 0])]);
}

#[test]
fn coderabbit_is_clean_only_if_it_completed_and_printed_nothing_else() {
    let run = |middle: &str, end: &str| {
        format!("Starting CodeRabbit review in plain text mode...\n\nReviewing\n{middle}\n{end}\n")
    };
    let block = |kind: &str| {
        let rule = "=".repeat(40);
        format!(
            "{rule}\nFile: a.rs\nLine: 3 to 4\nType: {kind}\n\nComment:\nClose it.\n\nIt leaks.\n"
        )
    };
    let both = block("potential_issue") + &block("nitpick");
    let whole = run(&both, "Review completed: 2 findings ✔");
    let words = graded([SeverityWord::Unrated, SeverityWord::Nit]);
    assert_eq!(keys(&whole), ["a.rs:3:Close it."; 2]);
    assert_eq!(bodies(&whole), ["It leaks."; 2]);
    assert_eq!(reviews_in(&whole)[0].reviewer.as_deref(), Some("coderabbit"));
    assert_eq!(rounds_in(&(whole + &run("", "Review completed ✔"))), [words, counted([0; 4])]);
    for partial in [
        run(&both, ""),
        run(&both, "Review completed\nError: 2 files were skipped"),
        run(&both, "Review completed: 3 findings"),
    ] {
        assert!(matches!(rounds_in(&partial)[..], [Round::Unsettled(_)]), "{partial}");
    }
    for failed in [
        run("", ""),
        run("Rate limit exceeded", "Review completed ✔"),
        run("No files found for review", "Review completed ✔"),
        run("", "Review completed: 1 finding ✔"),
    ] {
        assert_eq!(rounds_in(&failed), [Round::Unreadable], "{failed}");
    }
}

#[test]
fn an_approval_that_doubts_itself_must_say_that_it_found_nothing() {
    let approval = |explanation: &str| {
        let mut review = structured(json!([]), "patch is correct");
        review["overall_explanation"] = json!(explanation);
        review["overall_confidence_score"] = json!(0.2);
        second_round(review.to_string()).0
    };
    assert_eq!(
        [approval("This is a guess."), approval(CLEAN)],
        [Round::Unreadable, counted([0; 4])]
    );
}

#[test]
fn a_name_neither_loses_a_loop_nor_invents_one() {
    let sizes = |names: &[&str]| {
        let files = Vec::from_iter(names.iter().map(|name| (*name, OLD)));
        Vec::from_iter(lengths(&files).into_iter().map(|(_, rounds)| rounds))
    };
    assert_eq!(sizes(&["pull-request-r1.md", "pull-request-r2.md"]), [2]);
    assert_eq!(
        sizes(&["login-r1.md", "release-notes-r1.md", "todo-r1.md", "todo-r2.md"]),
        [1, 1, 2]
    );
    assert_eq!(sizes(&["login-r1.md", "login-notes-r1.md", "prompt-r2.md"]), [1]);
    assert_eq!(sizes(&["2026-01-01-a-r1.md", "2026-01-02-a-r2.md", "2026-01-03-b-r1.md"]), [2, 1]);
    assert_eq!(sizes(&["2026-01-01-a-r1.md", "2026-01-01-a-r2.md", "2026-02-01-a-r1.md"]), [2, 1]);
    assert_eq!(sizes(&["login-r1.md", "login-r2.md", "search-r3.md"]), [2, 1]);
    let closed = loops(&[("round1.md", OLD), ("round2.md", REVIEW), ("final.md", CLEAN)]);
    assert_eq!(closed[0].1.rounds(), [[1, 0, 0, 0], [0, 1, 1, 0], [0; 4]].map(counted));
    let plan = "The plan is to add a cache.";
    let planned = loops(&[("r1-plan.md", plan), ("r1-review.md", OLD), ("r2-plan.md", plan)]);
    assert_eq!(planned[0].1.rounds(), [counted([1, 0, 0, 0])]);
}

fn lengths(files: &[(&str, &str)]) -> Vec<(String, usize)> {
    loops(files).into_iter().map(|(id, found)| (id, found.rounds().len())).collect()
}

#[test]
fn rounds_sort_by_the_number_in_a_file_or_folder_name() {
    for [first, second, tenth] in [
        ["x_r1.md", "x_r2.md", "x_r10.md"],
        ["z-round-01-start.txt", "y-Round 2.json", "a-round10.md"],
        ["w1-round-1/VERDICT.txt", "w1-round-2/VERDICT.txt", "w1-round-10/VERDICT.txt"],
        ["1/out.md", "2/out.md", "10/out.md"],
        ["review.md", "review-2.md", "review-10.md"],
    ] {
        let [(id, found)] = &loops(&[(tenth, CLEAN), (second, REVIEW), (first, OLD)])[..] else {
            panic!("{first}")
        };
        assert_eq!(found.rounds(), [[1, 0, 0, 0], [0, 1, 1, 0], [0; 4]].map(counted), "{first}");
        assert_eq!((&**id, &notes(found)[0][..22]), (".", "no record of round 3-9"));
    }
}

#[test]
fn folders_and_stems_tell_loops_apart() {
    let nested =
        [("pr-10/r1.md", OLD), ("pr-9/r1.md", OLD), ("pr-9/r2.md", CLEAN), ("pr-11/r1.md", "")];
    assert_eq!(lengths(&nested), [("pr-9".into(), 2), ("pr-10".into(), 1), ("pr-11".into(), 1)]);
    let flat = [("login.md", OLD), ("login-r2.md", CLEAN), ("search.md", REVIEW)];
    assert_eq!(lengths(&flat), [("./login".into(), 2), ("./search".into(), 1)]);
    assert_eq!(lengths(&[("pr-11.md", OLD), ("pr-12.md", REVIEW)]).len(), 2);
}

#[test]
fn files_beside_the_reviews_are_not_rounds() {
    let files = [
        ("README.md", REVIEW),
        ("LICENSE", "MIT"),
        ("r1-prompt.md", REVIEW),
        ("r1.md", OLD),
        ("r1.log", &log("")),
        ("r2.md", CLEAN),
        ("r2-fixes.md", OLD),
        ("._r4.md", "\0"),
        ("r3.patch", "+ [P1] x"),
    ];
    assert_eq!(loops(&files)[0].1.rounds(), [counted([1, 0, 0, 0]), counted([0; 4])]);
    assert_eq!(loops(&[("r1.md", OLD), ("r1.txt", REVIEW)])[0].1.rounds(), [Round::Unreadable]);
}

#[test]
fn rounds_that_are_named_one_by_one_form_a_loop() {
    let files = folder(&[("r1.md", OLD), ("r2.md", "")]);
    let paths = ["r2.md", "r1.md"].map(|name| files.path().join(name));
    assert_eq!(
        as_loop(&read_paths(&paths).0[0]).rounds(),
        [counted([1, 0, 0, 0]), Round::Unreadable]
    );
    assert_eq!(Inputs::open(&paths[..1], &[]).err().unwrap().message, "the file is empty");
}

#[test]
fn what_stands_beside_a_harmless_reading_keeps_it_from_being_clean() {
    let list = |priority: u8| {
        format!("Full review comments:\n\n- [P{priority}] Fault {priority} — a.rs:1-2\n  Why.\n\n")
    };
    let approval = r#"{"findings": [], "overall_correctness": "patch is correct"}"#;
    let unsure = approval.replace(
        '}',
        r#", "overall_explanation": "No issues found.", "overall_confidence_score": 0.05}"#,
    );
    let policy = retrial_harness::policy::Policy::default();
    for content in [
        &format!("## Backend\n\n{}## Frontend\n\n{}", list(0), list(3)),
        "## Findings\n\n### Security\n1. **Token is logged** `a/x.ts:4`\n\n### Low\n1. **Typo** `a/z.ts:1`\n",
        &format!("{approval}\nWait, there is a serious SQL injection in a.py.\n"),
        &approval.replacen('{', r#"{"findings": [{"title": "Leak", "priority": 0}], "#, 1),
        &unsure,
        "No issues identified. The requested base ref does not exist in this checkout.\n",
        "No actionable findings. Git reports that /w is not a git repository.\n",
        "HEAD and the merge base are the same commit, so the diff contains zero files. No issues found.\n",
        "No findings. The diff shows 0 files changed.\n",
    ] {
        let round = second_round(content).0;
        assert!(round.is_unreadable(&policy.convergence, &policy.severity), "{content}");
    }
}
