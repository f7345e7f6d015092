//! The figures that two sides are compared on.

use itertools::Itertools;
use retrial_corpus::baseline::{CaseKind, CaseStatus};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::{
    CaseCounts, CaseRuns, GuardedMetric, Reading, Runs,
    reading::{Means, by_cluster},
};
use crate::{
    outcome::CaseOutcome,
    stats::{Difference, Interval, Level, PairedTest, Ratio, holm, sign_flip},
};

/// A figure over some cases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    /// Known bugs that are published.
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
    /// Input and output tokens per review.
    ReviewTokens,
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

    /// Whether a rise in it is a gain.
    pub fn is_better_higher(self) -> bool {
        use Metric::*;
        matches!(self, Recall | Precision | F1 | CompletedPhases | ConvergedLoops)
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

    /// One side's part of a figure that counts findings by label.
    fn of_findings(self) -> Option<fn(Means) -> Ratio> {
        Some(match self {
            Self::Recall => |means| GuardedMetric::Recall.part(means),
            Self::Precision => |means| GuardedMetric::Precision.part(means),
            Self::F1 => |Means { published, real, found, bugs }| Ratio {
                top: 2.0 * found,
                bottom: found + (published - real) + bugs,
            },
            Self::DoubtfulFindings => |it| Ratio { top: it.published - it.real, bottom: 1.0 },
            _ => return None,
        })
    }

    /// What one run adds to any other figure, if that is known.
    fn of_run(self, run: &CaseOutcome) -> Option<f64> {
        let is = |status| Some(f64::from(u8::from(run.entry.status == status)));
        let usage = run.usage;
        match self {
            Self::Recall | Self::Precision | Self::F1 | Self::DoubtfulFindings => None,
            Self::FailedReviews => Some(is(CaseStatus::Failed)? + is(CaseStatus::BudgetExhausted)?),
            Self::ReviewCost | Self::PhaseCost => usage.cost_usd,
            Self::ReviewTokens => Some(usage.input_tokens? as f64 + usage.output_tokens? as f64),
            Self::CompletedPhases => is(CaseStatus::Completed),
            Self::PhaseRequests => Some(usage.model_requests? as f64),
            Self::ConvergedLoops if run.entry.status == CaseStatus::Open => None,
            Self::ConvergedLoops => is(CaseStatus::Converged),
            Self::LoopRounds => Some(run.loop_totals.rounds as f64),
            Self::SeriousMissed => Some(run.loop_totals.serious_missed as f64),
        }
    }

    fn mean_of(self, runs: &Runs) -> Option<Ratio> {
        let mut values = runs.known().filter_map(|run| self.of_run(run)).collect_vec();
        if self == Self::FailedReviews {
            values.extend((0..runs.without_row).map(|_| 0.0));
        }
        // A sum of floats depends on their order.
        values.sort_by(f64::total_cmp);
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        (!values.is_empty()).then_some(Ratio { top: mean, bottom: 1.0 })
    }

    /// Both sides' parts for each independent group.
    fn groups(self, cases: &[CaseRuns], reviews: &[CaseCounts]) -> Vec<[Ratio; 2]> {
        if let Some(part) = self.of_findings() {
            return Reading::default().groups(reviews, GuardedMetric::Recall, part);
        }
        by_cluster(cases.iter().filter(|case| case.kind == self.kind()).filter_map(|case| {
            let [before, after] = &case.sides;
            Some((case.cluster(), [self.mean_of(before)?, self.mean_of(after)?]))
        }))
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
    /// The sign-flip test. Null for a ratio whose denominator changes too, for tokens, and where
    /// the sides are not labelled alike.
    pub test: Option<PairedTest>,
    /// Its two-sided p-value after Holm's correction over all the tests here.
    pub adjusted_p: Option<f64>,
    /// Whether that shows a difference.
    pub significant: bool,
}

impl MetricComparison {
    /// Whether it shows that loops or transcripts end worse.
    pub(super) fn is_loss_beside_reviews(&self) -> bool {
        self.significant
            && match self.measure {
                Metric::ConvergedLoops | Metric::CompletedPhases => self.change < 0.0,
                Metric::SeriousMissed => self.change > 0.0,
                _ => false,
            }
    }
}

/// The sign-flip test takes whole numbers, and a mean of up to six runs is one in these units.
const PARTS_OF_A_COUNT: f64 = 60.0;

/// Compares the sides on every figure that they have. `reviews` counts the reviews among `cases`.
pub(super) fn compare(
    cases: &[CaseRuns],
    reviews: &[CaseCounts],
    level: Level,
) -> Vec<MetricComparison> {
    let runs = || cases.iter().flat_map(|case| &case.sides);
    let scores = || runs().flat_map(Runs::known).filter_map(|run| run.entry.score);
    let has_labels =
        reviews.iter().any(|case| case.bugs.all > 0) || scores().any(|score| score.fp > 0);
    let unit_of_counts = if runs().any(|it| it.count() > 1) { PARTS_OF_A_COUNT } else { 1.0 };
    let comparisons = Metric::VARIANTS.iter().filter_map(|&measure| {
        let groups = measure.groups(cases, reviews);
        let is_idle = groups.iter().flatten().all(|part| part.top == 0.0);
        let is_shown = match measure {
            Metric::Recall | Metric::Precision | Metric::F1 => has_labels,
            _ => !is_idle,
        };
        let difference = Difference::new(&groups, measure.is_share()).filter(|_| is_shown)?;
        let unit = if measure.is_cost() { 1e4 } else { unit_of_counts };
        let changes =
            groups.iter().map(|[before, after]| ((after.top - before.top) * unit).round() as i64);
        let is_testable = match measure {
            Metric::Precision | Metric::F1 | Metric::ReviewTokens => false,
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
