//! Judges transcripts against their expectations and their file's gates, as `eval:harness` does.

use itertools::Itertools;
use retrial_corpus::transcript::{Expected, TranscriptGates};
use retrial_harness::number::round;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::TranscriptResult;

/// One transcript against its expectations.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct CaseEvaluation {
    /// The case.
    pub name: String,
    /// Whether it has no failure.
    pub passed: bool,
    /// One message for each expectation that it misses.
    pub failures: Vec<String>,
    /// What it adds to the pooled metrics.
    #[serde(skip)]
    pub counts: TranscriptCounts,
}

/// What one transcript found and spent.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TranscriptCounts {
    /// Expected findings that it reported.
    pub true_positives: usize,
    /// Other findings that it reported.
    pub false_positives: usize,
    /// Expected findings that it did not report.
    pub false_negatives: usize,
    /// Provider attempts.
    pub model_requests: u64,
    pub tool_calls: u64,
    /// The cost that was reported.
    pub cost_usd: f64,
}

/// A file's transcripts as a whole.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TranscriptEvaluation {
    /// Whether every case and every gate passes.
    pub passed: bool,
    /// The cases, in order.
    pub cases: Vec<CaseEvaluation>,
    /// Their pooled figures.
    pub metrics: Metrics,
    /// One message for each gate that fails.
    pub gate_failures: Vec<String>,
}

/// Figures pooled over transcripts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Metrics {
    /// The share of reported findings that were expected, or 1 if none was reported.
    #[serde(serialize_with = "shortest")]
    pub precision: f64,
    /// The share of expected findings that were reported, or 1 if none was expected.
    #[serde(serialize_with = "shortest")]
    pub recall: f64,
    /// Expected findings that were reported.
    pub true_positives: usize,
    /// Other findings that were reported.
    pub false_positives: usize,
    /// Expected findings that were not reported.
    pub false_negatives: usize,
    /// Provider attempts per case, at the 95th percentile.
    pub p95_model_requests: u64,
    /// Tool calls, likewise.
    pub p95_tool_calls: u64,
    /// Reported cost, likewise.
    #[serde(serialize_with = "shortest")]
    pub p95_cost_usd: f64,
}

impl CaseEvaluation {
    /// Judges one result. A case that does not complete fails, and has found nothing.
    pub fn new(name: impl Into<String>, expected: &Expected, result: &TranscriptResult) -> Self {
        let found = result.findings.iter().sorted().dedup().collect_vec();
        let wanted = expected.must_find.iter().sorted().dedup().collect_vec();
        let missed = wanted.iter().filter(|key| found.binary_search(key).is_err()).collect_vec();
        let extra = found.iter().filter(|key| wanted.binary_search(key).is_err()).collect_vec();
        let banned = expected.must_not_find.iter().filter(|key| found.binary_search(key).is_ok());

        let ending = result.cause.iter().map(|cause| format!("{}: {cause}", result.outcome));
        let failures = ending
            .chain(missed.iter().map(|key| format!("missed {key}")))
            .chain(extra.iter().map(|key| format!("unexpected {key}")))
            .chain(banned.unique().map(|key| format!("forbidden {key}")))
            .chain(above(
                "model requests",
                result.model_requests as f64,
                expected.max_model_requests,
            ))
            .chain(above("tool calls", result.tool_calls as f64, expected.max_tool_calls))
            .chain(above("cost in USD", result.known_cost_usd, expected.max_cost_usd))
            .collect_vec();
        let counts = TranscriptCounts {
            true_positives: found.len() - extra.len(),
            false_positives: extra.len(),
            false_negatives: missed.len(),
            model_requests: result.model_requests,
            tool_calls: result.tool_calls,
            cost_usd: result.known_cost_usd,
        };
        Self { name: name.into(), passed: failures.is_empty(), failures, counts }
    }
}

impl TranscriptEvaluation {
    /// Pools the cases and applies the gates, if there are any.
    pub fn new(cases: Vec<CaseEvaluation>, gates: Option<&TranscriptGates>) -> Self {
        let metrics = Metrics::pool(cases.iter().map(|case| case.counts));
        let gate_failures = gates.map(|gates| metrics.failures(gates)).unwrap_or_default();
        let passed = gate_failures.is_empty() && cases.iter().all(|case| case.passed);
        Self { passed, cases, metrics, gate_failures }
    }
}

impl Metrics {
    /// The figures for these cases.
    pub fn pool(cases: impl Iterator<Item = TranscriptCounts> + Clone) -> Self {
        let sum = |count: fn(TranscriptCounts) -> usize| cases.clone().map(count).sum::<usize>();
        let tail = |amount: fn(TranscriptCounts) -> f64| p95(cases.clone().map(amount));
        let true_positives = sum(|case| case.true_positives);
        let false_positives = sum(|case| case.false_positives);
        let false_negatives = sum(|case| case.false_negatives);
        let share = |wrong: usize| match true_positives + wrong {
            0 => 1.0,
            all => round(true_positives as f64 / all as f64, 4),
        };
        Self {
            precision: share(false_positives),
            recall: share(false_negatives),
            true_positives,
            false_positives,
            false_negatives,
            p95_model_requests: tail(|case| case.model_requests as f64) as u64,
            p95_tool_calls: tail(|case| case.tool_calls as f64) as u64,
            p95_cost_usd: tail(|case| case.cost_usd),
        }
    }

    /// One message for each gate that these figures fail.
    pub fn failures(&self, gates: &TranscriptGates) -> Vec<String> {
        let checks = [
            below("precision", self.precision, gates.min_precision),
            below("recall", self.recall, gates.min_recall),
            above(
                "p95 model requests",
                self.p95_model_requests as f64,
                gates.max_p95_model_requests,
            ),
            above("p95 tool calls", self.p95_tool_calls as f64, gates.max_p95_tool_calls),
            above("p95 cost in USD", self.p95_cost_usd, gates.max_p95_cost_usd),
        ];
        checks.into_iter().flatten().collect()
    }
}

/// The 95th percentile by nearest rank, or 0 of no values.
pub fn p95(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = values.into_iter().collect_vec();
    let rank = (values.len() as f64 * 0.95).ceil() as usize;
    rank.checked_sub(1).map_or(0.0, |at| *values.select_nth_unstable_by(at, f64::total_cmp).1)
}

fn above(what: &str, value: f64, most: Option<f64>) -> Option<String> {
    most.filter(|&most| value > most).map(|most| format!("{what}: {value}, above {most}"))
}

fn below(what: &str, value: f64, least: Option<f64>) -> Option<String> {
    least.filter(|&least| value < least).map(|least| format!("{what}: {value}, below {least}"))
}

/// Writes a whole number without `.0`, as JavaScript does.
fn shortest<S: Serializer>(number: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    match *number as u64 {
        whole if whole as f64 == *number => serializer.serialize_u64(whole),
        _ => serializer.serialize_f64(*number),
    }
}
