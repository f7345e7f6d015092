//! The tables of a policy, with their defaults.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use super::IgnoredPaths;
use crate::finding::{Confidence, Grade, Priority, PrioritySet, Severity, SeverityWord};

/// Which confirmed findings are published.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct VerificationPolicy {
    /// The least verifier confidence that is published.
    pub min_confidence: Confidence,
    /// The most findings published for one review.
    #[schemars(range(min = 1))]
    pub max_findings: u32,
    /// The severity at which a review requests changes.
    pub request_changes_on: RequestChangesOn,
    /// Thresholds that replace `min_confidence` for a severity.
    pub min_confidence_by_severity: BTreeMap<Severity, Confidence>,
    /// A floor on the threshold when coverage or any candidate is insufficient.
    pub incomplete_evidence_min_confidence: Option<Confidence>,
    /// Whether a review passes only if all of it was read, verified and published. Gaston's files
    /// and version 1 recordings ran without this.
    pub strict: bool,
}

impl Default for VerificationPolicy {
    fn default() -> Self {
        Self {
            min_confidence: Confidence::clamped(0.8),
            max_findings: 8,
            request_changes_on: RequestChangesOn::Blocker,
            min_confidence_by_severity: BTreeMap::new(),
            incomplete_evidence_min_confidence: None,
            strict: true,
        }
    }
}

impl VerificationPolicy {
    /// The confidence that a finding of this severity needs.
    pub fn threshold(&self, severity: Severity, incomplete_evidence: bool) -> Confidence {
        let own = self.min_confidence_by_severity.get(&severity).unwrap_or(&self.min_confidence);
        let floor = self.incomplete_evidence_min_confidence.filter(|_| incomplete_evidence);
        floor.map_or(*own, |floor| floor.max(*own))
    }
}

/// The severity at which a review requests changes.
#[derive(Clone, Copy, Debug, Display, EnumString, VariantArray, PartialEq, Eq, Hash)]
#[derive(Serialize, Deserialize, JsonSchema)]
#[strum(ascii_case_insensitive)]
pub enum RequestChangesOn {
    /// Blockers only.
    #[strum(serialize = "blocker")]
    #[serde(rename = "blocker")]
    Blocker,
    /// High and above.
    #[strum(serialize = "high")]
    #[serde(rename = "high")]
    High,
    /// Never.
    #[strum(serialize = "off")]
    #[serde(rename = "off")]
    Off,
}

impl RequestChangesOn {
    /// Whether a published finding of this severity requests changes.
    pub fn applies_to(self, severity: Severity) -> bool {
        match self {
            Self::Blocker => severity == Severity::Blocker,
            Self::High => severity <= Severity::High,
            Self::Off => false,
        }
    }
}

/// When a review loop stops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ConvergencePolicy {
    /// The submission after this one escalates unless it is clean.
    #[schemars(range(min = 1))]
    pub max_rounds: u32,
    /// A run of this many submissions without progress escalates. The run includes its first.
    #[schemars(range(min = 1))]
    pub stall_window: u32,
    /// The weight of one finding of each priority, P0 first.
    pub weights: [u32; 4],
    /// The priorities that keep a loop open.
    pub blocking: PrioritySet,
    /// What a submission must beat to count as progress.
    pub stall_rule: StallRule,
    /// Clean submissions in a row needed to converge.
    #[schemars(range(min = 1))]
    pub clean_rounds: u32,
    /// A finding whose reviewer was less sure than this does not block.
    pub min_confidence: Option<Confidence>,
}

impl Default for ConvergencePolicy {
    fn default() -> Self {
        Self {
            max_rounds: 16,
            stall_window: 3,
            weights: [1000, 100, 10, 1],
            blocking: PrioritySet::from_iter([Priority::P0, Priority::P1]),
            stall_rule: StallRule::Previous,
            clean_rounds: 1,
            min_confidence: None,
        }
    }
}

impl ConvergencePolicy {
    /// The shortest run that can stall, since a run's first submission made progress.
    pub const SHORTEST_STALL: u32 = 2;

    /// Whether a finding is kept from blocking by its confidence. One that has none never is, and
    /// a confidence of 0 is what some tools write for none.
    pub fn is_doubtful(&self, confidence: Option<Confidence>) -> bool {
        let confidence = confidence.filter(|confidence| confidence.get() > 0.0);
        confidence.zip(self.min_confidence).is_some_and(|(confidence, least)| confidence < least)
    }

    /// The length of the run that escalates. A window of 1 acts as one of 2.
    pub fn effective_stall_window(&self) -> u32 {
        self.stall_window.max(Self::SHORTEST_STALL)
    }
}

/// What a submission must beat to count as progress.
#[derive(Clone, Copy, Debug, Display, EnumString, VariantArray, PartialEq, Eq, Hash)]
#[derive(Serialize, Deserialize, JsonSchema)]
#[strum(ascii_case_insensitive)]
pub enum StallRule {
    /// The submission before it.
    #[strum(serialize = "previous")]
    #[serde(rename = "previous")]
    Previous,
    /// The best one so far that was not clean, which catches oscillation.
    #[strum(serialize = "best")]
    #[serde(rename = "best")]
    Best,
}

/// What one review may spend.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BudgetPolicy {
    /// Provider attempts, retries included.
    pub max_model_requests: u32,
    /// Input tokens.
    pub max_input_tokens: u64,
    /// Output tokens.
    pub max_output_tokens: u64,
    /// Cost in US dollars, as reported or else at the prices below.
    pub max_cost_usd: f64,
    /// Wall-clock time for the review.
    pub max_wall_time_ms: u64,
    /// Wall-clock time for one attempt.
    pub request_timeout_ms: u64,
    /// The price of input, for a provider that reports no cost. It is 0 for a local model.
    pub usd_per_million_input_tokens: Option<f64>,
    /// The price of output, likewise.
    pub usd_per_million_output_tokens: Option<f64>,
}

impl Default for BudgetPolicy {
    fn default() -> Self {
        Self {
            max_model_requests: 15,
            max_input_tokens: 250_000,
            max_output_tokens: 128_000,
            max_cost_usd: 0.2,
            max_wall_time_ms: 840_000,
            request_timeout_ms: 660_000,
            usd_per_million_input_tokens: None,
            usd_per_million_output_tokens: None,
        }
    }
}

/// How one agent phase explores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AgentPolicy {
    /// Turns of tool calls before the answer, recovery aside.
    #[schemars(range(min = 1, max = 2))]
    pub max_exploration_turns: u32,
    /// Whether an answer needs at least one successful tool call.
    pub require_initial_tool_call: bool,
    /// The ceiling on one request's output.
    pub max_request_output_tokens: u64,
    /// Requests to repair an unusable answer. Unlimited when unset.
    pub max_repairs: Option<u32>,
}

impl Default for AgentPolicy {
    fn default() -> Self {
        Self {
            max_exploration_turns: 1,
            require_initial_tool_call: false,
            max_request_output_tokens: 64_000,
            max_repairs: None,
        }
    }
}

/// Which phases a whole review has, and which files it leaves out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ReviewPolicy {
    /// Extra discovery phases, each focused on one kind of risk.
    #[schemars(range(max = 2))]
    pub risk_lanes: u32,
    /// Whether undecided candidates get a second verification.
    pub rescue: bool,
    /// Whether discovery answers without tools when the prompt holds the whole diff.
    pub direct_discovery: bool,
    /// Candidates per verification phase. A phase takes up to 12 when unset.
    #[schemars(range(min = 1, max = 12))]
    pub cluster_size: Option<u32>,
    /// Changed files that need no review, as gitignore patterns in any letter case.
    pub ignore: IgnoredPaths,
}

impl Default for ReviewPolicy {
    fn default() -> Self {
        Self {
            risk_lanes: 2,
            rescue: true,
            direct_discovery: false,
            cluster_size: None,
            ignore: IgnoredPaths::default(),
        }
    }
}

/// The priority of each severity word that differs from its usual one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct SeverityMap(BTreeMap<SeverityWord, Priority>);

impl SeverityMap {
    /// The priority of `word`. An unrated finding has none unless the policy gives it one.
    pub fn priority(&self, word: SeverityWord) -> Option<Priority> {
        self.0.get(&word).copied().or(word.usual_priority())
    }

    /// The priority of a finding with this grade.
    pub fn priority_of(&self, grade: Grade) -> Option<Priority> {
        match grade {
            Grade::Priority(priority) => Some(priority),
            Grade::Word(word) => self.priority(word),
        }
    }

    /// The words whose priority is not their usual one.
    pub fn overrides(&self) -> impl Iterator<Item = (SeverityWord, Priority)> {
        self.0.iter().map(|(&word, &priority)| (word, priority))
    }

    pub(super) fn set(&mut self, word: SeverityWord, priority: Option<Priority>) {
        match priority.filter(|_| priority != word.usual_priority()) {
            Some(priority) => self.0.insert(word, priority),
            None => self.0.remove(&word),
        };
    }
}

impl FromIterator<(SeverityWord, Priority)> for SeverityMap {
    fn from_iter<I: IntoIterator<Item = (SeverityWord, Priority)>>(overrides: I) -> Self {
        Self(overrides.into_iter().collect())
    }
}
