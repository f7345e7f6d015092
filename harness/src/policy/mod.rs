//! Every setting that can change an outcome.

mod ignored_paths;
mod key;
mod sections;
mod setting;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use ignored_paths::{IgnoredPaths, PathMatcher};
pub use key::Key;
pub use sections::{
    AgentPolicy, BudgetPolicy, ConvergencePolicy, RequestChangesOn, ReviewPolicy, SeverityMap,
    StallRule, VerificationPolicy,
};
pub use setting::{Setting, SettingError, Settings};

use crate::sha256_hex;

/// Keys that came after the first fingerprints were stored.
const LATER_KEYS: [Key; 4] = [Key::Strict, Key::InputPrice, Key::OutputPrice, Key::Ignore];

/// A complete policy. The default has the numbers of Gaston and Boatstack, and is strict.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// Which confirmed findings are published.
    pub verification: VerificationPolicy,
    /// When a review loop stops.
    pub convergence: ConvergencePolicy,
    /// What one review may spend.
    pub budget: BudgetPolicy,
    /// How one agent phase explores.
    pub agent: AgentPolicy,
    /// Which phases a whole review has.
    pub review: ReviewPolicy,
    /// The priority of each severity word.
    pub severity: SeverityMap,
}

/// The settings that can change what a model is asked. A recording is run again for these, and
/// answers for any other from the one run.
#[derive(Debug, PartialEq)]
pub struct ConversationPolicy<'a> {
    strict: bool,
    budget: &'a BudgetPolicy,
    agent: &'a AgentPolicy,
    review: &'a ReviewPolicy,
}

impl Policy {
    /// This policy with `settings` applied in order.
    #[must_use]
    pub fn with<'a>(mut self, settings: impl IntoIterator<Item = &'a Setting>) -> Self {
        settings.into_iter().for_each(|setting| setting.apply(&mut self));
        self
    }

    /// The part that a model could notice.
    pub fn conversation(&self) -> ConversationPolicy<'_> {
        let Self { verification, budget, agent, review, .. } = self;
        ConversationPolicy { strict: verification.strict, budget, agent, review }
    }

    /// A short hash of the settings, for inputs that were recorded under `recorded`.
    ///
    /// A later key counts only where it differs from the inputs' own value, so that a stored
    /// fingerprint stays true of unchanged inputs and settings.
    pub fn fingerprint(&self, recorded: &Self) -> String {
        let mut json = serde_json::to_string(self).expect("a policy is plain data");
        for key in LATER_KEYS {
            let full_name = key.to_string();
            let name = full_name.rsplit('.').next().unwrap_or_default();
            json = json.replacen(&format!(r#","{name}":{}"#, key.value_in(recorded)), "", 1);
        }
        sha256_hex(json)[..16].to_owned()
    }
}
