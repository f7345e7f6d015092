//! What changes between two policies, runs or reviewers: the result of `retrial diff`.

mod case_change;
mod change;
mod counts;
mod decision;
mod flaky;
mod join;
mod known_bugs;
mod matching;
mod metrics;
mod mismatch;
mod reading;
mod reviews;
mod runs;
mod side;

use itertools::Itertools;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

pub use self::{
    case_change::CaseChange,
    change::DEFAULT_MARGIN,
    decision::{Decision, FigureVerdict, Ground, Lack, ShipAnswer},
    flaky::FlakyBug,
    metrics::{Metric, MetricComparison},
    mismatch::Mismatch,
    reading::GuardedMetric,
    side::{ComparedRun, DiffError},
};
pub(crate) use self::{
    change::{Change, Evidence},
    counts::CaseCounts,
    join::Joined,
    known_bugs::{CaseLabels, unnamed_bugs},
    matching::{MatchedFinding, Trust, matched_findings},
    reading::Reading,
    runs::{CaseRuns, Runs},
};
use self::{decision::Circumstances, reviews::ReviewCounts};
use crate::{
    context::Context, findings_change::FindingsChange, outcome::ShownFinding, stats::Level,
};

/// What changes from one side to the other.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Diff {
    /// What the two sides are called.
    pub names: [String; 2],
    /// Whether the second side can be shipped, and why.
    #[serde(flatten)]
    pub answer: ShipAnswer,
    /// The most runs that each side has of any review.
    pub runs: [u32; 2],
    /// The first side's inputs and policy.
    pub before: Context,
    /// The second side's.
    pub after: Context,
    /// Ways in which the sides are not runs of the same thing.
    pub mismatches: Vec<Mismatch>,
    /// The confidence level.
    pub level: Level,
    /// Cases that are compared.
    pub paired: u64,
    /// Those that one side cannot answer. No figure counts them.
    pub unknown: Vec<String>,
    /// The labelled bugs of cases that are not compared, which recall leaves out.
    pub bugs_not_compared: u64,
    /// Whether any test shows a difference.
    pub different: bool,
    pub conclusion: DiffConclusion,
    /// The findings that only one side publishes, over all changed cases.
    pub findings: FindingsChange,
    /// The bugs that a side finds in only some of its runs.
    pub flaky: Vec<FlakyBug>,
    /// Each figure on both sides.
    pub comparisons: Vec<MetricComparison>,
    /// The cases whose outcome differs.
    pub changed: Vec<CaseChange>,
}

/// Whether two sides differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DiffConclusion {
    /// A test shows a difference.
    Different,
    /// Some outcomes differ, but no test rules out chance.
    CouldBeChance,
    /// No known outcome differs, but some cases are on one side only.
    SameWhereShared,
    /// No known outcome differs, but some outcomes are unknown.
    SameWhereKnown,
    /// Both sides have the same cases, and no outcome differs.
    Same,
}

impl Diff {
    /// `margin` is the largest loss of recall or precision that is acceptable.
    pub fn new(
        before: ComparedRun,
        after: ComparedRun,
        level: Level,
        margin: f64,
    ) -> Result<Self, DiffError> {
        let sides = [&before, &after];
        let cases = ComparedRun::cases(sides)?;
        let reviews = ReviewCounts::new(&cases, sides, Trust::AllLabels);
        let comparisons = metrics::compare(&cases, &reviews.cases, level);
        let shared = cases.iter().filter(|case| case.is_on_both_sides()).collect_vec();
        let changed: Vec<_> = shared.par_iter().filter_map(|it| CaseChange::of_runs(it)).collect();
        let is_unknown = |case: &CaseRuns| case.sides.iter().any(|runs| runs.answered() == 0);
        let unknown = shared.iter().filter(|case| is_unknown(case));
        let unknown = unknown.map(|case| case.name.to_owned()).collect_vec();

        let different = comparisons.iter().any(|comparison| comparison.significant);
        let conclusion = if different {
            DiffConclusion::Different
        } else if !changed.is_empty() {
            DiffConclusion::CouldBeChance
        } else if shared.len() < cases.len() {
            DiffConclusion::SameWhereShared
        } else if !unknown.is_empty() {
            DiffConclusion::SameWhereKnown
        } else {
            DiffConclusion::Same
        };

        let without_models = (reviews.cases.iter().any(|case| case.has_model_labels))
            .then(|| ReviewCounts::new(&cases, sides, Trust::NotModels));
        let circumstances = Circumstances {
            margin,
            level,
            changed: &changed,
            has_unread_inputs: sides.iter().any(|side| !side.context.inputs.errors.is_empty()),
            others_are_worse: comparisons.iter().any(MetricComparison::is_loss_beside_reviews),
        };
        let labels_of = |findings: fn(&CaseChange) -> &Vec<ShownFinding>| {
            changed.iter().flat_map(findings).map(|found| found.real).collect()
        };
        Ok(Self {
            answer: ShipAnswer::new(&reviews, without_models.as_ref(), &circumstances),
            runs: [0, 1].map(|side| CaseRuns::most_runs(&cases, side)),
            mismatches: Mismatch::all(&cases, sides.map(|side| &side.context)),
            level,
            paired: shared.len() as u64,
            unknown,
            bugs_not_compared: reviews.bugs_not_compared,
            different,
            conclusion,
            findings: FindingsChange {
                gained: labels_of(|change| &change.gained),
                lost: labels_of(|change| &change.lost),
            },
            flaky: FlakyBug::all(&cases, &sides.map(|side| side.labels)),
            comparisons,
            changed,
            names: [before.name, after.name],
            before: before.context,
            after: after.context,
        })
    }
}
