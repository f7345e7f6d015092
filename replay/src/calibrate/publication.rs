//! Calibrates the cap and the per-severity thresholds by cross-validation.
//!
//! Both are fitted to the data, so they would flatter themselves on it. Each is chosen on four
//! fifths of the pull requests and scored on the rest, five times over.

use itertools::Itertools;
use retrial_harness::{
    finding::{Confidence, Grade, Severity},
    policy::{Key, Policy, Setting, Settings, VerificationPolicy},
};
use schemars::JsonSchema;
use serde::Serialize;
use strum::VariantArray;

use super::CalibrationOptions;
use crate::{
    cases::{Basis, PullRequests, Tally},
    findings_change::FindingsChange,
    stats::{Clustered, Share, fewest_groups, shuffled, sign_flip},
};

const FOLDS: usize = 5;
/// Gaston's own limit on the cap.
const LARGEST_CAP: u32 = 20;
/// A severity with fewer labelled findings keeps the common threshold.
const FEWEST_PER_SEVERITY: u64 = 20;

/// A setting fitted to the data, with an estimate of how it does on other data.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct HeldOut {
    /// What all the data would choose. Empty if that is the policy as it is.
    pub choice: Settings,
    /// What is published without the change.
    pub before: Tally,
    /// What is published when each pull request gets the choice made without it.
    pub after: Tally,
    /// The difference between those two.
    pub findings: FindingsChange,
    /// The precision of that, with unlabelled findings taken as false.
    pub precision: Share,
    /// The two-sided p-value of the change in true less false findings.
    pub p_value: f64,
    /// Whether it wins that test and still meets the precision target.
    pub recommended: bool,
}

/// Scores fitted settings against one policy.
pub(super) struct CrossValidation<'a> {
    pull_requests: &'a PullRequests<'a>,
    policy: &'a VerificationPolicy,
    options: &'a CalibrationOptions,
    /// Each pull request's fold.
    folds: Vec<usize>,
    before: Vec<Tally>,
}

impl<'a> CrossValidation<'a> {
    /// `None` with too few labelled pull requests to certify anything.
    pub(super) fn new(
        pull_requests: &'a PullRequests<'a>,
        labelled: u64,
        policy: &'a VerificationPolicy,
        options: &'a CalibrationOptions,
    ) -> Option<Self> {
        (labelled >= fewest_groups(options.target_precision, options.level)).then(|| {
            let order = shuffled(pull_requests.count(), options.seed);
            let folds = order.into_iter().map(|place| place % FOLDS).collect();
            let before = pull_requests.tallies(policy, Basis::Checked);
            Self { pull_requests, policy, options, folds, before }
        })
    }

    /// `verification.max_findings`, for reviews with at most `most` confirmed candidates.
    pub(super) fn cap(&self, most: u32) -> HeldOut {
        let current = self.policy.max_findings;
        let caps = (1..=most.min(LARGEST_CAP)).filter(|&cap| cap != current);
        let gains = caps.sorted_by_key(|cap| cap.abs_diff(current)).map(|max_findings| {
            let policy = VerificationPolicy { max_findings, ..self.policy.clone() };
            let mut by_fold = [0.0; FOLDS];
            for (&fold, gain) in self
                .folds
                .iter()
                .zip(self.gains(&self.pull_requests.tallies(&policy, Basis::Checked)))
            {
                by_fold[fold] += gain;
            }
            (max_findings, by_fold)
        });
        let gains = gains.collect_vec();
        self.score(|held_out| {
            let best = best(gains.iter().map(|(cap, by_fold)| (*cap, without(by_fold, held_out))));
            best.and_then(|cap| Setting::new(Key::MaxFindings, cap).ok()).into_iter().collect()
        })
    }

    /// `verification.min_confidence_by_severity`. `None` if no finding has a severity.
    pub(super) fn thresholds_by_severity(&self) -> Option<HeldOut> {
        // Findings by severity, fold and the highest threshold in hundredths that they pass.
        let mut counts = vec![[[Tally::default(); FOLDS]; 101]; Severity::VARIANTS.len()];
        let grid = (0..=100).map(|percent| f64::from(percent) / 100.0).collect_vec();
        let step = |confidence: Confidence| grid.partition_point(|&t| t <= confidence.get()) - 1;
        self.pull_requests.each_row(|number, _, row| {
            if let Some(severity) = row.grade.and_then(Grade::severity) {
                counts[severity as usize][step(row.confidence)][self.folds[number]] +=
                    Tally::of(row.label.checked(), false);
            }
        });
        counts.iter().flatten().flatten().find(|tally| tally.published() > 0)?;

        let choose = |severity: Severity, held_out: Option<usize>| {
            let from = |first: usize| -> Tally {
                counts[severity as usize][first..]
                    .iter()
                    .map(|by_fold| without(by_fold, held_out))
                    .sum()
            };
            let current = step(self.policy.threshold(severity, false));
            let all = from(0);
            let before = from(current);
            let steps = (50..100_usize).sorted_by_key(|step| step.abs_diff(current));
            let best = best(steps.map(|step| (step, self.gain(before, from(step)))));
            let best = best.filter(|_| all.tp + all.fp >= FEWEST_PER_SEVERITY)?;
            Setting::new(Key::MinConfidenceFor(severity), grid[best]).ok()
        };
        Some(self.score(|held_out| {
            Severity::VARIANTS.iter().filter_map(|&s| choose(s, held_out)).collect()
        }))
    }

    /// `choose` gets the fold to leave out, or `None` to use all the data.
    fn score(&self, choose: impl Fn(Option<usize>) -> Vec<Setting>) -> HeldOut {
        let mut after = self.before.clone();
        for fold in 0..FOLDS {
            let chosen = choose(Some(fold));
            if !chosen.is_empty() {
                let policy = Policy { verification: self.policy.clone(), ..Policy::default() };
                let tallies =
                    self.pull_requests.tallies(&policy.with(&chosen).verification, Basis::Checked);
                self.folds.iter().positions(|&own| own == fold).for_each(|i| after[i] = tallies[i]);
            }
        }
        let CalibrationOptions { target_precision, level, .. } = *self.options;
        // The test needs whole numbers, and hundredths serve any cost a user would type.
        let test =
            sign_flip(&self.gains(&after).map(|gain| (gain * 100.0).round() as i64).collect_vec());
        let precision: Clustered =
            after.iter().map(|tally| (tally.tp, tally.published())).collect();
        let choice = Settings(choose(None));
        let before = self.before.iter().copied().sum();
        let after = after.into_iter().sum();
        HeldOut {
            recommended: !choice.0.is_empty()
                && test.greater <= level.alpha() / 2.0
                && precision.estimate(level).certifies(target_precision),
            choice,
            before,
            after,
            findings: FindingsChange::net(before, after),
            precision: precision.share(level),
            p_value: test.two_sided,
        }
    }

    fn gains(&self, after: &[Tally]) -> impl Iterator<Item = f64> {
        self.before.iter().zip(after).map(|(&before, &after)| self.gain(before, after))
    }

    /// The change in true less false findings, if every unlabelled one goes against it.
    fn gain(&self, before: Tally, after: Tally) -> f64 {
        let change = |count: fn(Tally) -> u64| count(after) as f64 - count(before) as f64;
        let unlabelled = change(|tally| tally.unlabelled);
        let gained = unlabelled.max(0.0);
        let lost = unlabelled.min(0.0);
        change(|tally| tally.tp) + lost
            - self.options.false_cost * (change(|tally| tally.fp) + gained)
    }
}

/// The first choice with the largest gain, if that is a gain at all.
fn best<T>(choices: impl Iterator<Item = (T, f64)>) -> Option<T> {
    let better = |best: (Option<T>, f64), (choice, gain)| {
        if gain > best.1 { (Some(choice), gain) } else { best }
    };
    choices.fold((None, 0.0), better).0
}

fn without<T: Copy + std::iter::Sum>(by_fold: &[T; FOLDS], held_out: Option<usize>) -> T {
    (0..FOLDS).filter(|&fold| Some(fold) != held_out).map(|fold| by_fold[fold]).sum()
}
