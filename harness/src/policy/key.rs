//! The names of settings.

use std::{fmt, str::FromStr};

use serde_json::Value;
use strum::VariantArray;

use super::{Policy, SettingError};
use crate::{
    convergence::{Priority, SeverityWord},
    finding::Severity,
};

/// One setting of a [`Policy`], such as `convergence.stall_window`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key {
    MinConfidence,
    MaxFindings,
    RequestChangesOn,
    MinConfidenceFor(Severity),
    IncompleteEvidenceMinConfidence,
    Strict,
    MaxRounds,
    StallWindow,
    Weights,
    Weight(Priority),
    Blocking,
    StallRule,
    CleanRounds,
    MaxModelRequests,
    MaxInputTokens,
    MaxOutputTokens,
    MaxCostUsd,
    MaxWallTimeMs,
    RequestTimeoutMs,
    InputPrice,
    OutputPrice,
    MaxExplorationTurns,
    RequireInitialToolCall,
    MaxRequestOutputTokens,
    MaxRepairs,
    RiskLanes,
    Rescue,
    DirectDiscovery,
    ClusterSize,
    Ignore,
    Severity(SeverityWord),
}

const PLAIN: [(Key, &str); 28] = [
    (Key::MinConfidence, "verification.min_confidence"),
    (Key::MaxFindings, "verification.max_findings"),
    (Key::RequestChangesOn, "verification.request_changes_on"),
    (Key::IncompleteEvidenceMinConfidence, "verification.incomplete_evidence_min_confidence"),
    (Key::Strict, "verification.strict"),
    (Key::MaxRounds, "convergence.max_rounds"),
    (Key::StallWindow, "convergence.stall_window"),
    (Key::Weights, "convergence.weights"),
    (Key::Blocking, "convergence.blocking"),
    (Key::StallRule, "convergence.stall_rule"),
    (Key::CleanRounds, "convergence.clean_rounds"),
    (Key::MaxModelRequests, "budget.max_model_requests"),
    (Key::MaxInputTokens, "budget.max_input_tokens"),
    (Key::MaxOutputTokens, "budget.max_output_tokens"),
    (Key::MaxCostUsd, "budget.max_cost_usd"),
    (Key::MaxWallTimeMs, "budget.max_wall_time_ms"),
    (Key::RequestTimeoutMs, "budget.request_timeout_ms"),
    (Key::InputPrice, "budget.usd_per_million_input_tokens"),
    (Key::OutputPrice, "budget.usd_per_million_output_tokens"),
    (Key::MaxExplorationTurns, "agent.max_exploration_turns"),
    (Key::RequireInitialToolCall, "agent.require_initial_tool_call"),
    (Key::MaxRequestOutputTokens, "agent.max_request_output_tokens"),
    (Key::MaxRepairs, "agent.max_repairs"),
    (Key::RiskLanes, "review.risk_lanes"),
    (Key::Rescue, "review.rescue"),
    (Key::DirectDiscovery, "review.direct_discovery"),
    (Key::ClusterSize, "review.cluster_size"),
    (Key::Ignore, "review.ignore"),
];

impl Key {
    /// Every key.
    pub fn all() -> impl Iterator<Item = Self> {
        (PLAIN.iter().map(|&(key, _)| key))
            .chain(Severity::VARIANTS.iter().copied().map(Self::MinConfidenceFor))
            .chain(Priority::ALL.map(Self::Weight))
            .chain(SeverityWord::VARIANTS.iter().copied().map(Self::Severity))
    }

    /// Whether the key is in the table `section`, such as `"convergence"`.
    pub fn is_in(self, section: &str) -> bool {
        self.to_string().split('.').next() == Some(section)
    }

    /// Whether the key is one of a policy's [`ConversationPolicy`](super::ConversationPolicy).
    pub fn can_change_a_conversation(self) -> bool {
        self == Self::Strict || ["budget", "agent", "review"].iter().any(|table| self.is_in(table))
    }

    /// This key's value in `policy`, or null if it is unset.
    pub fn value_in(self, policy: &Policy) -> Value {
        match self {
            Self::Weight(priority) => policy.convergence.weights[priority.index()].into(),
            Self::Severity(word) => policy.severity.priority(word).map(|p| p.to_string()).into(),
            _ => {
                let tree = serde_json::to_value(policy).unwrap_or_default();
                self.to_string().split('.').fold(&tree, |tree, name| &tree[name]).clone()
            }
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MinConfidenceFor(s) => write!(f, "verification.min_confidence_by_severity.{s}"),
            Self::Weight(priority) => write!(f, "convergence.weights.{priority}"),
            Self::Severity(word) => write!(f, "severity.{word}"),
            _ => f.write_str(PLAIN.iter().find(|(key, _)| key == self).ok_or(fmt::Error)?.1),
        }
    }
}

impl FromStr for Key {
    type Err = SettingError;

    fn from_str(name: &str) -> Result<Self, SettingError> {
        let wanted = name.trim().to_lowercase();
        let distance = |key: &Self| {
            let full = key.to_string().to_lowercase();
            // People often leave out the table, so `stall_window` must find its key too.
            let bare = full.split_once('.').map_or("", |(_, bare)| bare);
            let typed_bare = wanted.split_once('.').map_or(wanted.as_str(), |(_, bare)| bare);
            let edits = strsim::damerau_levenshtein;
            edits(&full, &wanted).min(edits(bare, &wanted).min(edits(bare, typed_bare) + 1) + 1)
        };
        Self::all().find(|key| key.to_string().to_lowercase() == wanted).ok_or_else(|| {
            let nearest = Self::all().min_by_key(distance).unwrap_or(Self::MinConfidence);
            SettingError::UnknownKey { name: name.to_owned(), nearest }
        })
    }
}

impl serde::Serialize for Key {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl schemars::JsonSchema for Key {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Key".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": "string", "enum": Self::all().collect::<Vec<_>>()})
    }
}
