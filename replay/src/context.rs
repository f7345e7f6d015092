//! What every result says about how it was made.

use retrial_corpus::{Inventory, stored::baseline::policy_fingerprint};
use retrial_harness::policy::{Policy, Settings};
use schemars::JsonSchema;
use serde::Serialize;

use crate::cases::Evaluation;

/// The inputs and policy behind a result.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Context {
    /// The version of retrial.
    pub version: &'static str,
    /// Whether a simulator made any of the data.
    pub synthetic: bool,
    /// Where the policy in force differs from the defaults.
    pub settings: Settings,
    /// The fingerprint of that policy.
    pub policy_fingerprint: String,
    /// What was read.
    pub inputs: Inventory,
}

impl Context {
    /// The context of `inputs`, which were recorded under `recorded`, under `overrides`.
    pub fn new(inputs: Inventory, recorded: &Settings, overrides: &Settings) -> Self {
        let recorded = Policy::default().with(recorded);
        let policy = recorded.clone().with(overrides);
        Self {
            version: env!("CARGO_PKG_VERSION"),
            synthetic: inputs.is_synthetic(),
            settings: Settings::between(&Policy::default(), &policy),
            policy_fingerprint: policy_fingerprint(&policy, &recorded),
            inputs,
        }
    }

    pub fn of(Evaluation { corpus, overrides, .. }: &Evaluation) -> Self {
        Self::new(corpus.inventory.clone(), &corpus.recorded, overrides)
    }

    /// The number of cases that were read.
    pub fn cases(&self) -> usize {
        self.inputs.sources.iter().map(|source| source.cases).sum()
    }
}
