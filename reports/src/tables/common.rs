//! The columns and tables that several results have.

use retrial_replay::{
    cases::{LoopTotals, ReviewTotals},
    run::{SkippedRow, ToolRow},
    stats::Interval,
};
use schemars::JsonSchema;
use serde::Serialize;

use super::CsvTable;

pub(super) fn low(interval: Option<Interval>) -> Option<f64> {
    interval.map(|interval| interval.low)
}

pub(super) fn high(interval: Option<Interval>) -> Option<f64> {
    interval.map(|interval| interval.high)
}

#[derive(Serialize, JsonSchema)]
pub(super) struct ReviewColumns {
    published: u64,
    tp: u64,
    fp: u64,
    unlabelled: u64,
    precision: Option<f64>,
    recall: Option<f64>,
    success: u64,
    neutral: u64,
    failure: u64,
}

impl ReviewColumns {
    pub(super) fn new(totals: ReviewTotals, precision: Option<f64>, recall: Option<f64>) -> Self {
        Self {
            published: totals.findings.published(),
            tp: totals.findings.tp,
            fp: totals.findings.fp,
            unlabelled: totals.findings.unlabelled,
            precision,
            recall,
            success: totals.verdicts.success,
            neutral: totals.verdicts.neutral,
            failure: totals.verdicts.failure,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub(super) struct LoopColumns {
    converged: u64,
    escalated: u64,
    open: u64,
    undetermined: u64,
    rounds: u64,
    serious_missed: u64,
}

impl LoopColumns {
    pub(super) fn new(totals: LoopTotals) -> Self {
        Self {
            converged: totals.converged,
            escalated: totals.escalated,
            open: totals.open,
            undetermined: totals.undetermined,
            rounds: totals.rounds,
            serious_missed: totals.serious_missed,
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct SkippedCaseRow<'a> {
    case: &'a str,
    reason: &'a str,
}

pub(super) fn skipped(cases: &[SkippedRow]) -> CsvTable {
    let rows = cases.iter().map(|case| SkippedCaseRow { case: &case.id, reason: &case.reason });
    CsvTable::new("skipped", rows)
}

#[derive(Serialize, JsonSchema)]
struct ToolScoreRow<'a> {
    tool: &'a str,
    prs: u64,
    tp: u64,
    fp: u64,
    #[serde(rename = "fn")]
    missed: u64,
    precision: Option<f64>,
    recall: Option<f64>,
    f1: Option<f64>,
    precision_low: Option<f64>,
    precision_high: Option<f64>,
    recall_low: Option<f64>,
    recall_high: Option<f64>,
    f1_low: Option<f64>,
    f1_high: Option<f64>,
}

pub(super) fn tools(tools: &[ToolRow]) -> CsvTable {
    let rows = tools.iter().map(|tool| ToolScoreRow {
        tool: &tool.tool,
        prs: tool.prs,
        tp: tool.tp,
        fp: tool.fp,
        missed: tool.missed,
        precision: tool.precision.rate,
        recall: tool.recall.rate,
        f1: tool.f1.rate,
        precision_low: low(tool.precision.interval),
        precision_high: high(tool.precision.interval),
        recall_low: low(tool.recall.interval),
        recall_high: high(tool.recall.interval),
        f1_low: low(tool.f1.interval),
        f1_high: high(tool.f1.interval),
    });
    CsvTable::new("tools", rows)
}
