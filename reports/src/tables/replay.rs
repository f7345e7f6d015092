//! The tables of a replay.

use retrial_replay::run::Replay;

use super::{Tidy, skipped, tidy, tools};

pub(crate) fn replay(replay: &Replay) -> Vec<Tidy> {
    let rows = &replay.rows;
    let reviews = rows.reviews.iter().map(|r| {
        let verdict = r.merge_verdict.map(|verdict| verdict.to_string());
        cells![
            r.id,
            r.fates.len(),
            r.published.len(),
            r.previously_published,
            r.complete,
            verdict,
            r.requests_changes,
            r.changed.is_some()
        ]
    });
    let candidates = rows.reviews.iter().flat_map(|review| {
        review.fates.iter().map(|f| {
            cells![
                review.id,
                f.candidate,
                f.path,
                f.line,
                f.side,
                f.severity,
                f.confidence,
                f.verification,
                f.publication,
                f.title
            ]
        })
    });
    let transcripts = rows.transcripts.iter().map(|row| {
        let r = &row.result;
        cells![
            row.id,
            r.outcome,
            r.findings.len(),
            r.model_requests,
            r.tool_calls,
            r.output_tokens,
            r.cost_usd,
            r.cost_complete,
            r.cause.as_ref().map(ToString::to_string)
        ]
    });
    let loops = rows.loops.iter().map(|l| {
        cells![l.id, l.outcome, l.round, l.reason, l.priorities.len(), l.false_convergence]
    });
    let tables = rows
        .tables
        .iter()
        .map(|t| cells![t.id, t.findings, t.published.published(), t.published.tp, t.published.fp]);
    vec![
        tidy(
            "reviews",
            "case candidates published previously_published complete merge_verdict requests_changes changed",
            reviews,
        ),
        tidy(
            "candidates",
            "case candidate path line side severity confidence verification publication title",
            candidates,
        ),
        tidy(
            "transcripts",
            "case outcome findings model_requests tool_calls output_tokens cost_usd cost_complete cause",
            transcripts,
        ),
        tidy(
            "loop_outcomes",
            "case outcome ended_at reason recorded_rounds false_convergence",
            loops,
        ),
        tidy("table_cases", "case findings published tp fp", tables),
        tools(&replay.tools),
        skipped(&rows.skipped),
    ]
}
