//! The fixed-sequence procedure that recommends a threshold, or says why it cannot.

use retrial_harness::finding::Confidence;
use schemars::JsonSchema;
use serde::Serialize;

use super::curve::ThresholdSums;
use crate::{
    calibrate::CalibrationOptions,
    findings_change::FindingsChange,
    stats::{Interval, fewest_groups},
};

/// An AUROC whose whole interval is under this is of no practical use.
const USEFUL_AUC: f64 = 0.7;
/// Labels come before a stricter threshold if more than one in this many findings lacks one.
const FINDINGS_PER_MISSING_LABEL: u64 = 20;

/// What the evidence says about `verification.min_confidence`.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum ThresholdAdvice {
    /// There is no finding with a confidence.
    NoFindings,
    /// No finding has a label.
    NoLabels,
    /// This threshold is the most useful of those shown to meet the target.
    Recommended {
        threshold: Confidence,
        /// The loosest one that is shown to meet the target.
        loosest_certified: Confidence,
        /// What it publishes, against the threshold in force.
        findings: FindingsChange,
        /// How many more merge verdicts it leaves neutral. Negative if it leaves fewer.
        more_neutral_verdicts: i64,
        /// Whether it is stricter, and labelling what the threshold in force publishes could show
        /// that no change is needed.
        label_more_first: bool,
    },
    /// Confidence is not shown to rank real findings above false ones.
    NoSignal { cause: NoSignalCause },
    /// Even a strict threshold misses the target.
    OutOfReach {
        /// The strictest threshold that still publishes a quarter of the findings.
        at: Confidence,
        /// The highest target that it could certify. It was chosen after seeing the data.
        exploratory_target: f64,
    },
    /// The data cannot tell.
    NotEnoughEvidence {
        /// The threshold where the sequence of tests stopped.
        at: Confidence,
        /// Unlabelled findings that it publishes.
        unlabelled: u64,
        /// About how many more labelled pull requests would settle it. Null if labelling those
        /// findings could, or if precision is too close to the target to say.
        more_pull_requests: Option<u64>,
    },
}

/// Why confidence gives no signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NoSignalCause {
    /// Every finding has a label, and the interval of AUROC reaches 0.5.
    PoorRanking,
    /// The interval reaches 0.5 when unlabelled findings are taken as false.
    UnlabelledFindings,
    /// Every finding is labelled true, so a threshold has nothing to remove.
    NoFalseFindings,
}

/// How well confidence ranks findings, with the unlabelled taken as false as the test of precision
/// takes them.
#[derive(Clone, Copy)]
pub(super) struct Ranking {
    pub(super) roc_auc_interval: Option<Interval>,
    pub(super) has_unlabelled: bool,
}

impl Ranking {
    fn beats_chance(self) -> bool {
        self.roc_auc_interval.is_some_and(|auc| auc.low > 0.5)
    }

    fn is_useless(self) -> bool {
        !self.beats_chance() && self.roc_auc_interval.is_some_and(|auc| auc.high < USEFUL_AUC)
    }

    fn no_signal(self) -> ThresholdAdvice {
        let cause = match self.roc_auc_interval {
            _ if self.has_unlabelled => NoSignalCause::UnlabelledFindings,
            Some(_) => NoSignalCause::PoorRanking,
            None => NoSignalCause::NoFalseFindings,
        };
        ThresholdAdvice::NoSignal { cause }
    }
}

/// Whether a threshold meets the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TargetStanding {
    /// Its precision is shown to be at least the target.
    Meets,
    /// Its precision is shown to be under it.
    Fails,
    /// The data cannot tell.
    Unknown,
}

impl TargetStanding {
    pub(super) fn of(sums: &ThresholdSums, options: &CalibrationOptions) -> Self {
        let CalibrationOptions { target_precision: target, level, .. } = *options;
        if sums.lower.certifies(target, level) {
            Self::Meets
        } else if sums.upper.interval(level).is_some_and(|interval| interval.high < target) {
            Self::Fails
        } else {
            Self::Unknown
        }
    }
}

/// `sequence` has the thresholds to test, in order.
pub(super) fn advise(
    sequence: &[(Confidence, ThresholdSums)],
    current: (Confidence, ThresholdSums),
    ranking: Ranking,
    options: &CalibrationOptions,
) -> ThresholdAdvice {
    let CalibrationOptions { target_precision: target, level, false_cost, .. } = *options;
    let passed = sequence.iter().take_while(|(_, sums)| sums.lower.certifies(target, level));
    let certified = &sequence[..passed.count()];
    let (at, start) = sequence[0];
    let (_, loosest) = sequence[sequence.len() - 1];

    let worth = |sums: &ThresholdSums| {
        let found = sums.totals.findings;
        found.tp as f64 - false_cost * found.doubtful() as f64
    };
    // `max_by` keeps the last of equals, so reversing sends ties to the strictest.
    let best = certified.iter().rev().max_by(|a, b| worth(&a.1).total_cmp(&worth(&b.1)));
    // The threshold in force has its own test, which spends the other half of the allowed error.
    let is_better = |best: &(Confidence, ThresholdSums)| {
        worth(&current.1) > worth(&best.1) && current.1.lower.certifies(target, level)
    };
    let best = best.map(|best| if is_better(best) { &current } else { best });
    let is_settled = loosest.totals.findings.unlabelled == 0
        && loosest.lower.groups() >= fewest_groups(target, level);
    match best.zip(certified.last()) {
        Some((best, &(loosest_certified, _))) if ranking.beats_chance() => {
            recommend(best, &current, loosest_certified, options)
        }
        Some(_) => ranking.no_signal(),
        None if is_settled && ranking.is_useless() => ranking.no_signal(),
        None if TargetStanding::of(&start, options) == TargetStanding::Fails => {
            let low = start.lower.interval(level).map_or(0.0, |interval| interval.low);
            ThresholdAdvice::OutOfReach { at, exploratory_target: (low * 100.0).floor() / 100.0 }
        }
        None => {
            let unlabelled = start.totals.findings.unlabelled;
            let labels_could_settle = unlabelled > 0 && start.upper.certifies(target, level);
            let needed =
                start.upper.groups_to_settle(target, level).filter(|_| !labels_could_settle);
            let more_pull_requests = needed.map(|groups| groups - start.lower.groups());
            ThresholdAdvice::NotEnoughEvidence { at, unlabelled, more_pull_requests }
        }
    }
}

fn recommend(
    (threshold, advised): &(Confidence, ThresholdSums),
    (current, in_force): &(Confidence, ThresholdSums),
    loosest_certified: Confidence,
    options: &CalibrationOptions,
) -> ThresholdAdvice {
    let published = in_force.totals.findings;
    let neutral = |sums: &ThresholdSums| sums.totals.verdicts.neutral as i64;
    // A threshold that fails only for want of labels is no reason to give up real findings.
    let may_only_lack_labels = TargetStanding::of(in_force, options) == TargetStanding::Unknown
        && published.unlabelled * FINDINGS_PER_MISSING_LABEL > published.published();
    ThresholdAdvice::Recommended {
        threshold: *threshold,
        loosest_certified,
        findings: FindingsChange::net(published, advised.totals.findings),
        more_neutral_verdicts: neutral(advised) - neutral(in_force),
        label_more_first: threshold > current && may_only_lack_labels,
    }
}
