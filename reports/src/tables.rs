//! Results as tidy tables: one observation a row, with numbers left as numbers.

use std::ops::Range;

use itertools::Itertools;
use retrial_replay::{
    calibrate::{Calibration, Effect},
    cases::LoopTotals,
    diff::Diff,
    gate::Gate,
    run::{Replay, SkippedRow, ToolRow},
    stats::Interval,
    sweep::{Sweep, SweepRow},
};
use serde_json::{Value, json};

/// A table for a CSV file.
pub(crate) struct Tidy {
    pub(crate) name: &'static str,
    pub(crate) columns: Vec<String>,
    pub(crate) rows: Vec<Vec<Value>>,
}

/// The cells of one row, from values of any serialisable types.
macro_rules! cells {
    ($($cell:expr),* $(,)?) => { vec![$(json!($cell)),*] };
}

const LOOP_TOTALS: &str = "converged escalated open undetermined rounds serious_missed";
const EFFECT: &str = "cut_short maybe_cut closed_early falsely_converged";
const REVIEW_TOTALS: &str = "published tp fp unlabelled precision recall success neutral failure";
const TRANSCRIPT_TOTALS: &str =
    "completed failed budget_exhausted diverged model_requests cost_usd";

fn tidy(name: &'static str, columns: &str, rows: impl IntoIterator<Item = Vec<Value>>) -> Tidy {
    Tidy {
        name,
        columns: columns.split_whitespace().map_into().collect(),
        rows: rows.into_iter().collect(),
    }
}

fn ends(interval: Option<Interval>) -> Vec<Value> {
    cells![interval.map(|i| i.low), interval.map(|i| i.high)]
}

fn loop_totals(t: LoopTotals) -> Vec<Value> {
    cells![t.converged, t.escalated, t.open, t.undetermined, t.rounds, t.serious_missed]
}

fn effect(head: Vec<Value>, e: Effect) -> Vec<Value> {
    [
        head,
        loop_totals(e.totals),
        cells![e.cut_short, e.maybe_cut, e.closed_early, e.falsely_converged],
    ]
    .concat()
}

fn skipped(rows: &[SkippedRow]) -> Tidy {
    tidy("skipped", "case reason", rows.iter().map(|row| cells![row.id, row.reason]))
}

fn tools(rows: &[ToolRow]) -> Tidy {
    let columns = "tool prs tp fp fn precision recall f1 precision_low precision_high recall_low recall_high f1_low f1_high";
    tidy(
        "tools",
        columns,
        rows.iter().map(|t| {
            let head = cells![
                t.tool,
                t.prs,
                t.tp,
                t.fp,
                t.missed,
                t.precision.rate,
                t.recall.rate,
                t.f1.rate
            ];
            [head, ends(t.precision.interval), ends(t.recall.interval), ends(t.f1.interval)]
                .concat()
        }),
    )
}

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

pub(crate) fn calibration(calibration: &Calibration) -> Vec<Tidy> {
    let (confidence, loops) = (&calibration.confidence, &calibration.convergence);
    let curve = confidence.curve.iter().map(|p| {
        let (found, verdicts) = (p.totals.findings, p.totals.verdicts);
        let head = cells![
            p.threshold,
            p.published,
            found.tp,
            found.fp,
            found.unlabelled,
            p.precision,
            p.recall,
            verdicts.success,
            verdicts.neutral,
            verdicts.failure
        ];
        [head, ends(p.precision_interval), ends(p.recall_interval)].concat()
    });
    let bins = confidence.reliability.iter().map(|b| {
        [cells![b.above, b.up_to, b.count, b.mean_confidence, b.share_true], ends(b.interval)]
            .concat()
    });
    let stages = calibration.funnel.iter().flat_map(|funnel| &funnel.stages);
    let stages =
        stages.map(|s| [cells![s.stage, s.bugs.count, s.bugs.of], ends(s.bugs.interval)].concat());
    let grid = loops
        .grid
        .iter()
        .map(|c| effect(cells![c.stall_window, c.max_rounds, c.rounds_saved], c.effect));
    let others = loops
        .alternatives
        .iter()
        .map(|other| effect(cells![other.change.0.iter().join(" ")], other.effect));
    let classes = loops.weights.axes.iter().filter(|_| loops.weights.loops > 0).flat_map(|axis| {
        axis.classes.iter().map(|c| {
            cells![
                axis.priority,
                axis.relative_to,
                c.from,
                c.includes_from,
                c.current,
                c.lost,
                c.rounds,
                c.flips.len()
            ]
        })
    });
    let recommended = calibration
        .recommended
        .0
        .iter()
        .map(|s| cells![s.key(), s.key().value_in(&calibration.policy), s.value()]);
    vec![
        tidy("recommended", "key current recommended", recommended),
        tidy(
            "curve",
            &format!(
                "threshold {REVIEW_TOTALS} precision_low precision_high recall_low recall_high"
            ),
            curve,
        ),
        tidy(
            "reliability",
            "above up_to findings mean_confidence share_true share_low share_high",
            bins,
        ),
        tidy("funnel", "stage bugs of share_low share_high", stages),
        tidy(
            "windows_and_bounds",
            &format!("stall_window max_rounds rounds_saved {LOOP_TOTALS} {EFFECT}"),
            grid,
        ),
        tidy("loop_settings", &format!("change {LOOP_TOTALS} {EFFECT}"), others),
        tidy(
            "weight_classes",
            "priority relative_to from includes_from current lost rounds flips",
            classes,
        ),
        tools(&calibration.tools),
        skipped(&calibration.skipped),
    ]
}

/// The names of the columns for each kind of case that `sweep` has.
fn sweep_kinds(sweep: &Sweep) -> impl Iterator<Item = &'static str> {
    let row = &sweep.policies[0];
    [
        row.reviews.map(|_| REVIEW_TOTALS),
        row.transcripts.map(|_| TRANSCRIPT_TOTALS),
        row.loops.map(|_| LOOP_TOTALS),
    ]
    .into_iter()
    .flatten()
}

/// The positions of those columns in [`sweep`].
pub(crate) fn sweep_column_groups(sweep: &Sweep) -> Vec<Range<usize>> {
    let groups = sweep_kinds(sweep).scan(sweep.keys.len(), |next, names| {
        let end = *next + names.split(' ').count();
        Some(std::mem::replace(next, end)..end)
    });
    groups.collect()
}

pub(crate) fn sweep<'a>(sweep: &Sweep, rows: impl Iterator<Item = &'a SweepRow>) -> Tidy {
    let columns =
        format!("{} {} pareto", sweep.keys.iter().format(" "), sweep_kinds(sweep).format(" "));
    tidy(
        "sweep",
        &columns,
        rows.map(|row| {
            let settings = row.settings.0.iter().map(|setting| match setting.value() {
                Value::Null | Value::Array(_) => {
                    json!(setting.to_string().split_once('=').map(|(_, value)| value))
                }
                value => value.clone(),
            });
            let reviews = row.reviews.map(|r| {
                let (found, verdicts) = (r.totals.findings, r.totals.verdicts);
                cells![
                    r.published,
                    found.tp,
                    found.fp,
                    found.unlabelled,
                    r.precision,
                    r.recall,
                    verdicts.success,
                    verdicts.neutral,
                    verdicts.failure
                ]
            });
            let transcripts = row.transcripts.map(|t| {
                cells![
                    t.completed,
                    t.failed,
                    t.budget_exhausted,
                    t.diverged,
                    t.model_requests,
                    t.cost_usd
                ]
            });
            let totals =
                [reviews, transcripts, row.loops.map(loop_totals)].into_iter().flatten().flatten();
            settings.chain(totals).chain([row.pareto.into()]).collect()
        }),
    )
}

pub(crate) fn diff(diff: &Diff) -> Vec<Tidy> {
    let figures = diff.comparisons.iter().map(|c| {
        let head = cells![
            c.measure,
            c.difference.groups,
            c.difference.before,
            c.difference.after,
            c.difference.change()
        ];
        [
            head,
            ends(c.interval),
            cells![c.test.map(|test| test.two_sided), c.adjusted_p, c.significant, c.detectable],
        ]
        .concat()
    });
    let cases = diff.changed.iter().map(|change| {
        let (before, after) = (&change.before.entry, &change.after.entry);
        cells![
            after.kind,
            after.id,
            before.status,
            after.status,
            before.round,
            after.round,
            change.gained.len(),
            change.lost.len()
        ]
    });
    let findings = diff.changed.iter().flat_map(|change| {
        let all = change
            .gained
            .iter()
            .map(|f| ("gained", f))
            .chain(change.lost.iter().map(|f| ("lost", f)));
        all.map(|(way, found)| {
            cells![change.after.entry.id, way, found.key, found.real, found.text]
        })
    });
    vec![
        tidy(
            "differences",
            "measure groups before after change change_low change_high p adjusted_p significant detectable",
            figures,
        ),
        tidy(
            "changed_cases",
            "kind case status_before status_after round_before round_after gained lost",
            cases,
        ),
        tidy("changed_findings", "case change hash is_real text", findings),
    ]
}

pub(crate) fn gate(gate: &Gate) -> Vec<Tidy> {
    let checks = gate.rules.iter().chain(&gate.cases).map(|c| {
        cells![c.kind.map_or("rule".into(), |kind| kind.to_string()), c.name, c.verdict, c.detail]
    });
    vec![tidy("checks", "kind name verdict detail", checks)]
}
