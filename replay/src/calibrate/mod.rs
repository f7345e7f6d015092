//! Which policy the evidence supports: the result of `retrial calibrate`.

mod budget;
mod confidence;
mod funnel;
mod loops;
mod publication;
mod reviewers;

use itertools::Itertools;
use retrial_harness::policy::{Policy, Settings};
use schemars::JsonSchema;
use serde::Serialize;

pub(crate) use self::confidence::turning_points;
use self::publication::CrossValidation;
pub use self::{
    budget::{BudgetReport, BudgetStatus, CostPerFinding, Distribution, Spending, TightestBudget},
    confidence::{
        ConfidenceQuality, ConfidenceReport, CurvePoint, FEWEST_TO_ESTIMATE, NoSignalCause,
        ThresholdAdvice,
    },
    funnel::{Funnel, Stage, StageCount, UndecidedBugs},
    loops::{
        Alternative, BoundsAdvice, ConfirmingRound, ConvergedBy, ConvergenceReport, CutLoop,
        FEWEST_LOOPS, GaveUpTooSoon, GridCell, LoopCount, LoopEffect, LoopNames, LoopsByPolicy,
        MinConfidenceEffect, MissingEvidence, PriorityFrequency, RecommendedBounds,
        RecordingEndings, RoundCap, RoundCounts, SourceEffect, WeightAxis, WeightClass,
        WeightsAdvice, WeightsReport,
    },
    publication::HeldOut,
    reviewers::ReviewerReport,
};
use crate::{
    cases::{Evaluation, LoopCase, Named, PullRequests},
    context::Context,
    precision::{LabelBasis, LabelledFindings, PrecisionOptions},
    run::{SkippedRow, ToolRow},
    stats::{Level, SEED, Share},
};

/// What the user asks of a policy. It must be fixed before looking at results.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct CalibrationOptions {
    /// The least acceptable precision.
    pub target_precision: f64,
    /// The confidence level of every test and interval.
    pub level: Level,
    /// What a false finding costs, in true ones.
    pub false_cost: f64,
    /// What a loop costs that does not converge, in rounds.
    pub escalation_cost: f64,
    /// The largest acceptable share of loops that are surely cut short.
    pub tolerance: f64,
    /// The seed of the splits for cross-validation.
    pub seed: u64,
}

impl Default for CalibrationOptions {
    fn default() -> Self {
        Self {
            target_precision: 0.8,
            level: Level::default(),
            false_cost: 1.0,
            escalation_cost: 10.0,
            tolerance: 0.1,
            seed: SEED,
        }
    }
}

impl CalibrationOptions {
    pub fn precision(&self) -> PrecisionOptions {
        PrecisionOptions { target: self.target_precision, level: self.level, seed: self.seed }
    }
}

/// Which policy the evidence supports.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Calibration {
    /// The inputs and the policy in force.
    #[serde(flatten)]
    pub context: Context,
    pub options: CalibrationOptions,
    /// The settings to change. Every other stays as it is.
    pub recommended: Settings,
    /// The reviewers whose posted findings were read.
    pub reviewers: Vec<ReviewerReport>,
    /// The findings that the policy's threshold applies to. If there are none, those of the one
    /// reviewer that gives confidences.
    pub confidence: ConfidenceReport,
    /// The rest of publication.
    pub publication: PublicationReport,
    /// Where labelled bugs are lost.
    pub funnel: Option<Funnel>,
    pub convergence: ConvergenceReport,
    pub budgets: Option<BudgetReport>,
    /// The tools of a benchmark. Its confidences are its judge's, so nothing is calibrated on it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<ToolRow>,
    /// Cases that cannot be replayed.
    pub skipped: Vec<SkippedRow>,
    /// The policy in force.
    #[serde(skip)]
    pub policy: Policy,
}

/// The cap and per-severity thresholds, on top of the recommended threshold if there is one.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PublicationReport {
    /// `verification.max_findings`.
    pub max_findings: Option<HeldOut>,
    /// `verification.min_confidence_by_severity`.
    pub by_severity: Option<HeldOut>,
    /// Clean controls that get a comment under the threshold in force.
    pub clean_controls: Share,
    /// The same under the recommended threshold.
    pub clean_controls_recommended: Option<Share>,
}

impl Calibration {
    /// Calibrates the policy that is in force.
    pub fn new(evaluation: &Evaluation, options: CalibrationOptions) -> Self {
        let policy = evaluation.policy();
        let of_reviews = || {
            let findings = LabelledFindings::new(evaluation, None, options.precision());
            let confidence = ConfidenceReport::new(evaluation, &findings, None, options.false_cost);
            let (publication, advised) =
                publication(evaluation, &findings.pull_requests, &confidence, &policy, &options);
            (confidence, publication, advised)
        };
        let of_the_rest = || {
            let convergence = ConvergenceReport::new(&Self::loops(evaluation), &policy, &options);
            let budgets = BudgetReport::new(evaluation, &policy, options.level);
            (convergence, budgets, Funnel::new(evaluation, &policy.verification, options.level))
        };
        let ((confidence, publication, mut advised), (convergence, budgets, funnel)) =
            rayon::join(of_reviews, of_the_rest);
        advised.convergence = convergence.advised(policy.convergence);
        let reviewers = ReviewerReport::all(evaluation, &options);
        let of_only_reviewer = reviewers.iter().flat_map(|it| &it.confidence).exactly_one().ok();
        let of_only_reviewer = of_only_reviewer.filter(|_| confidence.findings == 0).cloned();
        Self {
            context: Context::of(evaluation),
            options,
            recommended: Settings::between(&policy, &advised),
            reviewers,
            confidence: of_only_reviewer.unwrap_or(confidence),
            publication,
            funnel,
            convergence,
            budgets,
            tools: ToolRow::all(
                evaluation.corpus.cases.scores.iter().flat_map(|scores| &scores.case),
                options.level,
            ),
            skipped: evaluation.skipped().iter().map(SkippedRow::new).collect(),
            policy,
        }
    }

    /// The loops to calibrate on. A pull request that was reviewed once is no evidence about loops.
    pub(crate) fn loops<'a>(evaluation: &'a Evaluation) -> Vec<&'a Named<LoopCase>> {
        let loops = evaluation.loops();
        let reviewed_again = loops.of_recordings.iter().filter(|it| it.case.rounds.len() > 1);
        loops.read.iter().chain(reviewed_again).collect()
    }
}

/// The report, and `policy` with all that is recommended for publication.
fn publication(
    evaluation: &Evaluation,
    pull_requests: &PullRequests,
    confidence: &ConfidenceReport,
    policy: &Policy,
    options: &CalibrationOptions,
) -> (PublicationReport, Policy) {
    let mut advised = policy.clone();
    advised.verification.min_confidence = confidence.recommended.unwrap_or(confidence.current);
    // These are fitted to every finding, so a sample or a model's labels cannot serve.
    let labelled =
        if confidence.labels.basis == LabelBasis::All { confidence.quality.cases } else { 0 };
    // Each step is scored on top of those before it, so that they hold together.
    let mut step = |fit: &dyn Fn(CrossValidation) -> Option<HeldOut>| {
        let validation =
            CrossValidation::new(pull_requests, labelled, &advised.verification, options);
        let mut held_out = validation.and_then(fit)?;
        held_out.recommended &= confidence.recommended.is_some();
        if held_out.recommended {
            advised = advised.clone().with(&held_out.choice);
        }
        Some(held_out)
    };
    let reviews = || evaluation.reviews().iter().map(|review| &review.case);
    let most = reviews()
        .map(|case| case.verified.candidates.iter().filter(|c| c.is_confirmed()).count())
        .max();
    let by_severity = step(&|validation| validation.thresholds_by_severity());
    let max_findings = step(&|validation| Some(validation.cap(most? as u32)));

    let controls = reviews().filter(|case| case.is_clean_control()).count() as u64;
    let commented = |threshold| {
        let count =
            confidence.at(threshold).map_or(0, |point| point.totals.clean_controls_commented);
        Share::new(count, controls, options.level)
    };
    let report = PublicationReport {
        max_findings,
        by_severity,
        clean_controls: commented(confidence.current),
        clean_controls_recommended: confidence.recommended.map(commented),
    };
    (report, advised)
}
