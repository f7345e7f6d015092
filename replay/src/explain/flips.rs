//! The smallest changes of one setting that make a case end otherwise.

use itertools::Itertools;
use retrial_corpus::baseline::BaselineEntry;
use retrial_harness::{
    finding::{Confidence, Priority, Severity, SeverityWord},
    policy::{ConvergencePolicy, Key, Policy, Setting, Settings, StallRule},
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use strum::VariantArray;

use crate::{
    budget_limits::{LIMITS, limit_at, steps_in},
    cases::LoopCase,
    outcome::{CaseOutcome, Replayable, ShownFinding},
    search,
    weight_classes::{RangeStart, VariedWeight},
};

/// One setting, and how the case ends with it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Flip {
    pub setting: Setting,
    pub outcome: BaselineEntry,
    /// Findings that it then publishes.
    pub gained: Vec<ShownFinding>,
    /// Findings that it then drops, if it still has a result.
    pub lost: Vec<ShownFinding>,
}

/// Tries settings on one case, and keeps those that change its outcome.
pub(crate) struct FlipSearch<'a> {
    case: &'a dyn Replayable,
    overrides: &'a Settings,
    policy: Policy,
    now: CaseOutcome,
    flips: Vec<Flip>,
}

impl<'a> FlipSearch<'a> {
    /// `policy` is the one that applies to `case` under `overrides`.
    pub(super) fn new(case: &'a dyn Replayable, overrides: &'a Settings, policy: Policy) -> Self {
        Self { case, overrides, policy, now: case.outcome(overrides), flips: Vec::new() }
    }

    /// The outcome as it is, and the changes that were found to give another.
    pub(super) fn finish(self) -> (CaseOutcome, Vec<Flip>) {
        (self.now, self.flips)
    }

    /// The outcome with `setting`, if that is another.
    fn attempt(&self, setting: Option<Setting>) -> Option<(Setting, CaseOutcome)> {
        let setting = setting?;
        let settings = Settings(self.overrides.0.iter().chain([&setting]).cloned().collect());
        let outcome = self.case.outcome(&settings);
        (!outcome.entry.agrees_with(&self.now.entry)).then_some((setting, outcome))
    }

    fn keep(&mut self, flip: Option<(Setting, CaseOutcome)>) {
        self.flips.extend(flip.map(|(setting, outcome)| {
            let lost = if outcome.entry.status.can_pass() {
                self.now.findings_not_in(&outcome)
            } else {
                Vec::new()
            };
            Flip {
                setting,
                gained: outcome.findings_not_in(&self.now),
                lost,
                outcome: outcome.entry,
            }
        }));
    }

    /// Keeps the first of `values` that flips the case.
    pub(super) fn nearest(&mut self, key: Key, values: impl IntoIterator<Item = Value>) {
        let flip = values.into_iter().find_map(|value| self.attempt(Setting::new(key, value).ok()));
        self.keep(flip);
    }

    /// Keeps the nearest flip below `current` and above it, for a setting whose flips stay flipped.
    fn either_side(&mut self, range: [u64; 3], at: impl Fn(u64) -> Option<Setting>) {
        let [least, current, most] = range;
        for (room, sign) in [(current.saturating_sub(least), -1), (most.saturating_sub(current), 1)]
        {
            let away = |distance: u64| at(current.saturating_add_signed(sign * distance as i64));
            if room > 0 && self.attempt(away(room)).is_some() {
                let distance =
                    search::first(1..room, |distance| self.attempt(away(distance)).is_some());
                self.keep(self.attempt(away(distance)));
            }
        }
    }

    pub(super) fn whole_number(&mut self, key: Key, least: u64, most: u64) {
        let current = key.value_in(&self.policy).as_u64().unwrap_or(least);
        self.either_side([least, current, most], |value| Setting::new(key, value).ok());
    }

    pub(super) fn thresholds(
        &mut self,
        findings: impl Iterator<Item = (Confidence, Option<Severity>)>,
    ) {
        let own = self.policy.verification.min_confidence_by_severity.clone();
        let key = |severity: Option<Severity>| match severity.filter(|s| own.contains_key(s)) {
            Some(severity) => Key::MinConfidenceFor(severity),
            None => Key::MinConfidence,
        };
        let by_key = findings
            .map(|(confidence, severity)| (key(severity), confidence.get()))
            .into_group_map();
        for (key, confidences) in by_key.into_iter().sorted_by_key(|&(key, _)| key) {
            self.threshold(key, confidences);
        }
    }

    /// Keeps the nearest flip on each side among the thresholds that divide `confidences`.
    fn threshold(&mut self, key: Key, confidences: Vec<f64>) {
        let current = key.value_in(&self.policy).as_f64().unwrap_or(0.0);
        let sorted = confidences.into_iter().sorted_by(f64::total_cmp).dedup().collect_vec();
        let (below, above) = sorted.split_at(sorted.partition_point(|&c| c < current));
        let next_hundredth = |c: f64| ((c * 100.0 + 1e-9).floor() + 1.0) / 100.0;
        self.nearest(key, below.iter().rev().map(|&c| c.into()));
        self.nearest(key, above.iter().map(|&c| next_hundredth(c).into()).dedup());
    }

    pub(super) fn agent(&mut self) {
        /// How far above its value a limit is searched.
        const HEADROOM: u64 = 16;
        for limit in LIMITS {
            let current = steps_in(limit, &self.policy);
            self.either_side([1, current, current.saturating_mul(HEADROOM)], |steps| {
                limit_at(limit, steps)
            });
        }
        self.nearest(Key::MaxExplorationTurns, [1, 2].map(Value::from));
        self.nearest(Key::RequireInitialToolCall, [false, true].map(Value::from));
    }

    pub(super) fn convergence(&mut self, case: &LoopCase) {
        let policy = self.policy.convergence;
        let beyond = case.rounds.len() as u64 + 1;
        self.whole_number(Key::StallWindow, ConvergencePolicy::SHORTEST_STALL.into(), beyond);
        self.whole_number(Key::MaxRounds, 1, beyond);
        self.whole_number(Key::CleanRounds, 1, beyond);
        self.nearest(Key::StallRule, StallRule::VARIANTS.iter().map(|rule| json!(rule)));
        let size = policy.blocking.iter().count();
        let boundaries = (1..=Priority::ALL.len()).sorted_by_key(|count| count.abs_diff(size));
        self.nearest(Key::Blocking, boundaries.map(|count| json!(Priority::ALL[..count])));
        self.nearest(
            Key::Severity(SeverityWord::Unrated),
            Priority::ALL.map(|priority| json!(priority)),
        );

        let confidences = case.rated.iter().flatten().map(|finding| finding.confidence.get());
        self.threshold(Key::MinBlockingConfidence, confidences.collect());

        let Some(rounds) = case.exact_counts(&policy, &self.policy.severity) else { return };
        let mut weightings = Vec::new();
        for axis in policy.blocking.iter().map(|priority| VariedWeight { policy, priority }) {
            let starts =
                axis.endings(&rounds).into_iter().map(|(edge, _)| edge).chain([RangeStart::LAST]);
            weightings.extend(
                starts.tuple_windows().filter_map(|(start, end)| axis.weights_within(start, end)),
            );
        }
        let distance = |weights: &[u32; 4]| -> f64 {
            weights
                .iter()
                .zip(policy.weights)
                .map(|(&new, old)| (f64::from(new) / f64::from(old)).ln().abs())
                .sum()
        };
        weightings.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        self.nearest(Key::Weights, weightings.into_iter().map(|weights| json!(weights)));
    }
}
