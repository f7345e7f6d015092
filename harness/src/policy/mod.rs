//! Every setting that can change an outcome.

mod key;
mod sections;
mod setting;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use key::Key;
pub use sections::{
    AgentPolicy, BudgetPolicy, ConvergencePolicy, RequestChangesOn, ReviewPolicy, SeverityMap,
    StallRule, VerificationPolicy,
};
pub use setting::{Setting, SettingError, Settings};

use crate::sha256_hex;

/// A complete policy. The default is what Gaston and Boatstack do.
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

impl Policy {
    /// This policy with `settings` applied in order.
    #[must_use]
    pub fn with<'a>(mut self, settings: impl IntoIterator<Item = &'a Setting>) -> Self {
        settings.into_iter().for_each(|setting| setting.apply(&mut self));
        self
    }

    /// A short hash that is equal exactly when every setting is.
    pub fn fingerprint(&self) -> String {
        let json = serde_json::to_vec(self).expect("a policy is plain data");
        sha256_hex(json)[..16].to_owned()
    }
}
