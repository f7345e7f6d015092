//! What is spent.

use retrial_replay::calibrate::{BudgetReport, Distribution, Spending};

use crate::{
    document::Section,
    words::{dollars, number},
};

const HEADING: &str = "What reviews spend";

pub(super) fn section(report: Option<&BudgetReport>) -> Section {
    let Some(report) = report else {
        return Section::without_data(
            HEADING,
            "This needs transcripts, recordings, or reviews that say what they spent.",
        );
    };
    let mut section = Section::new(HEADING);
    let kinds = [("review", &report.reviews), ("transcript", &report.transcripts)];
    let rows = kinds
        .into_iter()
        .filter_map(|(kind, spending)| Some(rows(kind, spending.as_ref()?)))
        .flatten();
    section
        .table(["per", "amount", "known for", "median", "95% are under", "largest", "total"], rows);

    let cost = report.cost_per_true_finding.map(|cost| {
        let interval = cost
            .interval
            .map(|i| format!(" ({} to {})", dollars(i.low), dollars(i.high)))
            .unwrap_or_default();
        format!(
            "Each of the {1} real findings that were published cost {0}{interval}.",
            dollars(cost.usd),
            cost.findings
        )
    });
    section.list(cost);
    section
}

fn rows(kind: &str, spending: &Spending) -> Vec<Vec<String>> {
    let whole: fn(f64) -> String = |amount| number(amount, 0);
    let amounts = [
        ("requests", spending.model_requests, whole),
        ("tool calls", spending.tool_calls, whole),
        ("input tokens", spending.input_tokens, whole),
        ("output tokens", spending.output_tokens, whole),
        ("cost", spending.cost_usd, dollars),
    ];
    let rows = amounts.into_iter().filter_map(|(name, amount, words)| {
        let Distribution { known, median, p95, max, total } = amount?;
        let head = [kind.to_owned(), name.to_owned(), format!("{known} of {}", spending.cases)];
        Some(head.into_iter().chain([median, p95, max, total].map(words)).collect())
    });
    rows.collect()
}
