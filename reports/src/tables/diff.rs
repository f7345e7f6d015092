//! The tables of a diff.

use retrial_corpus::baseline::{CaseKind, CaseStatus};
use retrial_replay::diff::{CaseChange, Diff, FlakyBug, Metric, MetricComparison};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    CsvTable,
    common::{high, low},
};

pub(crate) fn diff(diff: &Diff) -> Vec<CsvTable> {
    vec![
        differences(&diff.comparisons),
        changed_cases(&diff.changed),
        changed_findings(&diff.changed),
        flaky_bugs(&diff.flaky),
    ]
}

#[derive(Serialize, JsonSchema)]
struct DifferenceRow {
    measure: Metric,
    groups: u64,
    before: f64,
    after: f64,
    change: f64,
    change_low: Option<f64>,
    change_high: Option<f64>,
    p: Option<f64>,
    adjusted_p: Option<f64>,
    significant: bool,
    detectable: Option<f64>,
}

fn differences(comparisons: &[MetricComparison]) -> CsvTable {
    let rows = comparisons.iter().map(|comparison| DifferenceRow {
        measure: comparison.measure,
        groups: comparison.difference.groups,
        before: comparison.difference.before,
        after: comparison.difference.after,
        change: comparison.change,
        change_low: low(comparison.interval),
        change_high: high(comparison.interval),
        p: comparison.test.map(|test| test.two_sided),
        adjusted_p: comparison.adjusted_p,
        significant: comparison.significant,
        detectable: comparison.detectable,
    });
    CsvTable::new("differences", rows)
}

#[derive(Serialize, JsonSchema)]
struct ChangedCaseRow<'a> {
    kind: CaseKind,
    case: &'a str,
    status_before: CaseStatus,
    status_after: CaseStatus,
    round_before: Option<u32>,
    round_after: Option<u32>,
    gained: usize,
    lost: usize,
}

fn changed_cases(changes: &[CaseChange]) -> CsvTable {
    let rows = changes.iter().map(|CaseChange { before, after, gained, lost }| ChangedCaseRow {
        kind: after.entry.kind,
        case: &after.entry.id,
        status_before: before.entry.status,
        status_after: after.entry.status,
        round_before: before.entry.round,
        round_after: after.entry.round,
        gained: gained.len(),
        lost: lost.len(),
    });
    CsvTable::new("changed_cases", rows)
}

#[derive(Serialize, JsonSchema)]
struct ChangedFindingRow<'a> {
    case: &'a str,
    change: Direction,
    hash: &'a str,
    is_real: Option<bool>,
    text: &'a str,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Direction {
    Gained,
    Lost,
}

fn changed_findings(changes: &[CaseChange]) -> CsvTable {
    let rows = changes.iter().flat_map(|case| {
        let gained = case.gained.iter().map(|found| (Direction::Gained, found));
        let lost = case.lost.iter().map(|found| (Direction::Lost, found));
        gained.chain(lost).map(|(change, found)| ChangedFindingRow {
            case: &case.after.entry.id,
            change,
            hash: &found.key,
            is_real: found.real,
            text: &found.text,
        })
    });
    CsvTable::new("changed_findings", rows)
}

#[derive(Serialize, JsonSchema)]
struct FlakyBugRow<'a> {
    case: &'a str,
    found_before: u32,
    runs_before: u32,
    found_after: u32,
    runs_after: u32,
    text: &'a str,
}

pub(super) fn flaky_bugs(bugs: &[FlakyBug]) -> CsvTable {
    let rows = bugs.iter().map(|bug| FlakyBugRow {
        case: &bug.case,
        found_before: bug.found_in[0],
        runs_before: bug.runs[0],
        found_after: bug.found_in[1],
        runs_after: bug.runs[1],
        text: &bug.text,
    });
    CsvTable::new("flaky_bugs", rows)
}
