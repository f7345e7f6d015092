//! The fixed-sequence procedure that recommends a threshold, or says why it cannot.

use itertools::Itertools;
use retrial_harness::finding::Confidence;
use schemars::JsonSchema;
use serde::Serialize;

use super::{curve::TestedThreshold, quality::Ranking};
use crate::{
    findings_change::FindingsChange,
    precision::{LabelBasis, LabelledFindings, LabelsNeeded, TargetStanding},
    stats::{certified_steps, divide, entry_window},
};

/// Labels come before a stricter threshold if more than one in this many findings lacks one.
const FINDINGS_PER_MISSING_LABEL: u64 = 20;

/// A looser threshold must add more than one finding for this many. A few strays under the
/// threshold in force are no record of what else lies there.
const FINDINGS_PER_ADDED_ONE: u64 = 50;
/// An estimate from a sample that is under this many findings is mostly chance.
pub const FEWEST_TO_ESTIMATE: u64 = 10;

/// What the evidence says about `verification.min_confidence`.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum ThresholdAdvice {
    /// There is no finding with a confidence.
    NoFindings,
    /// No finding has a label.
    NoLabels,
    /// The labels are a model's, and too few of a person's check them.
    Unchecked,
    /// This threshold is the most useful of those shown to meet the target.
    Recommended {
        threshold: Confidence,
        /// The loosest one that is shown to meet the target.
        loosest_certified: Confidence,
        /// What it publishes, against the threshold in force. With a sample these are estimates.
        findings: FindingsChange,
        /// The real findings that it drops or adds for each false one, or for each unlabelled one if none is false. A stricter threshold is worth
        /// it if a false finding costs more than this, and a looser one if it costs less.
        break_even_false_cost: Option<f64>,
        /// How many more merge verdicts it leaves neutral. Negative if it leaves fewer.
        more_neutral_verdicts: i64,
        /// Whether it is stricter, and more labels could show that no change is needed.
        label_more_first: bool,
    },
    /// All recorded findings together meet the target, but the threshold in force is under the least
    /// of their confidences. Nothing is known of what else it would publish.
    NothingToDrop,
    /// Confidence gives no ground for a stricter threshold.
    NoSignal { cause: NoSignalCause },
    /// Every threshold that keeps a fifth of the findings misses the target.
    OutOfReach {
        /// The best of those at which the sequence of tests may start.
        at: Confidence,
        /// The highest target that it could certify. It was chosen after seeing the data.
        exploratory_target: f64,
    },
    /// The data cannot tell.
    NotEnoughEvidence {
        /// The threshold that is nearest to being settled.
        at: Confidence,
        #[serde(flatten)]
        needed: LabelsNeeded,
    },
}

/// Why confidence gives no signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NoSignalCause {
    /// The interval of AUROC reaches 0.5.
    PoorRanking,
    /// The interval reaches 0.5 when unlabelled findings are taken as false.
    UnlabelledFindings,
    /// Every finding is labelled true, so a threshold has nothing to remove.
    NoFalseFindings,
    /// The most confident findings miss the target, although a looser threshold may not.
    ConfidentFindingsFail,
}

/// The thresholds to choose among.
pub(super) struct ThresholdChoice<'a> {
    pub(super) findings: &'a LabelledFindings<'a>,
    /// The thresholds to test, from the strictest.
    pub(super) grid: Vec<&'a TestedThreshold>,
    pub(super) current: Confidence,
    /// What the threshold in force publishes.
    pub(super) in_force: &'a TestedThreshold,
    /// Whether findings that it would publish could be missing from the record.
    pub(super) is_under_the_record: bool,
    pub(super) ranking: Ranking,
    pub(super) false_cost: f64,
}

impl ThresholdChoice<'_> {
    pub(super) fn advise(&self) -> ThresholdAdvice {
        let published = self.grid.iter().map(|step| step.point.published).collect_vec();
        let meets = |step: usize| self.standing(self.grid[step]) == TargetStanding::Meets;
        let certified = &self.grid[certified_steps(&published, meets)];
        let current = self.standing(self.in_force);
        // One threshold that fails beside one that passes is a signal too.
        let has_signal = self.ranking.beats_chance() || current == TargetStanding::Fails;
        let allowed =
            certified.iter().copied().filter(|step| has_signal || !self.is_stricter(step));
        // The threshold in force has its own test, which spends the other half of the allowed error.
        let kept = (current == TargetStanding::Meets).then_some(self.in_force);
        // `max_by` takes the last of equals, so ties go to no change, and then to the strictest.
        let best = allowed
            .filter(|step| kept.is_none() || !self.adds_only_strays(step))
            .rev()
            .chain(kept)
            .max_by(|a, b| self.worth(a).total_cmp(&self.worth(b)));
        match best {
            Some(best) => {
                let loosest = certified.iter().copied().chain(kept).map(|it| it.point.threshold);
                self.recommend(best, loosest.min().unwrap_or(self.current))
            }
            None if certified.is_empty() => self.why_none_is_certified(&published),
            None => self.no_signal(),
        }
    }

    fn standing(&self, step: &TestedThreshold) -> TargetStanding {
        step.precision.standing(self.findings.options.target)
    }

    fn is_stricter(&self, step: &TestedThreshold) -> bool {
        step.point.threshold > self.in_force.point.threshold
    }

    fn adds_only_strays(&self, step: &TestedThreshold) -> bool {
        let now = self.in_force.point.published;
        (now..=now + now / FINDINGS_PER_ADDED_ONE).contains(&step.point.published)
    }

    /// In thousandths, so that rounding cannot break a tie.
    fn worth(&self, step: &TestedThreshold) -> f64 {
        let real = step.precision.real();
        ((real - self.false_cost * (step.point.published as f64 - real)) * 1e3).round()
    }

    fn recommend(&self, best: &TestedThreshold, loosest_certified: Confidence) -> ThresholdAdvice {
        let is_current = best.point.threshold == self.in_force.point.threshold;
        if is_current && self.is_under_the_record {
            return ThresholdAdvice::NothingToDrop;
        }
        let basis = self.findings.summary.basis;
        let findings = FindingsChange::net(
            self.in_force.precision.expected(basis),
            best.precision.expected(basis),
        );
        let changed = if self.is_stricter(best) { findings.lost } else { findings.gained };
        let avoided = if changed.fp > 0 { changed.fp } else { changed.unlabelled };
        let fewest = if basis == LabelBasis::Sample { FEWEST_TO_ESTIMATE } else { 1 };
        let neutral = |step: &TestedThreshold| step.point.totals.verdicts.neutral as i64;
        // A threshold that fails only for want of labels is no reason to give up real findings.
        let now = self.in_force.precision;
        let seems_to_meet = now.upper.rate().is_some_and(|it| it >= self.findings.options.target);
        let may_only_lack_labels = self.standing(self.in_force) == TargetStanding::Unknown
            && now.findings.unlabelled * FINDINGS_PER_MISSING_LABEL > now.findings.published()
            && (basis != LabelBasis::Sample || seems_to_meet);
        ThresholdAdvice::Recommended {
            threshold: if is_current { self.current } else { best.point.threshold },
            loosest_certified,
            findings,
            break_even_false_cost: divide(changed.tp, avoided)
                .filter(|_| changed.tp.min(avoided) >= fewest),
            more_neutral_verdicts: neutral(best) - neutral(self.in_force),
            label_more_first: self.is_stricter(best) && may_only_lack_labels,
        }
    }

    fn no_signal(&self) -> ThresholdAdvice {
        let cause = match self.ranking.roc_auc_interval {
            _ if self.ranking.has_unlabelled => NoSignalCause::UnlabelledFindings,
            Some(_) => NoSignalCause::PoorRanking,
            None => NoSignalCause::NoFalseFindings,
        };
        ThresholdAdvice::NoSignal { cause }
    }

    fn why_none_is_certified(&self, published: &[u64]) -> ThresholdAdvice {
        let target = self.findings.options.target;
        let entries = entry_window(published);
        let all_fail = |steps: &[&TestedThreshold]| {
            steps.iter().all(|step| self.standing(step) == TargetStanding::Fails)
        };
        let low_end = |step: &&&TestedThreshold| {
            step.precision.upper.interval(target).map_or(0.0, |interval| interval.low)
        };
        let window = &self.grid[entries.clone()];
        let best = window.iter().rev().max_by(|a, b| low_end(a).total_cmp(&low_end(b)));
        let best = best.expect("the window has a threshold");
        let at = best.point.threshold;
        let loosest = self.grid[self.grid.len() - 1].precision;
        let is_settled =
            loosest.findings.unlabelled == 0 && loosest.lower.has_enough_groups(target);

        if is_settled && self.ranking.is_useless() {
            self.no_signal()
        } else if all_fail(&self.grid[*entries.start()..]) {
            let low = best.precision.interval(target).map_or(0.0, |interval| interval.low);
            ThresholdAdvice::OutOfReach { at, exploratory_target: (low * 100.0).floor() / 100.0 }
        } else if all_fail(window) {
            ThresholdAdvice::NoSignal { cause: NoSignalCause::ConfidentFindingsFail }
        } else {
            // The threshold in force has a test of its own, which may be the first to pass.
            let may_pass = self.in_force.precision.lower.rate().is_some_and(|rate| rate > target);
            let steps = [*best].into_iter().chain(may_pass.then_some(self.in_force));
            let needs =
                steps.map(|it| (it.point.threshold, self.findings.labels_needed(&it.precision)));
            let effort = |needed: &LabelsNeeded| needed.more_labels.or(needed.more_pull_requests);
            let least = needs.min_by_key(|(_, needed)| effort(needed).unwrap_or(u64::MAX));
            let (at, needed) = least.expect("there is a step");
            ThresholdAdvice::NotEnoughEvidence { at, needed }
        }
    }
}
