//! The policy of a recording, with the keys that this version has.

use std::collections::BTreeMap;

use retrial_harness::{
    finding::{self, Confidence},
    policy::{self, IgnoredPaths, Setting, Settings},
};
use serde::{Deserialize, Deserializer, Serialize, de::Error};

use super::grade::{Priority, Severity, SeverityWord};
use crate::stored::conversion::{Stored, stored};

/// A complete policy.
#[derive(Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Policy {
    verification: VerificationPolicy,
    convergence: ConvergencePolicy,
    budget: BudgetPolicy,
    agent: AgentPolicy,
    review: ReviewPolicy,
    /// The priority of each severity word that differs from its usual one.
    severity: BTreeMap<SeverityWord, Priority>,
    /// The keys that came after this version, where they differ from their defaults.
    #[serde(skip_serializing_if = "Settings::is_empty")]
    pub(crate) later_keys: Settings,
}

stored! {
    /// Which confirmed findings are published.
    #[serde(default, deny_unknown_fields)]
    struct VerificationPolicy for policy::VerificationPolicy {
        /// The least verifier confidence that is published.
        "min_confidence" => min_confidence: Confidence,
        /// The most findings published for one review.
        #[cfg_attr(test, schemars(range(min = 1)))]
        "max_findings" => max_findings: u32,
        /// The severity at which a review requests changes.
        "request_changes_on" => request_changes_on: RequestChangesOn,
        /// Thresholds that replace `min_confidence` for a severity.
        "min_confidence_by_severity" => min_confidence_by_severity: BTreeMap<Severity, Confidence>,
        /// A floor on the threshold when coverage or any candidate is insufficient.
        "incomplete_evidence_min_confidence" => incomplete_evidence_min_confidence: Option<Confidence>,
        /// Whether a review passes only if all of it was read, verified and published. Gaston's files
        /// and version 1 recordings ran without this.
        "strict" => strict: bool,
        ..Default::default()
    }

    /// When a review loop stops.
    #[serde(default, deny_unknown_fields)]
    struct ConvergencePolicy for policy::ConvergencePolicy {
        /// The submission after this one escalates unless it is clean.
        #[cfg_attr(test, schemars(range(min = 1)))]
        "max_rounds" => max_rounds: u32,
        /// A run of this many submissions without progress escalates. The run includes its first.
        #[cfg_attr(test, schemars(range(min = 1)))]
        "stall_window" => stall_window: u32,
        /// The weight of one finding of each priority, P0 first.
        "weights" => weights: [u32; 4],
        /// The priorities that keep a loop open.
        "blocking" => blocking: PrioritySet,
        /// What a submission must beat to count as progress.
        "stall_rule" => stall_rule: StallRule,
        /// Clean submissions in a row needed to converge.
        #[cfg_attr(test, schemars(range(min = 1)))]
        "clean_rounds" => clean_rounds: u32,
        ..Default::default()
    }

    /// What one review may spend.
    #[serde(default, deny_unknown_fields)]
    struct BudgetPolicy for policy::BudgetPolicy {
        /// Provider attempts, retries included.
        "max_model_requests" => max_model_requests: u32,
        "max_input_tokens" => max_input_tokens: u64,
        "max_output_tokens" => max_output_tokens: u64,
        /// Cost in US dollars, as reported or else at the prices below.
        "max_cost_usd" => max_cost_usd: f64,
        /// Wall-clock time for the review.
        "max_wall_time_ms" => max_wall_time_ms: u64,
        /// Wall-clock time for one attempt.
        "request_timeout_ms" => request_timeout_ms: u64,
        /// The price of input, for a provider that reports no cost. It is 0 for a local model.
        "usd_per_million_input_tokens" => usd_per_million_input_tokens: Option<f64>,
        /// The price of output, likewise.
        "usd_per_million_output_tokens" => usd_per_million_output_tokens: Option<f64>,
        ..Default::default()
    }

    /// How one agent phase explores.
    #[serde(default, deny_unknown_fields)]
    struct AgentPolicy for policy::AgentPolicy {
        /// Turns of tool calls before the answer, recovery aside.
        #[cfg_attr(test, schemars(range(min = 1, max = 2)))]
        "max_exploration_turns" => max_exploration_turns: u32,
        /// Whether an answer needs at least one successful tool call.
        "require_initial_tool_call" => require_initial_tool_call: bool,
        /// The ceiling on one request's output.
        "max_request_output_tokens" => max_request_output_tokens: u64,
        /// Requests to repair an unusable answer. Unlimited when unset.
        "max_repairs" => max_repairs: Option<u32>,
        ..Default::default()
    }

    /// Which phases a whole review has, and which files it leaves out.
    #[serde(default, deny_unknown_fields)]
    struct ReviewPolicy for policy::ReviewPolicy {
        /// Extra discovery phases, each focused on one kind of risk.
        #[cfg_attr(test, schemars(range(max = 2)))]
        "risk_lanes" => risk_lanes: u32,
        /// Whether undecided candidates get a second verification.
        "rescue" => rescue: bool,
        /// Whether discovery answers without tools when the prompt holds the whole diff.
        "direct_discovery" => direct_discovery: bool,
        /// Candidates per verification phase. A phase takes up to 12 when unset.
        #[cfg_attr(test, schemars(range(min = 1, max = 12)))]
        "cluster_size" => cluster_size: Option<u32>,
        /// Changed files that need no review, as gitignore patterns in any letter case.
        "ignore" => ignore: IgnoredPaths,
        ..Default::default()
    }

    /// The severity at which a review requests changes.
    enum RequestChangesOn for policy::RequestChangesOn {
        "blocker" => Blocker,
        /// High and above.
        "high" => High,
        "off" => Off,
    }

    /// What a submission must beat to count as progress.
    enum StallRule for policy::StallRule {
        /// The submission before it.
        "previous" => Previous,
        /// The best one so far that was not clean, which catches oscillation.
        "best" => Best,
    }
}

/// A set of priorities.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(transparent)]
pub(crate) struct PrioritySet(Vec<Priority>);

impl Stored for PrioritySet {
    type Model = finding::PrioritySet;

    fn store(model: finding::PrioritySet) -> Self {
        Self(model.iter().map(Priority::store).collect())
    }

    fn restore(self) -> finding::PrioritySet {
        self.0.restore().into()
    }
}

impl Stored for Policy {
    type Model = policy::Policy;

    fn store(model: policy::Policy) -> Self {
        let policy::Policy { verification, convergence, budget, agent, review, severity } =
            model.clone();
        let of_this_version = Self {
            verification: Stored::store(verification),
            convergence: Stored::store(convergence),
            budget: Stored::store(budget),
            agent: Stored::store(agent),
            review: Stored::store(review),
            severity: Stored::store(severity.overrides().collect()),
            later_keys: Settings::default(),
        };
        let later_keys = Settings::between(&of_this_version.clone().restore(), &model);
        Self { later_keys, ..of_this_version }
    }

    fn restore(self) -> policy::Policy {
        let of_this_version = policy::Policy {
            verification: self.verification.restore(),
            convergence: self.convergence.restore(),
            budget: self.budget.restore(),
            agent: self.agent.restore(),
            review: self.review.restore(),
            severity: self.severity.restore().into_iter().collect(),
        };
        of_this_version.with(&self.later_keys)
    }
}

/// A policy's types admit values that its keys do not, and the rules rely on the keys' ranges.
pub(super) fn checked<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Policy, D::Error> {
    let stored = Policy::deserialize(deserializer)?;
    let policy = stored.clone().restore();
    let later_keys = Policy::store(policy.clone()).later_keys;
    if let Some(stray) = stored.later_keys.0.iter().find(|it| !later_keys.0.contains(it)) {
        return Err(D::Error::custom(format!("`{}` does not belong in `later_keys`", stray.key())));
    }
    for setting in &Settings::between(&policy::Policy::default(), &policy) {
        Setting::new(setting.key(), setting.value().clone()).map_err(D::Error::custom)?;
    }
    Ok(stored)
}

macro_rules! default_as_in_the_model {
    ($($table:ty),*) => {$(
        impl Default for $table {
            fn default() -> Self {
                Self::store(Default::default())
            }
        }
    )*};
}

default_as_in_the_model!(
    VerificationPolicy,
    ConvergencePolicy,
    BudgetPolicy,
    AgentPolicy,
    ReviewPolicy
);
