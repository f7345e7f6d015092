//! What the runs of other tools spent.

use retrial_corpus::Usage;
use retrial_replay::run::TraceRow;

use crate::{
    document::Section,
    words::{dollars, or_undefined},
};

pub(super) const COLUMNS: [&str; 5] =
    ["requests", "tool calls", "input tokens", "output tokens", "cost"];

pub(super) fn cells(usage: Usage) -> [String; 5] {
    let count = |amount: Option<u64>| or_undefined(amount, |amount| amount.to_string());
    [
        count(usage.model_requests),
        count(usage.tool_calls),
        count(usage.input_tokens),
        count(usage.output_tokens),
        or_undefined(usage.cost_usd, dollars),
    ]
}

pub(super) fn section(rows: &[TraceRow]) -> Section {
    let mut section = Section::new("Traces");
    let row = |trace: &TraceRow| {
        let round = trace.round.map(|round| format!(", round {round}")).unwrap_or_default();
        Vec::from_iter([format!("{}{round}", trace.id)].into_iter().chain(cells(trace.usage)))
    };
    section.table(["case"].into_iter().chain(COLUMNS), rows.iter().map(row));
    section
}
