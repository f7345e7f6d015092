//! The figures that two sides are compared on.

use indexmap::IndexMap;
use itertools::Itertools;
use retrial_corpus::baseline::{CaseKind, CaseStatus, LabelScore};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::{
    outcome::CaseOutcome,
    stats::{Difference, Interval, Level, PairedTest, Ratio, holm, sign_flip},
};

/// A figure over some cases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    /// Labelled bugs that are published.
    Recall,
    /// Published findings that are known to be real.
    Precision,
    /// The harmonic mean of those two.
    F1,
    /// Published findings that are not known to be real, per review.
    DoubtfulFindings,
    /// Reviews that fail or run out of budget.
    FailedReviews,
    /// Cost per review, in US dollars.
    ReviewCost,
    /// Agent phases that reach an answer.
    CompletedPhases,
    /// Provider attempts per agent phase.
    PhaseRequests,
    /// Cost per agent phase, in US dollars.
    PhaseCost,
    /// Loops that converge, of those that end on both sides.
    ConvergedLoops,
    /// Submissions per loop.
    LoopRounds,
    /// Recorded P0 and P1 findings missed per loop.
    SeriousMissed,
}

impl Metric {
    /// Whether it lies between 0 and 1.
    pub fn is_share(self) -> bool {
        use Metric::*;
        matches!(self, Recall | Precision | F1 | FailedReviews | CompletedPhases | ConvergedLoops)
    }

    /// Whether it is an amount of money.
    pub fn is_cost(self) -> bool {
        matches!(self, Self::ReviewCost | Self::PhaseCost)
    }

    fn kind(self) -> CaseKind {
        match self {
            Self::CompletedPhases | Self::PhaseRequests | Self::PhaseCost => CaseKind::Transcript,
            Self::ConvergedLoops | Self::LoopRounds | Self::SeriousMissed => CaseKind::Loop,
            _ => CaseKind::Review,
        }
    }

    /// One side's part. `bugs` is the case's labelled bugs, as the side that knows more has them.
    fn part(self, case: &CaseOutcome, bugs: u32) -> Option<Ratio> {
        let LabelScore { tp, fp, unlabelled, found, .. } = case.entry.score.unwrap_or_default();
        let [tp, doubtful, found, bugs] =
            [tp, fp.saturating_add(unlabelled), found, bugs].map(f64::from);
        let is = |status| f64::from(u8::from(case.entry.status == status));
        let (top, bottom) = match self {
            Self::Recall => (found, bugs),
            Self::Precision => (tp, tp + doubtful),
            Self::F1 => (2.0 * found, found + doubtful + bugs),
            Self::DoubtfulFindings => (doubtful, 1.0),
            Self::FailedReviews => (is(CaseStatus::Failed) + is(CaseStatus::BudgetExhausted), 1.0),
            Self::ReviewCost | Self::PhaseCost => (case.usage.cost_usd?, 1.0),
            Self::CompletedPhases => (is(CaseStatus::Completed), 1.0),
            Self::PhaseRequests => (case.usage.model_requests? as f64, 1.0),
            Self::ConvergedLoops if case.entry.status == CaseStatus::Open => return None,
            Self::ConvergedLoops => (is(CaseStatus::Converged), 1.0),
            Self::LoopRounds => (case.loop_totals.rounds as f64, 1.0),
            Self::SeriousMissed => (case.loop_totals.serious_missed as f64, 1.0),
        };
        Some(Ratio { top, bottom })
    }

    /// Both sides' parts for each independent group of `pairs`.
    pub(crate) fn groups(self, pairs: &[[&CaseOutcome; 2]]) -> Vec<[Ratio; 2]> {
        let mut groups = IndexMap::<&str, [Ratio; 2]>::new();
        for pair in pairs.iter().filter(|pair| pair[0].entry.kind == self.kind()) {
            let bugs =
                pair.iter().filter_map(|case| case.entry.score).map(|score| score.bugs).max();
            if let [Some(before), Some(after)] = pair.map(|case| self.part(case, bugs.unwrap_or(0)))
            {
                let sums = groups.entry(&pair[1].cluster).or_default();
                *sums = [sums[0] + before, sums[1] + after];
            }
        }
        groups.into_values().collect()
    }
}

/// One figure on both sides.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct MetricComparison {
    pub measure: Metric,
    /// Its two values, and the independent groups that they come from.
    #[serde(flatten)]
    pub difference: Difference,
    /// After less before.
    pub change: f64,
    /// The interval of that change.
    pub interval: Option<Interval>,
    /// The smallest true change that this corpus would detect four times in five.
    pub detectable: Option<f64>,
    /// The sign-flip test. Null for a ratio whose denominator changes too, and where the sides are
    /// not labelled alike.
    pub test: Option<PairedTest>,
    /// Its two-sided p-value after Holm's correction over all the tests here.
    pub adjusted_p: Option<f64>,
    /// Whether that shows a difference.
    pub significant: bool,
}

/// Compares `pairs` on every figure that they have.
pub(super) fn compare(pairs: &[[&CaseOutcome; 2]], level: Level) -> Vec<MetricComparison> {
    let scores = || pairs.iter().flatten().filter_map(|case| case.entry.score);
    let has_labels = scores().any(|score| score.bugs > 0 || score.fp > 0);
    let comparisons = Metric::VARIANTS.iter().filter_map(|&measure| {
        let groups = measure.groups(pairs);
        let is_idle = groups.iter().flatten().all(|part| part.top == 0.0);
        let is_shown = match measure {
            Metric::Recall | Metric::Precision | Metric::F1 => has_labels,
            _ => !is_idle,
        };
        let difference = Difference::new(&groups, measure.is_share()).filter(|_| is_shown)?;
        let unit = if measure.is_cost() { 1e4 } else { 1.0 };
        let changes =
            groups.iter().map(|[before, after]| ((after.top - before.top) * unit).round() as i64);
        let is_testable = match measure {
            Metric::Precision | Metric::F1 => false,
            Metric::Recall | Metric::DoubtfulFindings => {
                scores().all(|score| score.maybe_found == 0)
            }
            _ => true,
        };
        Some(MetricComparison {
            measure,
            difference,
            change: difference.change(),
            interval: difference.interval(level),
            detectable: difference.detectable(level),
            test: is_testable.then(|| sign_flip(&changes.collect_vec())),
            adjusted_p: None,
            significant: false,
        })
    });
    let mut comparisons = comparisons.collect_vec();
    let adjusted = holm(&comparisons.iter().filter_map(|c| Some(c.test?.two_sided)).collect_vec());
    for (comparison, p) in comparisons.iter_mut().filter(|c| c.test.is_some()).zip(adjusted) {
        comparison.adjusted_p = Some(p);
        comparison.significant = p <= level.alpha();
    }
    comparisons
}
