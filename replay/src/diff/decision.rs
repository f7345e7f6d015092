//! Whether the second side can be shipped.

use itertools::Itertools;
use retrial_corpus::baseline::CaseKind;
use schemars::JsonSchema;
use serde::Serialize;

use super::{CaseChange, CaseCounts, Change, GuardedMetric, Reading, reviews::ReviewCounts};
use crate::stats::{Difference, Interval, Level};

/// How the second side compares with the first, in recall and precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// One figure is shown to gain, and the other to lose no more than the margin.
    Better,
    /// Both are shown to lose no more than the margin.
    NoWorse,
    /// One is shown to lose, by more than the margin as far as can be told, and neither to gain.
    Worse,
    /// One is shown to gain, and the other to lose likewise.
    TradeOff,
    /// None of those is shown.
    Inconclusive,
}

/// The decision, with its grounds.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ShipAnswer {
    pub decision: Decision,
    /// What it would be by the judge, unchecked. Null unless it hangs on labels by a model.
    pub decision_by_judge: Option<Decision>,
    /// The largest loss of recall or precision that is acceptable.
    pub margin: f64,
    /// Recall and precision, where they are defined. They use labels by a model too.
    pub grounds: Vec<Ground>,
    /// About how many more pull requests would settle it, if more would.
    pub more_pull_requests: Option<u64>,
    /// What else keeps it inconclusive.
    pub lacks: Vec<Lack>,
    /// Recall on each side if the real findings that only one side has are, as far as they can be,
    /// the same bugs in other words. Null if that changes nothing.
    pub recall_if_reworded: Option<[f64; 2]>,
    /// The pull requests that are left out although a reviewer may only have been silent there.
    pub maybe_silent: u64,
    /// The published findings of each side that have no label. `grounds` counts them as not real.
    pub unlabelled: [u64; 2],
    /// The loops and transcripts whose outcome differs. The decision does not cover them.
    pub other_cases_changed: u64,
}

/// What is shown of one figure.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Ground {
    pub measure: GuardedMetric,
    pub verdict: FigureVerdict,
    pub before: f64,
    pub after: f64,
    /// The one-sided bounds on the change, whatever is in doubt.
    pub bounds: Interval,
}

/// What is shown of a change in one figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FigureVerdict {
    /// It is higher.
    Gain,
    /// Any loss is within the margin.
    WithinMargin,
    /// It is lower, and the estimate is beyond the margin.
    Loss,
    /// None of those.
    Unknown,
}

/// Something that a decision needs, other than more pull requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "lack", rename_all = "snake_case")]
pub enum Lack {
    /// Some input could not be read.
    ReadableInputs,
    /// Only loops or transcripts are compared, or only they changed.
    Reviews,
    /// The reviews are no worse, but loops or transcripts are.
    OtherFigures,
    /// The labels are by a model.
    CheckedLabels,
    /// No bug is known.
    KnownBugs,
    /// A side publishes nothing, so it has no precision.
    PublishedFindings,
    /// Findings have no label, and the sides do not publish them alike.
    Labels { findings: u64 },
    /// Reviews are on one side only, or their outcome is unknown.
    Outcomes { cases: u64 },
    /// Pull requests have no row on a side, which may have been silent or not have run.
    Rows { cases: u64 },
    /// Real findings that only one side has may be the same bugs in other words.
    MatchingBugs,
    /// The loss is too near the margin for more pull requests to settle it.
    DistanceFromMargin,
}

/// What a decision depends on beside the reviews.
pub(super) struct Circumstances<'a> {
    pub(super) margin: f64,
    pub(super) level: Level,
    pub(super) changed: &'a [CaseChange],
    pub(super) has_unread_inputs: bool,
    /// Whether a figure of the loops or transcripts is shown to be worse.
    pub(super) others_are_worse: bool,
}

impl Circumstances<'_> {
    /// A gain or a loss in either figure would call equal sides unequal, so those four tests share
    /// the allowed error.
    fn error_of_a_difference(&self) -> f64 {
        self.level.alpha() / 4.0
    }

    fn verdict(&self, change: &Change) -> FigureVerdict {
        let error = self.error_of_a_difference();
        if change.lower_bound(error) > 0.0 {
            FigureVerdict::Gain
        } else if change.is_within(self.margin, self.level) {
            FigureVerdict::WithinMargin
        } else if change.upper_bound(error) < 0.0 && change.best_estimate() < -self.margin {
            FigureVerdict::Loss
        } else {
            FigureVerdict::Unknown
        }
    }

    /// One loss would settle it, and otherwise every open figure must come within the margin.
    fn more_pull_requests(&self, open: &[&Change]) -> Option<u64> {
        let losing = open.iter().filter(|change| change.best_estimate() < -self.margin);
        let error = self.error_of_a_difference();
        let to_show_loss = losing.filter_map(|change| change.more_to_show_below(0.0, error)).min();
        to_show_loss.or_else(|| {
            let each =
                open.iter().map(|it| it.more_to_show_above(-self.margin, self.level.alpha()));
            each.collect::<Option<Vec<_>>>()?.into_iter().max()
        })
    }
}

impl Decision {
    fn of(verdicts: [FigureVerdict; 2]) -> Self {
        let has = |verdict| verdicts.contains(&verdict);
        match (has(FigureVerdict::Gain), has(FigureVerdict::Loss), has(FigureVerdict::Unknown)) {
            (true, true, _) => Self::TradeOff,
            (false, true, _) => Self::Worse,
            (_, false, true) => Self::Inconclusive,
            (true, false, false) => Self::Better,
            (false, false, false) => Self::NoWorse,
        }
    }
}

impl ShipAnswer {
    /// `without_models` counts the same reviews without the labels of models, if there are any.
    pub(super) fn new(
        reviews: &ReviewCounts,
        without_models: Option<&ReviewCounts>,
        circumstances: &Circumstances,
    ) -> Self {
        let answer = Self::at_face_value(reviews, circumstances);
        let checked = without_models.map(|reviews| Self::at_face_value(reviews, circumstances));
        match checked {
            None => answer,
            Some(checked) if checked.decision != Decision::Inconclusive => checked,
            Some(_) => Self {
                decision: Decision::Inconclusive,
                decision_by_judge: Some(answer.decision),
                lacks: [Lack::CheckedLabels].into_iter().chain(answer.lacks).collect(),
                ..answer
            },
        }
    }

    fn at_face_value(reviews: &ReviewCounts, circumstances: &Circumstances) -> Self {
        let &Circumstances { margin, level, changed, has_unread_inputs, others_are_worse } =
            circumstances;
        let figures = [GuardedMetric::Recall, GuardedMetric::Precision].map(|measure| {
            let change = Change::new(measure, reviews.evidence());
            let verdict = change.as_ref().map(|change| circumstances.verdict(change));
            (measure, change, verdict.unwrap_or(FigureVerdict::Unknown))
        });
        let has_bugs = figures[0].1.is_some();
        let grounds =
            figures.iter().filter(|_| has_bugs).filter_map(|(measure, change, verdict)| {
                let change = change.as_ref()?;
                let low = change.shown.possible(change.lower_bound(level.alpha()));
                let high = change.shown.possible(change.upper_bound(level.alpha()));
                let Difference { before, after, .. } = change.shown;
                let bounds = Interval { low, high };
                Some(Ground { measure: *measure, verdict: *verdict, before, after, bounds })
            });
        let is_other = |change: &&CaseChange| change.after.entry.kind != CaseKind::Review;
        let other_cases_changed = changed.iter().filter(is_other).count();
        let mut answer = Self {
            decision: Decision::Inconclusive,
            decision_by_judge: None,
            margin,
            grounds: grounds.collect(),
            more_pull_requests: None,
            lacks: Vec::new(),
            recall_if_reworded: recall_if_reworded(&reviews.cases),
            maybe_silent: reviews.if_silent.len() as u64,
            unlabelled: [0, 1].map(|side| {
                let unlabelled = reviews.cases.iter().flat_map(|case| &case.unlabelled);
                unlabelled.filter(|runs| runs[side] > 0).count() as u64
            }),
            other_cases_changed: other_cases_changed as u64,
        };

        let only_others_changed = other_cases_changed > 0 && other_cases_changed == changed.len();
        let decision = Decision::of(figures.each_ref().map(|&(_, _, verdict)| verdict));
        if has_unread_inputs {
            answer.lacks.push(Lack::ReadableInputs);
        } else if reviews.cases.is_empty() || only_others_changed {
            answer.lacks.push(Lack::Reviews);
        } else if !reviews.cases.iter().any(CaseCounts::is_answered) {
            answer.lacks.push(Lack::Outcomes { cases: reviews.cases.len() as u64 });
        } else if !has_bugs {
            answer.lacks.push(Lack::KnownBugs);
        } else if others_are_worse && matches!(decision, Decision::Better | Decision::NoWorse) {
            answer.lacks.push(Lack::OtherFigures);
        } else if decision != Decision::Inconclusive {
            answer.decision = decision;
        } else if figures[1].1.is_none() {
            answer.lacks.push(Lack::PublishedFindings);
        } else {
            let open = figures.iter().filter(|(_, _, verdict)| *verdict == FigureVerdict::Unknown);
            let open = open.filter_map(|(_, change, _)| change.as_ref()).collect_vec();
            answer.more_pull_requests = circumstances.more_pull_requests(&open);
            answer.lacks = doubts(reviews);
            if answer.more_pull_requests.is_none() {
                if !open.iter().any(|change| change.hangs_on_doubts(margin)) {
                    answer.lacks.push(Lack::DistanceFromMargin);
                } else if answer.lacks.is_empty() {
                    answer.lacks.push(Lack::MatchingBugs);
                }
            }
        }
        answer
    }
}

/// What is in doubt, and could be put right without another pull request.
fn doubts(reviews: &ReviewCounts) -> Vec<Lack> {
    let cases = &reviews.cases;
    let findings = cases.iter().map(CaseCounts::unlabelled_that_differ).sum::<usize>() as u64;
    let shared = cases.iter().map(|case| case.unlabelled.len() as u64).sum::<u64>();
    let is_unknown = |case: &&CaseCounts| case.sides.iter().any(|side| side.unknown > 0);
    let unknown = cases.iter().filter(is_unknown).count() as u64;
    let has_no_row =
        |case: &&CaseCounts| case.sides.iter().any(|side| side.without_row + side.maybe_silent > 0);
    let without_row = (cases.iter().filter(has_no_row).count() + reviews.if_silent.len()) as u64;
    // Those that both sides publish still move precision where one side publishes more.
    let published = |side: usize| cases.iter().map(|it| it.sides[side].published).sum::<u32>();
    let findings = if findings == 0 && published(0) != published(1) { shared } else { findings };
    let doubts = [
        (findings > 0).then_some(Lack::Labels { findings }),
        (unknown > 0).then_some(Lack::Outcomes { cases: unknown }),
        (without_row > 0).then_some(Lack::Rows { cases: without_row }),
    ];
    doubts.into_iter().flatten().collect()
}

fn recall_if_reworded(cases: &[CaseCounts]) -> Option<[f64; 2]> {
    cases.iter().find(|case| case.is_answered() && case.bugs.fewest < case.bugs.all)?;
    let reading = Reading { fewest_bugs: true, ..Reading::default() };
    let recall = GuardedMetric::Recall;
    let difference = Difference::new(&reading.groups(cases, recall, |it| recall.part(it)), true)?;
    Some([difference.before, difference.after])
}
