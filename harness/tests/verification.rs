//! Gaston's results for parsing, changed lines, publication and scoring.
#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod support;

use retrial_harness::{
    diff::ChangedLines,
    evidence::Coverage,
    finding::{CandidateId, Confidence, Fingerprint, ProposedFinding, Severity},
    model_text::{parse_findings, parse_verdicts},
    policy::{RequestChangesOn, VerificationPolicy},
    scoring::{BugLabel, matching_labels, maximum_matching},
    verification::{
        EarlierReviews, MergeVerdict, NeutralCause, ReviewRecord, merge_verdict, shortlist,
    },
};
use serde_json::{Value, json};
use support::{Vector, assert_json, read, vectors};

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().unwrap().iter()
}

fn fingerprint(finding: &Value) -> Fingerprint {
    Fingerprint::of(finding["path"].as_str().unwrap(), finding["title"].as_str().unwrap())
}

#[test]
fn findings_are_parsed() {
    for Vector { name, input, expected } in vectors("parse-findings") {
        let parsed = parse_findings(input["text"].as_str().unwrap());
        assert_json(parsed.map_or(json!({"error": true}), |p| json!(p)), &expected, &name);
    }
}

#[test]
fn verdicts_are_parsed() {
    for Vector { name, input, mut expected } in vectors("parse-verdicts") {
        // Gaston spells a missing id "", where ours is null.
        for verdict in
            expected.get_mut("verdicts").and_then(Value::as_array_mut).into_iter().flatten()
        {
            if verdict["candidateId"] == "" {
                verdict["candidateId"] = Value::Null;
            }
        }
        let parsed = parse_verdicts(input["text"].as_str().unwrap());
        assert_json(parsed.map_or(json!({"error": true}), |p| json!(p)), &expected, &name);
    }
}

#[test]
fn changed_lines_are_found() {
    for Vector { name, input, expected } in vectors("changed-lines") {
        let mut changed = ChangedLines::from_diff(input["diff"].as_str().unwrap_or_default());
        for file in input["files"].as_array().into_iter().flatten() {
            changed.add_patch(file["path"].as_str().unwrap(), file["patch"].as_str().unwrap_or(""));
        }
        assert_json(changed, &expected, &name);
    }
}

#[test]
fn findings_are_fingerprinted() {
    for Vector { name, input, expected } in vectors("finding-fingerprint") {
        assert_json(fingerprint(&input), &expected["fingerprint"], &name);
    }
}

#[test]
fn labels_are_matched() {
    let cases = vectors("label-scoring").into_iter().filter(|vector| vector.input["op"] == "case");
    for Vector { name, input, expected } in cases {
        let labels: Vec<BugLabel> = read(&input["labels"]);
        let findings: Vec<ProposedFinding> = read(&input["findings"]);
        let options: Vec<_> = findings.iter().map(|f| matching_labels(f, &labels)).collect();
        let exact = options.iter().flat_map(|own| (0..labels.len()).map(|l| own.contains(&l)));
        let wanted = items(&expected["matches"]).map(|pair| pair["exactMatch"] == true);
        assert_eq!(exact.collect::<Vec<_>>(), wanted.collect::<Vec<_>>(), "{name}");
        let paired = maximum_matching(&options.iter().map(Vec::as_slice).collect::<Vec<_>>());
        assert_json(
            paired.iter().flatten().count(),
            &expected["deterministicTruePositives"],
            &name,
        );
    }
}

#[test]
fn merge_verdicts_are_reached() {
    for Vector { name, input, expected } in vectors("merge-verdict") {
        let got = match input["op"].as_str().unwrap() {
            "conclude" => conclude(&input),
            "request_changes" => {
                // Gaston reads a setting that it does not know as `blocker`, where we refuse it.
                let setting = input["setting"].as_str().and_then(|word| word.parse().ok());
                let setting = setting.unwrap_or(RequestChangesOn::Blocker);
                let severities: Vec<Severity> = read(&input["severities"]);
                json!({"requestChanges": severities.iter().any(|&s| setting.applies_to(s))})
            }
            "coverage" => {
                let merged = read::<Coverage>(&input["left"]).merge(read(&input["right"]));
                let scopes: Vec<_> = merged.unresolved_evidence.iter().map(|u| &u.scope).collect();
                json!({
                    "sufficient": merged.sufficient,
                    "inspectedChangedFiles": merged.inspected_changed_files,
                    "unresolvedScopes": scopes,
                })
            }
            "shortlist" => {
                let findings: Vec<ProposedFinding> = read(&input["findings"]);
                let kept = shortlist(&findings, &read(&input["changedLines"]));
                let indexes = kept.iter().map(|kept| findings.iter().position(|f| f == kept));
                json!({"kept": indexes.collect::<Vec<_>>()})
            }
            _ => review(&input),
        };
        assert_json(got, &expected, &name);
    }
}

fn conclude(input: &Value) -> Value {
    let history = EarlierReviews {
        resolved: Vec::new(),
        outstanding: read(&input["outstanding"]),
        threads_unavailable: input["priorContextComplete"] == false,
        same_commits_had_findings: input["priorReviewSameComparison"] == true,
    };
    let gap = (input["coverageSufficient"] == false).then_some(NeutralCause::InsufficientCoverage);
    let verdict = merge_verdict(gap, items(&input["findings"]).map(fingerprint), &history);
    let open = match verdict {
        MergeVerdict::Success => Some(0),
        MergeVerdict::Neutral { .. } => None,
        MergeVerdict::Failure { open_findings } => Some(open_findings),
    };
    json!({"conclusion": verdict.to_string(), "openFindings": open})
}

fn review(input: &Value) -> Value {
    let lanes = || items(&input["lanes"]);
    let candidates: Vec<_> = lanes().flat_map(|lane| read::<Vec<_>>(&lane["findings"])).collect();
    let mut verdicts = input["verdicts"].clone();
    for verdict in verdicts.as_array_mut().unwrap().iter_mut().filter(|v| v["candidateId"] == "") {
        verdict["candidateId"] = Value::Null;
    }
    let review = ReviewRecord {
        verdicts: read(&verdicts),
        discovery_coverage: lanes().map(|lane| read(&lane["coverage"])).reduce(Coverage::merge),
        verifier_coverage: (!candidates.is_empty()).then(|| read(&input["verificationCoverage"])),
        changed_lines: read(&input["changedLines"]),
        candidates,
        unchecked: None,
    }
    .verify();
    let publication = review.publish(&VerificationPolicy {
        min_confidence: Confidence::clamped(read(&input["minConfidence"])),
        max_findings: read(&input["maxFindings"]),
        strict: false,
        ..Default::default()
    });
    let fates = review.candidates.iter().zip(&publication.reasons).enumerate().map(|(i, (c, p))| {
        json!({"candidate": CandidateId::at(i), "verification": c.reason, "publication": p})
    });
    json!({
        "fates": fates.collect::<Vec<_>>(),
        "published": publication.published,
        "complete": publication.complete,
        "coverageSufficient": publication.complete && publication.is_covered.unwrap(),
        "conclusion": review.conclude(&publication, &EarlierReviews::default()).unwrap().to_string(),
    })
}
