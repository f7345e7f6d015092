//! The names of settings.

use std::{fmt, str::FromStr};

use serde_json::{Value, json};
use strum::VariantArray;

use super::{Policy, SettingError};
use crate::finding::{Priority, Severity, SeverityWord};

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
    MinBlockingConfidence,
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

const PLAIN: &[(Key, &str)] = &[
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
    (Key::MinBlockingConfidence, "convergence.min_confidence"),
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
        self.table() == section
    }

    fn table(self) -> &'static str {
        let name = match self {
            Self::MinConfidenceFor(_) => "verification",
            Self::Weight(_) => "convergence",
            Self::Severity(_) => "severity",
            _ => self.plain_name().unwrap_or_default(),
        };
        name.split_once('.').map_or(name, |(table, _)| table)
    }

    fn plain_name(self) -> Option<&'static str> {
        PLAIN.iter().find(|&&(key, _)| key == self).map(|&(_, name)| name)
    }

    /// Whether a model can notice the key, because it can change what the model is asked.
    pub fn can_change_a_conversation(self) -> bool {
        self == Self::Strict || matches!(self.table(), "budget" | "agent" | "review")
    }

    /// Whether two policies have different values for this key.
    pub fn differs(self, one: &Policy, other: &Policy) -> bool {
        match self {
            // This is asked for every case, and copying all the patterns would show in the time.
            Self::Ignore => one.review.ignore != other.review.ignore,
            _ => self.value_in(one) != self.value_in(other),
        }
    }

    /// This key's value in `policy`, or null if it is unset.
    pub fn value_in(self, policy: &Policy) -> Value {
        let Policy { verification, convergence, budget, agent, review, severity } = policy;
        match self {
            Self::MinConfidence => json!(verification.min_confidence),
            Self::MaxFindings => json!(verification.max_findings),
            Self::RequestChangesOn => json!(verification.request_changes_on.to_string()),
            Self::MinConfidenceFor(severity) => {
                json!(verification.min_confidence_by_severity.get(&severity))
            }
            Self::IncompleteEvidenceMinConfidence => {
                json!(verification.incomplete_evidence_min_confidence)
            }
            Self::Strict => json!(verification.strict),
            Self::MaxRounds => json!(convergence.max_rounds),
            Self::StallWindow => json!(convergence.stall_window),
            Self::Weights => json!(convergence.weights),
            Self::Weight(priority) => json!(convergence.weights[priority.index()]),
            Self::Blocking => convergence.blocking.iter().map(|it| it.to_string()).collect(),
            Self::StallRule => json!(convergence.stall_rule.to_string()),
            Self::CleanRounds => json!(convergence.clean_rounds),
            Self::MinBlockingConfidence => json!(convergence.min_confidence),
            Self::MaxModelRequests => json!(budget.max_model_requests),
            Self::MaxInputTokens => json!(budget.max_input_tokens),
            Self::MaxOutputTokens => json!(budget.max_output_tokens),
            Self::MaxCostUsd => json!(budget.max_cost_usd),
            Self::MaxWallTimeMs => json!(budget.max_wall_time_ms),
            Self::RequestTimeoutMs => json!(budget.request_timeout_ms),
            Self::InputPrice => json!(budget.usd_per_million_input_tokens),
            Self::OutputPrice => json!(budget.usd_per_million_output_tokens),
            Self::MaxExplorationTurns => json!(agent.max_exploration_turns),
            Self::RequireInitialToolCall => json!(agent.require_initial_tool_call),
            Self::MaxRequestOutputTokens => json!(agent.max_request_output_tokens),
            Self::MaxRepairs => json!(agent.max_repairs),
            Self::RiskLanes => json!(review.risk_lanes),
            Self::Rescue => json!(review.rescue),
            Self::DirectDiscovery => json!(review.direct_discovery),
            Self::ClusterSize => json!(review.cluster_size),
            Self::Ignore => json!(review.ignore),
            Self::Severity(word) => json!(severity.priority(word).map(|it| it.to_string())),
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MinConfidenceFor(s) => write!(f, "verification.min_confidence_by_severity.{s}"),
            Self::Weight(priority) => write!(f, "convergence.weights.{priority}"),
            Self::Severity(word) => write!(f, "severity.{word}"),
            _ => f.write_str(self.plain_name().ok_or(fmt::Error)?),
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
