//! What is spent.

use itertools::Itertools;
use retrial_replay::calibrate::{
    BudgetReport, BudgetStatus, Distribution, Spending, TightestBudget,
};

use crate::{
    document::{Answer, Section, Tone},
    words::{count, dollars, number, or, percent},
};

const HEADING: &str = "Budgets";

pub(super) fn answer(report: &BudgetReport) -> Option<Answer> {
    let tightest = report.tightest.as_ref()?;
    let (verdict, because) = match tightest.status {
        BudgetStatus::Lower => {
            let limits = tightest.settings.0.iter().join(", ").replace("budget.", "");
            let runs = count(tightest.cases, "recorded run");
            ("lower than the one in force", format!("No outcome of {runs} changes at {limits}."))
        }
        BudgetStatus::InForce => ("the one in force", String::new()),
        BudgetStatus::Unknown => ("unknown", String::new()),
    };
    Some(super::answer("Tightest budget", verdict, Tone::Unknown, because))
}

pub(super) fn section(report: Option<&BudgetReport>) -> Section {
    let Some(report) = report else {
        return Section::without_data(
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
    section.list(cost.into_iter().chain(report.tightest.iter().flat_map(caveats)));
    section
}

fn caveats(tightest: &TightestBudget) -> Vec<String> {
    let mut caveats = Vec::new();
    if tightest.status == BudgetStatus::Lower {
        caveats.push(format!(
            "The tightest budget is fitted to these cases, so it is not recommended as it stands: \
             each limit would stop a new case up to {} of the time. A transcript file holds single \
             phases, and a live budget must cover a whole review.",
            percent(tightest.stop_rate_bound)
        ));
    }
    if !tightest.unknown.is_empty() {
        caveats.push(format!(
            "Some runs did not report all that they used, so nothing was fitted for {}.",
            or(&tightest.unknown)
        ));
    }
    if tightest.diverged > 0 {
        let diverged = count(tightest.diverged, "diverged case");
        caveats.push(format!("What {diverged} would spend is unknown."));
    }
    caveats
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
