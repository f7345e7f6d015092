//! Every setting that can change an outcome.

mod ignored_paths;
mod key;
mod sections;
mod setting;

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use ignored_paths::{IgnoredPaths, PathMatcher};
pub use key::Key;
pub use sections::{
    AgentPolicy, BudgetPolicy, ConvergencePolicy, RequestChangesOn, ReviewPolicy, SeverityMap,
    StallRule, VerificationPolicy,
};
pub use setting::{Setting, SettingError, Settings};

static NOTICED_KEYS: LazyLock<Vec<Key>> =
    LazyLock::new(|| Key::all().filter(|key| key.can_change_a_conversation()).collect());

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

impl Policy {
    /// This policy with `settings` applied in order.
    #[must_use]
    pub fn with<'a>(mut self, settings: impl IntoIterator<Item = &'a Setting>) -> Self {
        settings.into_iter().for_each(|setting| setting.apply(&mut self));
        self
    }

    /// The values of the keys that [a model can notice](Key::can_change_a_conversation). Policies
    /// that agree on them ask a model the same, so one run of a recording answers for all of them.
    pub fn conversation(&self) -> Vec<Value> {
        NOTICED_KEYS.iter().map(|key| key.value_in(self)).collect()
    }

    /// Whether a model could tell the two policies apart.
    pub fn differs_in_conversation(&self, other: &Self) -> bool {
        NOTICED_KEYS.iter().any(|key| key.differs(self, other))
    }
}
