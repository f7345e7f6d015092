//! The tables of a gate.

use retrial_replay::gate::{CheckResult, Gate};
use schemars::JsonSchema;
use serde::Serialize;

use super::{CsvTable, diff::flaky_bugs};

#[derive(Serialize, JsonSchema)]
struct CheckRow<'a> {
    kind: String,
    name: &'a str,
    verdict: CheckResult,
    detail: &'a str,
}

pub(crate) fn gate(gate: &Gate) -> Vec<CsvTable> {
    let rows = gate.rules.iter().chain(&gate.cases).map(|check| CheckRow {
        kind: check.kind.map_or("rule".into(), |kind| kind.to_string()),
        name: &check.name,
        verdict: check.verdict,
        detail: &check.detail,
    });
    vec![CsvTable::new("checks", rows), flaky_bugs(&gate.flaky)]
}
