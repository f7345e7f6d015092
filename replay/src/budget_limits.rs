//! The budget's limits in whole steps, so that a binary search can run over them.

use retrial_harness::{
    number::round,
    policy::{Key, Policy, Setting},
};

/// The limits that are searched, each with the number of search steps in one of its units.
pub(crate) const LIMITS: [(Key, f64); 4] = [
    (Key::MaxModelRequests, 1.0),
    (Key::MaxInputTokens, 0.001),
    (Key::MaxOutputTokens, 0.001),
    (Key::MaxCostUsd, 1000.0),
];

/// The setting of `key` that is `steps` search steps from zero.
pub(crate) fn limit_at((key, per_unit): (Key, f64), steps: u64) -> Option<Setting> {
    Setting::new(key, round(steps as f64 / per_unit, 3)).ok()
}

/// The limit in force, in search steps and rounded up.
pub(crate) fn steps_in((key, per_unit): (Key, f64), policy: &Policy) -> u64 {
    round(key.value_in(policy).as_f64().unwrap_or(0.0) * per_unit, 6).ceil() as u64
}
