//! What is spent.

use itertools::Itertools;
use retrial_replay::calibrate::{BudgetReport, Distribution, Spending};

use crate::{
    document::{Answer, Section, Tone},
    words::{count, dollars, number, or, percent},
};

const HEADING: &str = "Budgets";

pub(super) fn answer(report: &BudgetReport) -> Option<Answer> {
    let tightest = report.tightest.as_ref()?;
    let limits = tightest
        .settings
        .0
        .iter()
        .map(|setting| setting.to_string().replace("budget.", ""))
        .join(", ");
    let verdict = match (limits.is_empty(), tightest.unknown.is_empty()) {
        (false, _) => "lower than the one in force",
        (true, true) => "the one in force",
        (true, false) => "unknown",
    };
    let because =
        format!("No outcome of {} changes at {limits}.", count(tightest.cases, "recorded run"));
    Some(super::answer(
        "Tightest budget",
        verdict,
        Tone::Unknown,
        if limits.is_empty() { String::new() } else { because },
    ))
}

pub(super) fn section(report: Option<&BudgetReport>) -> Section {
    let Some(report) = report else {
        return Section::wanting(
            HEADING,
            "This needs transcripts, recordings, or a run artifact with its recorded usage.",
        );
    };
    let mut section = Section::new(HEADING);
    let kinds = [("review", &report.reviews), ("transcript", &report.transcripts)];
    let rows = kinds
        .into_iter()
        .filter_map(|(kind, spending)| Some(rows(kind, spending.as_ref()?)))
        .flatten();
    section.table(["per", "amount", "known for", "median", "p95", "largest", "total"], rows);

    let cost = report.cost_per_true_finding.map(|cost| {
        let interval = cost
            .interval
            .map(|i| format!(" ({} to {})", dollars(i.low), dollars(i.high)))
            .unwrap_or_default();
        format!(
            "A published true finding costs {}{interval}, over {}.",
            dollars(cost.usd),
            cost.findings
        )
    });
    let tightest = report.tightest.as_ref().filter(|tightest| !tightest.settings.0.is_empty()).map(|tightest| {
        format!(
            "The tightest budget is fitted to these cases, so it is not recommended as it stands: each limit would stop a new case up to \
             {} of the time. A transcript file holds single phases, and a live budget must cover a whole review.",
            percent(1.0 / (tightest.cases + 1) as f64)
        )
    });
    let diverged = report.tightest.as_ref().filter(|tightest| tightest.diverged > 0);
    let diverged = diverged.map(|tightest| {
        format!("What {} would spend is unknown.", count(tightest.diverged, "diverged case"))
    });
    let unknown = report.tightest.as_ref().filter(|tightest| !tightest.unknown.is_empty());
    let unknown = unknown.map(|tightest| {
        format!(
            "Some runs did not report all that they used, so nothing was fitted for {}.",
            or(&tightest.unknown)
        )
    });
    section.list([cost, tightest, unknown, diverged].into_iter().flatten());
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
