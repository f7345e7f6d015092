//! What reviews and agent phases spend, and how tight a budget could be.

use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;
use retrial_corpus::Usage;
use retrial_harness::{
    number::round,
    policy::{Key, Policy, Settings},
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    budget_limits::{LIMITS, limit_at, steps_in},
    cases::{Basis, Cases, Evaluation},
    outcome::{CaseOutcome, Replayable},
    search,
    stats::{Interval, Level, Ratio, quantile, ratio_interval},
};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct BudgetReport {
    /// By whole reviews, from their recorded usage.
    pub reviews: Option<Spending>,
    /// By single agent phases, from their transcripts.
    pub transcripts: Option<Spending>,
    /// What a published true finding costs.
    pub cost_per_true_finding: Option<CostPerFinding>,
    /// The tightest limits under which every transcript and recording ends as it does now.
    pub tightest: Option<TightestBudget>,
}

/// What some cases spent. A figure is null if no case has it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Spending {
    pub cases: u64,
    /// Provider attempts.
    pub model_requests: Option<Distribution>,
    pub tool_calls: Option<Distribution>,
    pub input_tokens: Option<Distribution>,
    pub output_tokens: Option<Distribution>,
    /// Cost in US dollars.
    pub cost_usd: Option<Distribution>,
}

/// One amount over the cases where it is known.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Distribution {
    /// The cases where it is known.
    pub known: u64,
    pub median: f64,
    pub p95: f64,
    pub max: f64,
    pub total: f64,
}

/// Cost over published true findings, in labelled reviews whose cost is known.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct CostPerFinding {
    /// US dollars.
    pub usd: f64,
    /// Its interval, clustered by pull request.
    pub interval: Option<Interval>,
    /// The true findings.
    pub findings: u64,
}

/// The tightest limits that change no recorded outcome.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct TightestBudget {
    pub status: BudgetStatus,
    /// The limits that could be lower than they are.
    pub settings: Settings,
    /// The limits that were not fitted, because some case did not report all that it used.
    pub unknown: Vec<Key>,
    /// The cases that they were checked on.
    pub cases: u64,
    /// Cases left out because they already diverge.
    pub diverged: u64,
    /// For each limit, the highest chance that it stops a new case like these.
    pub stop_rate_bound: f64,
}

/// How the tightest budget compares with the one in force.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BudgetStatus {
    /// Some limit could be lower.
    Lower,
    /// No limit could be lower.
    InForce,
    /// No limit that was fitted could be lower, and some were not fitted.
    Unknown,
}

impl TightestBudget {
    fn new(settings: Settings, unknown: Vec<Key>, cases: u64, diverged: u64) -> Self {
        let status = if !settings.0.is_empty() {
            BudgetStatus::Lower
        } else if unknown.is_empty() {
            BudgetStatus::InForce
        } else {
            BudgetStatus::Unknown
        };
        // A new case is as likely as each fitted one to be the most demanding of them all.
        let stop_rate_bound = 1.0 / (cases + 1) as f64;
        Self { status, settings, unknown, cases, diverged, stop_rate_bound }
    }
}

impl BudgetReport {
    pub(super) fn new(evaluation: &Evaluation, policy: &Policy, level: Level) -> Option<Self> {
        let skipped = evaluation.skipped().iter().map(|case| case.case.usage);
        let reviews = evaluation
            .reviews()
            .iter()
            .map(|review| review.case.usage)
            .chain(skipped)
            .chain([false, true].into_iter().flat_map(|it| evaluation.posted_usage(it)))
            .collect_vec();
        let Cases { transcripts, traces, recordings, .. } = &evaluation.corpus.cases;
        let of_transcripts = transcripts.par_iter().map(|case| case as &dyn Replayable);
        let of_recordings = recordings.par_iter().map(|case| case as &dyn Replayable);
        let runs = of_transcripts.chain(of_recordings);
        let runs: Vec<_> = runs.map(|case| (case, case.outcome(evaluation.overrides))).collect();
        let phases = runs[..transcripts.len()].iter().map(|(_, now)| now.usage);
        let phases = phases.chain(traces.iter().map(|trace| trace.case)).collect_vec();
        let answerable =
            runs.iter().filter(|(_, now)| !now.entry.status.is_unknown()).collect_vec();
        let holds = |(case, now): &&(&dyn Replayable, CaseOutcome), settings: &Settings| {
            case.outcome(settings).entry.agrees_with(&now.entry)
        };
        let is_unknown = |key| answerable.iter().any(|(_, now)| !is_reported(key, &now.usage));
        let unknown =
            LIMITS.iter().map(|&(key, _)| key).filter(|&key| is_unknown(key)).collect_vec();
        let report = Self {
            reviews: Spending::new(&reviews),
            transcripts: Spending::new(&phases),
            cost_per_true_finding: cost_per_true_finding(evaluation, policy, level),
            tightest: (!answerable.is_empty()).then(|| {
                let settings = tightest(&answerable, evaluation.overrides, policy, &unknown, holds);
                let diverged = runs.len() - answerable.len();
                TightestBudget::new(settings, unknown, answerable.len() as u64, diverged as u64)
            }),
        };
        (report.reviews.is_some() || report.transcripts.is_some()).then_some(report)
    }
}

impl Spending {
    fn new(cases: &[Usage]) -> Option<Self> {
        let of = |amount: fn(&Usage) -> Option<u64>| {
            Distribution::new(cases.iter().filter_map(amount).map(|n| n as f64))
        };
        cases.iter().any(|usage| *usage != Usage::default()).then(|| Self {
            cases: cases.len() as u64,
            model_requests: of(|usage| usage.model_requests),
            tool_calls: of(|usage| usage.tool_calls),
            input_tokens: of(|usage| usage.input_tokens),
            output_tokens: of(|usage| usage.output_tokens),
            cost_usd: Distribution::new(cases.iter().filter_map(|usage| usage.cost_usd)),
        })
    }
}

impl Distribution {
    fn new(amounts: impl Iterator<Item = f64>) -> Option<Self> {
        let sorted = amounts.sorted_by(f64::total_cmp).collect_vec();
        Some(Self {
            known: sorted.len() as u64,
            median: quantile(&sorted, 0.5)?,
            p95: quantile(&sorted, 0.95)?,
            max: *sorted.last()?,
            total: round(sorted.iter().sum(), 8),
        })
    }
}

fn cost_per_true_finding(
    evaluation: &Evaluation,
    policy: &Policy,
    level: Level,
) -> Option<CostPerFinding> {
    let reviews =
        evaluation.reviews().iter().map(|review| &review.case).filter(|case| case.labels.is_some());
    let reviews = reviews.map(|case| {
        let found = case.tally(&case.verified.publish(&policy.verification).published, Basis::All);
        (case.cluster(), case.usage, found.tp)
    });
    let failed = evaluation
        .skipped()
        .iter()
        .filter(|case| case.case.has_failed() && case.case.labels.is_some());
    let failed = failed
        .map(|case| (case.case.pull_request.as_deref().unwrap_or(&case.id), case.case.usage, 0));
    let mut groups = IndexMap::<&str, Ratio>::new();
    for (cluster, usage, tp) in reviews.chain(failed) {
        if let Some(cost) = usage.cost_usd {
            let group = groups.entry(cluster).or_default();
            group.top += cost;
            group.bottom += tp as f64;
        }
    }
    let groups = groups.into_values().collect_vec();
    let (usd, interval) = ratio_interval(&groups, level)?;
    Some(CostPerFinding {
        usd,
        interval,
        findings: groups.iter().map(|group| group.bottom as u64).sum(),
    })
}

/// Whether `usage` has the whole of the amount that `limit` bounds.
fn is_reported(limit: Key, usage: &Usage) -> bool {
    match limit {
        Key::MaxInputTokens => usage.input_tokens.is_some(),
        Key::MaxOutputTokens => usage.output_tokens.is_some(),
        Key::MaxCostUsd => usage.cost_usd.is_some(),
        _ => usage.model_requests.is_some(),
    }
}

/// Every check on a limit is a threshold, so each limit must be as high as its most demanding
/// case needs. Most cases show in one replay that they need no more than an earlier one.
fn tightest<C: Sync>(
    cases: &[C],
    overrides: &Settings,
    policy: &Policy,
    left_alone: &[Key],
    holds: impl Fn(&C, &Settings) -> bool + Sync,
) -> Settings {
    let current = LIMITS.map(|limit| steps_in(limit, policy));
    let lowered = |steps: [u64; 4]| {
        (0..LIMITS.len())
            .filter(move |&i| steps[i] < current[i])
            .filter_map(move |i| limit_at(LIMITS[i], steps[i]))
    };
    let with = |steps| Settings(overrides.0.iter().cloned().chain(lowered(steps)).collect());
    let lowest =
        |index: usize| if left_alone.contains(&LIMITS[index].0) { current[index] } else { 1 };
    let mut steps = std::array::from_fn(lowest);
    let mut rest = cases;
    loop {
        let settings = with(steps);
        let positions = (0..rest.len()).into_par_iter().by_exponential_blocks();
        let Some(position) = positions.find_first(|&at| !holds(&rest[at], &settings)) else {
            return Settings(lowered(steps).collect());
        };
        for index in 0..LIMITS.len() {
            let alone =
                |value| with(std::array::from_fn(|i| if i == index { value } else { current[i] }));
            let suffices = |value| holds(&rest[position], &alone(value));
            if !suffices(steps[index]) {
                steps[index] = search::first(steps[index] + 1..current[index], suffices);
            }
        }
        rest = &rest[position + 1..];
    }
}
