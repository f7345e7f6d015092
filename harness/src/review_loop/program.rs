//! A loop's modes and transitions, and the fingerprint that binds them to a policy.

use serde::{Deserialize, Serialize};
use serde_json::json;
use strum::{Display, VariantArray};

use super::canonical;
use crate::{
    convergence::Decision,
    finding::{Confidence, Priority},
    policy::{ConvergencePolicy, Key, Setting, SettingError, Settings, StallRule},
    sha256_hex,
};

pub const PROMPT_PATH: &str = ".github/codex/review-prompt.md";
/// Where it keeps the schema that reviews must meet.
pub const SCHEMA_PATH: &str = ".github/codex/review-output-schema.json";

const PROGRAM_ID: &str = "boatstack-reviewer";
const PROGRAM_VERSION: &str = "1";
pub(super) const FACET: &str = "review.round";

/// Where a loop stands.
#[derive(Clone, Copy, Debug, Display, VariantArray, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    #[serde(rename = "converged")]
    #[strum(serialize = "converged")]
    Converged,
    /// It stopped unfinished, and waits for a person.
    #[serde(rename = "escalated")]
    #[strum(serialize = "escalated")]
    Escalated,
    /// It needs another round.
    #[serde(rename = "findings-open")]
    #[strum(serialize = "findings-open")]
    FindingsOpen,
    /// It is new, reopened or recovered.
    #[serde(rename = "unreviewed")]
    #[strum(serialize = "unreviewed")]
    Unreviewed,
}

/// A change of mode.
#[derive(Clone, Copy, Debug, VariantArray, PartialEq, Eq, Serialize, Deserialize)]
pub enum Transition {
    /// Clears an interrupted transition.
    #[serde(rename = "review.recover")]
    Recover,
    /// Records the round that closes the loop.
    #[serde(rename = "review.converge")]
    Converge,
    /// Records a round, and the loop goes on.
    #[serde(rename = "review.findings.record")]
    Record,
    /// Records the round that stops the loop unfinished.
    #[serde(rename = "review.escalate")]
    Escalate,
    /// Starts the next generation.
    #[serde(rename = "review.reopen")]
    Reopen,
}

/// A transition's row in the program.
pub(super) struct TransitionRule {
    pub(super) from: &'static [Mode],
    pub(super) to: Mode,
    pub(super) capability: &'static str,
    priority: u8,
}

impl Transition {
    pub(super) fn rule(self) -> TransitionRule {
        const OPEN: &[Mode] = &[Mode::FindingsOpen, Mode::Unreviewed];
        const ENDED: &[Mode] = &[Mode::Converged, Mode::Escalated];
        let (from, to, capability, priority) = match self {
            Self::Recover => (Mode::VARIANTS, Mode::Unreviewed, "review.recover", 5),
            Self::Converge => (OPEN, Mode::Converged, "review.submit", 10),
            Self::Record => (OPEN, Mode::FindingsOpen, "review.submit", 20),
            Self::Escalate => (OPEN, Mode::Escalated, "review.submit", 30),
            Self::Reopen => (ENDED, Mode::Unreviewed, "review.human", 40),
        };
        TransitionRule { from, to, capability, priority }
    }

    pub fn target(self) -> Mode {
        self.rule().to
    }

    pub fn makes_a_round(self) -> bool {
        !matches!(self, Self::Recover | Self::Reopen)
    }
}

impl From<Decision> for Transition {
    fn from(decision: Decision) -> Self {
        match decision {
            Decision::Converge => Self::Converge,
            Decision::Record => Self::Record,
            Decision::Escalate(_) => Self::Escalate,
        }
    }
}

/// Everything about a policy that can change a loop's outcome.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contract {
    pub prompt_path: String,
    pub prompt_sha256: String,
    pub schema_path: String,
    pub schema_sha256: String,
    pub max_rounds: u64,
    pub stall_window: u64,
    pub weights: [u64; 4],
    /// Absent from the older form, which converged on a correct verdict.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocking: Option<[bool; 4]>,
    /// Absent at its default, like the next two, so that Boatstack gets the same fingerprint.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stall_rule: Option<StallRule>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clean_rounds: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_confidence: Option<Confidence>,
}

/// The transitions and a contract, by fingerprint.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Program {
    pub id: String,
    pub version: String,
    pub fingerprint: String,
}

/// All that a base revision fixes about the loops against it.
#[derive(Clone, Debug)]
pub struct Terms {
    pub policy: ConvergencePolicy,
    /// The policy, with the prompt's and the schema's hashes.
    pub contract: Contract,
    /// The program that runs under that contract.
    pub program: Program,
}

impl Terms {
    pub fn new(prompt: &[u8], schema: &[u8], policy: ConvergencePolicy) -> Self {
        let contract = Contract::new(prompt, schema, &policy);
        Self { policy, program: contract.program(), contract }
    }
}

impl Contract {
    /// Empty for the older form, in which no priority blocks.
    pub fn blocking_priorities(&self) -> Vec<Priority> {
        let blocks = |priority: &Priority| self.blocking.is_some_and(|all| all[priority.index()]);
        Priority::ALL.into_iter().filter(blocks).collect()
    }

    fn new(prompt: &[u8], schema: &[u8], policy: &ConvergencePolicy) -> Self {
        // A key that is not in the contract could change a loop's outcome under the same fingerprint.
        let ConvergencePolicy {
            max_rounds,
            stall_window,
            weights,
            blocking,
            stall_rule,
            clean_rounds,
            min_confidence,
        } = *policy;
        let default = ConvergencePolicy::default();
        Self {
            prompt_path: PROMPT_PATH.into(),
            prompt_sha256: sha256_hex(prompt),
            schema_path: SCHEMA_PATH.into(),
            schema_sha256: sha256_hex(schema),
            max_rounds: max_rounds.into(),
            stall_window: stall_window.into(),
            weights: weights.map(u64::from),
            blocking: Some(Priority::ALL.map(|priority| blocking.contains(priority))),
            stall_rule: Some(stall_rule).filter(|&rule| rule != default.stall_rule),
            clean_rounds: Some(clean_rounds).filter(|&n| n != default.clean_rounds),
            min_confidence,
        }
    }

    pub fn settings(&self) -> Result<Settings, SettingError> {
        let blocking = |flags: [bool; 4]| {
            json!(Priority::ALL.into_iter().filter(|p| flags[p.index()]).collect::<Vec<_>>())
        };
        let values = [
            (Key::MaxRounds, Some(json!(self.max_rounds))),
            (Key::StallWindow, Some(json!(self.stall_window))),
            (Key::Weights, Some(json!(self.weights))),
            (Key::Blocking, self.blocking.map(blocking)),
            (Key::StallRule, self.stall_rule.map(|rule| json!(rule))),
            (Key::CleanRounds, self.clean_rounds.map(|rounds| json!(rounds))),
            (Key::MinBlockingConfidence, self.min_confidence.map(|least| json!(least))),
        ];
        let settings =
            values.into_iter().filter_map(|(key, value)| Some(Setting::new(key, value?)));
        settings.collect::<Result<_, _>>().map(Settings)
    }

    pub fn program(&self) -> Program {
        let fingerprint = canonical::hash(&Definition {
            schema_version: 1,
            id: PROGRAM_ID,
            version: PROGRAM_VERSION,
            runtime_compatibility: "kernel-v1",
            domain_contract_fingerprint: canonical::hash(self),
            initial_mode: Mode::Unreviewed,
            marked_modes: [Mode::Converged],
            transitions: Transition::VARIANTS.iter().map(|&id| TransitionRecord::of(id)).collect(),
            fingerprint: "",
        });
        Program { id: PROGRAM_ID.into(), version: PROGRAM_VERSION.into(), fingerprint }
    }
}

/// What a program's fingerprint hashes. The order of the fields matters.
#[derive(Serialize)]
struct Definition {
    schema_version: u8,
    id: &'static str,
    version: &'static str,
    runtime_compatibility: &'static str,
    domain_contract_fingerprint: String,
    initial_mode: Mode,
    marked_modes: [Mode; 1],
    transitions: Vec<TransitionRecord>,
    fingerprint: &'static str,
}

#[derive(Serialize)]
struct TransitionRecord {
    id: Transition,
    source_modes: &'static [Mode],
    target_mode: Mode,
    objective_scope: &'static str,
    objective_mutation: &'static str,
    required_capabilities: [&'static str; 1],
    owned_facets: [&'static str; 1],
    operation: Transition,
    priority: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    recovers: Option<[Transition; 4]>,
}

impl TransitionRecord {
    fn of(id: Transition) -> Self {
        use Transition::{Converge, Escalate, Record, Recover, Reopen};
        let TransitionRule { from, to, capability, priority } = id.rule();
        Self {
            id,
            source_modes: from,
            target_mode: to,
            objective_scope: "none",
            objective_mutation: "preserve",
            required_capabilities: [capability],
            owned_facets: [FACET],
            operation: id,
            priority,
            recovers: (id == Recover).then_some([Converge, Escalate, Record, Reopen]),
        }
    }
}
