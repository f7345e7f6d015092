//! The tables of a replay.

use retrial_harness::{
    convergence::{EscalationReason, LoopOutcome},
    finding::{CandidateId, Confidence, Severity, Side},
    verification::{PublicationReason, VerificationReason},
};
use retrial_replay::{
    run::{LoopRow, Replay, ReviewRow, TableRow, TranscriptRow},
    transcript::PhaseOutcome,
};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    CsvTable,
    common::{skipped, tools},
};

pub(crate) fn replay(replay: &Replay) -> Vec<CsvTable> {
    let rows = &replay.rows;
    vec![
        reviews(&rows.reviews),
        candidates(&rows.reviews),
        transcripts(&rows.transcripts),
        loop_outcomes(&rows.loops),
        table_cases(&rows.tables),
        tools(&replay.tools),
        skipped(&rows.skipped),
    ]
}

#[derive(Serialize, JsonSchema)]
struct ReviewOutcomeRow<'a> {
    case: &'a str,
    candidates: usize,
    published: usize,
    previously_published: Option<usize>,
    complete: bool,
    merge_verdict: Option<String>,
    requests_changes: bool,
    changed: bool,
}

fn reviews(reviews: &[ReviewRow]) -> CsvTable {
    let rows = reviews.iter().map(|review| ReviewOutcomeRow {
        case: &review.id,
        candidates: review.fates.len(),
        published: review.published.len(),
        previously_published: review.previously_published,
        complete: review.complete,
        merge_verdict: review.merge_verdict.map(|verdict| verdict.to_string()),
        requests_changes: review.requests_changes,
        changed: review.changed.is_some(),
    });
    CsvTable::new("reviews", rows)
}

#[derive(Serialize, JsonSchema)]
struct CandidateRow<'a> {
    case: &'a str,
    candidate: CandidateId,
    path: &'a str,
    line: u64,
    side: Side,
    severity: Severity,
    confidence: Confidence,
    verification: VerificationReason,
    publication: PublicationReason,
    title: &'a str,
}

fn candidates(reviews: &[ReviewRow]) -> CsvTable {
    let rows = reviews.iter().flat_map(|review| {
        review.fates.iter().map(|fate| CandidateRow {
            case: &review.id,
            candidate: fate.candidate,
            path: &fate.path,
            line: fate.line,
            side: fate.side,
            severity: fate.severity,
            confidence: fate.confidence,
            verification: fate.verification,
            publication: fate.publication,
            title: &fate.title,
        })
    });
    CsvTable::new("candidates", rows)
}

#[derive(Serialize, JsonSchema)]
struct TranscriptOutcomeRow<'a> {
    case: &'a str,
    outcome: PhaseOutcome,
    findings: usize,
    model_requests: u64,
    tool_calls: u64,
    output_tokens: Option<u64>,
    cost_usd: Option<f64>,
    cost_complete: bool,
    cause: Option<String>,
}

fn transcripts(transcripts: &[TranscriptRow]) -> CsvTable {
    let rows = transcripts.iter().map(|TranscriptRow { id, result, .. }| TranscriptOutcomeRow {
        case: id,
        outcome: result.outcome,
        findings: result.findings.len(),
        model_requests: result.model_requests,
        tool_calls: result.tool_calls,
        output_tokens: result.output_tokens,
        cost_usd: result.cost_usd,
        cost_complete: result.cost_complete,
        cause: result.cause.as_ref().map(ToString::to_string),
    });
    CsvTable::new("transcripts", rows)
}

#[derive(Serialize, JsonSchema)]
struct LoopOutcomeRow<'a> {
    case: &'a str,
    outcome: LoopOutcome,
    ended_at: Option<u32>,
    reason: Option<EscalationReason>,
    recorded_rounds: usize,
    false_convergence: bool,
}

fn loop_outcomes(loops: &[LoopRow]) -> CsvTable {
    let rows = loops.iter().map(|row| LoopOutcomeRow {
        case: &row.id,
        outcome: row.outcome,
        ended_at: row.round,
        reason: row.reason,
        recorded_rounds: row.priorities.len(),
        false_convergence: row.false_convergence,
    });
    CsvTable::new("loop_outcomes", rows)
}

#[derive(Serialize, JsonSchema)]
struct TableCaseRow<'a> {
    case: &'a str,
    findings: usize,
    published: u64,
    tp: u64,
    fp: u64,
}

fn table_cases(cases: &[TableRow]) -> CsvTable {
    let rows = cases.iter().map(|case| TableCaseRow {
        case: &case.id,
        findings: case.findings,
        published: case.published.published(),
        tp: case.published.tp,
        fp: case.published.fp,
    });
    CsvTable::new("table_cases", rows)
}
