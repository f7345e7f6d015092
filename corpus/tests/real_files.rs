//! Other projects' files, against the values that their sources give.

#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod reading;

use std::{fs, path::PathBuf};

use reading::*;
use retrial_corpus::{Body, Findings};
use retrial_harness::{convergence::Round, policy::SeverityMap};
use serde_json::Value;

fn real(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../shared/real").join(name)
}

fn priorities(name: &str) -> Vec<[u32; 4]> {
    let (cases, inventory) = read_paths(&[real(name)]);
    assert_eq!((cases.len(), inventory.errors), (1, vec![]), "{name}");
    let counts = |round: &Round| round.counts(&SeverityMap::default()).map(|c| c.priorities);
    let found = as_loop(&cases[0]);
    found
        .rounds()
        .iter()
        .map(|round| counts(round).unwrap_or_else(|| panic!("{found:?}")))
        .collect()
}

#[test]
#[ignore = "reads files that are not in the repository"]
fn codex_reviews() {
    let expected: Value =
        serde_json::from_slice(&fs::read(real("ceo-orchestration/expected.json")).unwrap())
            .unwrap();
    for (plan, rounds) in expected.as_object().unwrap() {
        let rounds: Value =
            rounds.as_array().unwrap().iter().map(|r| r["priorities"].clone()).collect();
        assert_eq!(serde_json::json!(priorities(&format!("ceo-orchestration/{plan}"))), rounds);
    }
    assert_eq!(read_paths(&[real("ceo-orchestration")]).0.len(), 4);
    assert_eq!(priorities("wienerdog/pr-11"), [[0, 0, 2, 0], [0, 1, 1, 0]]);
    assert_eq!(priorities("wienerdog/plugin-loop"), [[0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 1, 0]]);
    assert_eq!(priorities("wienerdog/clean-review.json"), [[0; 4]]);
    assert_eq!(priorities("agtmux"), [[0, 2, 1, 0]]);
}

#[test]
#[ignore = "reads files that are not in the repository"]
fn codex_findings() {
    let findings = |name: &str| {
        let (cases, _) = read_paths(&[real(name)]);
        let reviews = cases.iter().flat_map(|case| &as_loop(case).reviews);
        let listed = reviews.flat_map(|review| match &review.findings {
            Findings::Listed(findings) => findings.clone(),
            other => panic!("{other:?}"),
        });
        Vec::from_iter(listed)
    };
    let confidences =
        |name| Vec::from_iter(findings(name).iter().map(|it| it.confidence.unwrap().get()));
    assert_eq!(confidences("agtmux"), [0.97, 0.9, 0.83]);
    assert_eq!(confidences("wienerdog/pr-11"), [0.99, 0.98, 0.99, 0.99]);
    assert_eq!(confidences("wienerdog/plugin-loop"), [0.99, 0.99, 1.0]);
    let printed = findings("ceo-orchestration");
    assert_eq!(printed.len(), 187);
    for comment in printed.into_iter().map(|finding| finding.comment.unwrap()) {
        let has_place = comment.path.is_some() && comment.line.is_some();
        let is_plain = !comment.title.starts_with("[P") && !comment.title.contains("/repo/");
        assert!(has_place && is_plain && !comment.body.is_empty(), "{comment:?}");
    }
}

#[test]
#[ignore = "reads files that are not in the repository"]
fn a_review_that_is_cut_after_its_summary_is_not_clean() {
    for plan in ["plan-166", "plan-177", "plan-178"] {
        for file in real("ceo-orchestration").join(plan).read_dir().unwrap() {
            let text = fs::read_to_string(file.unwrap().path()).unwrap();
            let Some((summary, _)) = text.split_once("\n\n") else { continue };
            let (cases, _) =
                read_paths(&[folder(&[("r1.md", &*text), ("r2.md", summary)]).path().into()]);
            let round = &as_loop(&cases[0]).rounds()[1];
            assert!(matches!(round, Round::Unreadable | Round::Rejected), "{summary}");
        }
    }
}

#[test]
#[ignore = "reads files that are not in the repository"]
fn github_exports() {
    for (name, rounds, totals) in
        [("pr-223.comments.json", 3, [3, 13, 16, 2]), ("pr-2965.markers.json", 20, [1, 10, 16, 5])]
    {
        let found = priorities(&format!("github-review-comments/{name}"));
        let total = |priority: usize| found.iter().map(|round| round[priority]).sum::<u32>();
        assert_eq!((found.len(), [0, 1, 2, 3].map(total)), (rounds, totals));
    }
}

#[test]
#[ignore = "reads files that are not in the repository"]
fn martian_evaluations() {
    let (cases, _) = read_paths(&[real("martian")]);
    let scores = cases
        .iter()
        .flat_map(|case| if let Body::Scores(all) = &case.body { &all[..] } else { &[] });
    for row in fs::read_to_string(real("martian/expected-per-tool.csv")).unwrap().lines().skip(1) {
        let tool = row.split(',').next().unwrap();
        let of_tool = scores.clone().filter(|score| score.tool == tool);
        let [prs, tp, fp, missed] =
            of_tool.fold([0; 4], |[n, tp, fp, m], s| [n + 1, tp + s.tp, fp + s.fp, m + s.missed]);
        assert!(row.starts_with(&format!("{tool},{prs},{tp},{fp},{missed},")), "{row}");
    }
}
