//! Simulated reviews.
//!
//! A pull request has bugs, of which discovery finds most, and false alarms, which come in
//! bunches. The verifier refutes some false alarms, leaves some of both undecided, and is more
//! confident about real bugs, though less so than it claims.

use std::io::{self, Write};

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Beta, Distribution};
use retrial_harness::{
    evidence::{Coverage, PatchScope, PatchScopeKind},
    finding::{CandidateId, Confidence, ProposedFinding, Severity},
    number::round,
    policy::VerificationPolicy,
    scoring::BugLabel,
    verification::{GapKind, Judgement, ReviewRecord, Verdict},
};
use serde_json::{Value, json};

use super::{Simulator, poisson, prose, write_list};

struct SimulatedReview {
    name: String,
    number: u32,
    failed: bool,
    record: ReviewRecord,
    /// For each candidate: whether it is real, and whether the sheet says so yet.
    truth: Vec<(bool, bool)>,
    bugs: Vec<BugLabel>,
    requests: u32,
    output_tokens: u32,
}

fn simulate(simulator: Simulator) -> impl Iterator<Item = SimulatedReview> {
    simulator.streams(0).map(|(number, mut rng)| {
        let rng = &mut rng;
        let size = prose::pick(rng, &[0.0, 0.6, 1.0, 1.5, 2.5, 4.0]);
        let bugs = poisson(rng, 1.5 * size);
        let noise = prose::pick(rng, &[0.2, 0.4, 0.6, 1.4]);
        let alarms = poisson(rng, noise * (1.0 + size));
        let failed = rng.random_bool(0.015);
        let mut findings: Vec<_> =
            (0..bugs + alarms).map(|index| (prose::finding(rng, index), index < bugs)).collect();
        let bugs =
            findings.iter().filter(|(_, real)| *real).map(|(finding, _)| bug(finding)).collect();
        findings.retain(|&(_, real)| !failed && (!real || rng.random_bool(0.84)));
        findings
            .sort_by_key(|(finding, _)| (finding.severity, std::cmp::Reverse(finding.confidence)));
        findings.truncate(12);
        // Two lanes sometimes report the same thing.
        findings.extend(findings.first().filter(|_| rng.random_bool(0.04)).cloned());

        let verdicts = findings
            .iter()
            .enumerate()
            .filter_map(|(index, (f, real))| verdict(rng, index, f, *real));
        let verdicts = verdicts.collect();
        let truth = findings.iter().map(|&(_, real)| (real, rng.random_bool(0.98))).collect();
        let candidates: Vec<_> = findings.into_iter().map(|(finding, _)| finding).collect();
        let requests =
            rng.random_range(1..4) + if candidates.is_empty() { 0 } else { rng.random_range(2..6) };
        let record = ReviewRecord {
            discovery_coverage: Some(coverage(&[])),
            verifier_coverage: (!candidates.is_empty()).then(|| coverage(&candidates)),
            candidates,
            verdicts,
            changed_lines: None,
            unchecked: None,
        };
        let name = format!("synthetic-pr-{number}");
        let output_tokens = requests * rng.random_range(1500..7000);
        SimulatedReview { name, number, failed, record, truth, bugs, requests, output_tokens }
    })
}

fn bug(finding: &ProposedFinding) -> BugLabel {
    let symbol = finding.title.split(' ').next().unwrap_or_default();
    BugLabel {
        id: format!("bug-in-{}", symbol.trim_end_matches("()")),
        path: finding.path.clone(),
        side: finding.side,
        line_start: finding.line,
        line_end: finding.line + 5,
        required_term_groups: vec![vec![symbol.to_owned()]],
    }
}

fn handle(index: usize) -> String {
    format!("GASTON-EVIDENCE-{}", index + 1)
}

fn verdict(
    rng: &mut ChaCha8Rng,
    index: usize,
    finding: &ProposedFinding,
    real: bool,
) -> Option<Verdict> {
    let judgement = match (rng.random_range(0..100), real) {
        (0..2, _) => return None,
        (2..19, _) => Judgement::Insufficient,
        (19..22, true) | (19..45, false) => Judgement::Refuted,
        _ => Judgement::Confirmed,
    };
    // The verifier is most easily talked into a minor finding.
    let (alpha, beta) = match (real, finding.severity) {
        (true, _) => (7.0, 1.6),
        (false, Severity::Low) => (5.0, 1.9),
        (false, _) => (3.6, 2.6),
    };
    let strength: f64 = Beta::new(alpha, beta).map_or(0.5, |curve| curve.sample(rng));
    let is_open = judgement == Judgement::Insufficient;
    let gaps = [
        GapKind::RepositoryReachability,
        GapKind::RepositoryReachability,
        GapKind::DependencyContract,
        GapKind::RuntimeSemantics,
    ];
    Some(Verdict {
        candidate_id: Some(CandidateId::at(index)),
        verdict: Some(judgement),
        path: finding.path.clone(),
        line: Some(finding.line as i64),
        side: Some(finding.side),
        confidence: Confidence::new((50.0 + 49.0 * strength).round() / 100.0),
        rationale: "Followed the changed line to its callers.".into(),
        evidence: "The window around the changed line.".into(),
        evidence_complete: Some(!is_open),
        // Now and then it cites a result that it never received.
        evidence_scopes: vec![handle(if rng.random_bool(0.03) { 99 } else { index })],
        missing_evidence_kind: is_open.then(|| prose::pick(rng, &gaps)),
        missing_evidence: if is_open { "Whether any caller passes an empty list." } else { "" }
            .into(),
        valid: true,
    })
}

fn coverage(anchors: &[ProposedFinding]) -> Coverage {
    let scopes = anchors.iter().enumerate().map(|(index, finding)| PatchScope {
        scope: handle(index),
        path: finding.path.clone(),
        kind: PatchScopeKind::Source,
        source_line: Some(finding.line),
        source_side: Some(finding.side),
    });
    Coverage {
        sufficient: true,
        tool_calls: anchors.len() as u64,
        ok_results: anchors.len() as u64,
        completed_evidence_scopes: (0..anchors.len()).map(handle).collect(),
        completed_changed_patch_scopes: scopes.collect(),
        ..Coverage::default()
    }
}

fn result(case: SimulatedReview) -> Value {
    let SimulatedReview { name, number, failed, record, requests, output_tokens, .. } = case;
    let cost = round(f64::from(output_tokens) * 2.2e-6, 6);
    let gastons_rules = VerificationPolicy { strict: false, ..VerificationPolicy::default() };
    let published = record.clone().verify().publish(&gastons_rules).published;
    let published: Vec<_> = published.iter().map(|id| &record.candidates[id.index()]).collect();
    let mut result = json!({
        "case": name,
        "repository": "synthetic/shop",
        "pullNumber": number,
        "status": if failed { "failed" } else { "completed" },
        "discovery": {"summary": "Synthetic.", "findings": record.candidates},
        "discoveryCoverage": record.discovery_coverage,
        "output": {"summary": "Synthetic.", "findings": published},
        "budget": {"modelRequests": requests, "reportedInputTokens": output_tokens * 3, "outputTokens": output_tokens},
        "costUsd": cost,
        "failed": failed,
    });
    if failed {
        result["error"] = "the provider timed out".into();
    } else if let Some(coverage) = record.verifier_coverage {
        result["verification"] = json!({"raw": {"summary": "Synthetic.", "verdicts": record.verdicts}, "coverage": coverage});
    }
    result
}

pub(super) fn write_artifact(simulator: Simulator, out: &mut dyn Write) -> io::Result<()> {
    let header = json!({
        "schemaVersion": 1,
        "mode": "run",
        "validation": {"passed": true, "corpus": format!("synthetic-{}", simulator.seed)},
        "configuration": {"model": "synthetic/reviewer", "minimumConfidence": 0.8},
    });
    write_list(out, &header, "results", simulate(simulator).map(result))
}

pub(super) fn write_bugs(simulator: Simulator, out: &mut dyn Write) -> io::Result<()> {
    let header =
        json!({"schemaVersion": 1, "description": "Synthetic bugs.", "labelledBy": "simulator"});
    let cases = simulate(simulator).map(|case| json!({"id": case.name, "labels": case.bugs}));
    write_list(out, &header, "cases", cases)
}

pub(super) fn write_labels(simulator: Simulator, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "Synthetic labels\ncase,finding,label,labelled_by,selection")?;
    for SimulatedReview { name, record, truth, .. } in simulate(simulator) {
        for (index, (candidate, truth)) in record.verify().candidates.iter().zip(truth).enumerate()
        {
            if truth == (false, true) && candidate.twin.index() == index {
                writeln!(out, "{name},{},false,simulator,priority", candidate.content_key())?;
            }
        }
    }
    Ok(())
}

pub(super) fn write_table(simulator: Simulator, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "case,finding,confidence,label,severity,labelled_by")?;
    for SimulatedReview { name, record, truth, .. } in simulate(simulator) {
        for (number, (c, (real, _))) in (1..).zip(record.verify().candidates.iter().zip(truth)) {
            if c.is_confirmed() {
                writeln!(out, "{name},f{number},{},{real},{},simulator", c.confidence, c.severity)?;
            }
        }
    }
    Ok(())
}
