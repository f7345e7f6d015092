//! Other projects' GitHub exports, against the values that their sources give.

#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod reading;

use std::{fs, path::PathBuf};

use reading::*;
use retrial_corpus::{Case, Finding, Findings, Review, ReviewStatus};
use retrial_harness::{
    convergence::Round,
    finding::{Grade, SeverityWord::*},
};
use serde_json::{Value, json};

fn real(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../shared/real").join(name)
}

fn parsed(name: &str) -> Value {
    serde_json::from_slice(&fs::read(real(name)).unwrap()).unwrap()
}

fn only_case(names: &[&str]) -> Case {
    let paths: Vec<_> = names.iter().map(|name| real(name)).collect();
    let (mut cases, inventory) = read_paths(&paths);
    assert_eq!((cases.len(), inventory.errors), (1, vec![]), "{names:?}");
    cases.remove(0)
}

fn findings(case: &Case) -> Vec<(&Review, &Finding)> {
    let mut all = Vec::new();
    for review in &as_loop(case).reviews {
        if let Findings::Listed(listed) = &review.findings {
            all.extend(listed.iter().map(|finding| (review, finding)));
        }
    }
    all
}

fn sorted(rows: impl Iterator<Item = Value>) -> Vec<String> {
    let mut rows: Vec<_> = rows.map(|row| row.to_string()).collect();
    rows.sort();
    rows
}

fn grade(row: &Value) -> String {
    format!("{:?}", row["severity"].as_str().and_then(Grade::parse))
}

#[test]
#[ignore = "reads files that are not in the repository"]
fn inline_comments_with_replies() {
    let case = only_case(&["mcp-mail/pr-163.comments.json"]);
    let found = findings(&case).into_iter().map(|(review, finding)| {
        let comment = finding.comment.as_ref().unwrap();
        let signals = &comment.signals;
        let replies: Vec<_> = signals.replies.iter().map(|it| it.split(':').next()).collect();
        let head = &review.head.as_ref().unwrap()[..7];
        let grade = format!("{:?}", finding.grade);
        json!([
            review.reviewer,
            head,
            grade,
            comment.path,
            comment.line,
            signals.outdated,
            signals.thumbs_up,
            replies
        ])
    });
    let rows = parsed("mcp-mail/expected.json");
    let expected = rows.as_array().unwrap().iter().map(|row| {
        let reviewer = row["reviewer"].as_str().unwrap().trim_end_matches("[bot]").to_lowercase();
        let line = row["original_line"].as_u64().or(row["line"].as_u64());
        json!([
            reviewer,
            row["reviewed_commit"],
            grade(row),
            row["path"],
            line,
            row["outdated"],
            row["thumbs_up"],
            row["replies_by_people"]
        ])
    });
    assert_eq!(sorted(found), sorted(expected));
    assert_eq!(as_loop(&case).rounds().len(), 7);
}

#[test]
#[ignore = "reads files that are not in the repository"]
fn review_threads() {
    for name in ["threads-earlier.json", "threads-later.json"] {
        let case = only_case(&[&format!("strata/{name}")]);
        let found = findings(&case).into_iter().map(|(review, finding)| {
            let comment = finding.comment.as_ref().unwrap();
            let grade = format!("{:?}", finding.grade);
            json!([
                review.reviewer,
                grade,
                comment.path,
                comment.line,
                comment.signals.resolved,
                comment.signals.outdated
            ])
        });
        let rows = parsed("strata/expected.json");
        let expected = rows[name].as_array().unwrap().iter().map(|row| {
            json!([
                row["reviewer"],
                grade(row),
                row["path"],
                row["line"],
                row["resolved"],
                row["outdated"]
            ])
        });
        assert_eq!(sorted(found), sorted(expected), "{name}");
    }
    let both = only_case(&["strata/threads-earlier.json", "strata/threads-later.json"]);
    assert_eq!(findings(&both).len(), 20);
}

#[test]
#[ignore = "reads files that are not in the repository"]
fn gh_pr_view() {
    let case = only_case(&["strata/pr-view.json"]);
    let found = as_loop(&case);
    assert_eq!((found.reviews.len(), found.rounds()), (3, vec![Round::Unreadable]));
}

#[test]
#[ignore = "reads files that are not in the repository"]
fn summaries_and_notices() {
    let bodies = parsed("idd-skill/bot-bodies.json");
    let entries = bodies.get("entries").unwrap_or(&bodies).as_array().unwrap();
    let cases_of = |id: &str| {
        let entry = entries.iter().find(|entry| entry["id"] == id).unwrap();
        let mut post = json!({"user": {"login": entry["botLogin"]}, "body": entry["body"]});
        if entry["surface"] == "review body" {
            post["state"] = "COMMENTED".into();
            post["commit_id"] = "c".into();
        } else {
            post["issue_url"] = "https://api.github.com/repos/a/b/issues/1".into();
        }
        read(json!([post]).to_string()).0
    };
    for id in [
        "coderabbit-skip-review-2882",
        "coderabbit-rate-limited-ack-2531",
        "codex-usage-limit-3413",
    ] {
        assert_eq!(cases_of(id), [], "{id}");
    }
    let reviews = [
        ("copilot-error-3013", "c", ReviewStatus::Failed, Round::Unreadable),
        ("codex-completed-2722", "50d3c86", ReviewStatus::Unknown, Round::Unreadable),
        (
            "coderabbit-completed-with-sentence-3196",
            "a5a56e5",
            ReviewStatus::Complete,
            counted([0; 4]),
        ),
        ("copilot-legacy-august-1875", "c", ReviewStatus::Complete, graded([Unrated])),
        (
            "copilot-legacy-suppressed3-nested-3108",
            "c",
            ReviewStatus::Complete,
            graded([Unrated; 3]),
        ),
        ("copilot-v2-previously-missed-3196", "c", ReviewStatus::Complete, graded([Medium])),
    ];
    let mut places = Vec::new();
    for (id, head, status, round) in reviews {
        let case = cases_of(id).remove(0);
        let found = as_loop(&case);
        assert_eq!((found.reviews[0].status, found.rounds()), (status, vec![round]), "{id}");
        assert!(found.reviews[0].head.as_ref().unwrap().starts_with(head), "{id}");
        for (_, finding) in findings(&case) {
            let comment = finding.comment.as_ref().unwrap();
            places.push(format!("{}:{}", comment.path.as_ref().unwrap(), comment.line.unwrap()));
        }
    }
    let expected = [
        "tests/idd-onboard.test.mts:2122",
        "idd-template/.github/workflows/idd-advisory-convergence.yml:591",
        "scripts/gh-exec.mjs:116",
        "src/scripts/gh-exec.mts:165",
        "schemas/policy.schema.json:353",
    ];
    assert_eq!(places, expected);
}
