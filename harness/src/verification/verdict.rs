//! What the verifier said about one candidate.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use crate::{
    finding::{CandidateId, Confidence, Side},
    text::Prose,
};

/// A verifier's answer, and a candidate's state once the evidence rules have been applied.
#[derive(Clone, Copy, Debug, Display, EnumString, VariantArray, PartialEq, Eq, Hash)]
#[derive(Serialize, Deserialize, JsonSchema)]
pub enum Judgement {
    /// The bug is real.
    #[serde(rename = "confirmed")]
    #[strum(serialize = "confirmed")]
    Confirmed,
    /// It is not.
    #[serde(rename = "refuted")]
    #[strum(serialize = "refuted")]
    Refuted,
    /// The evidence does not decide.
    #[serde(rename = "insufficient")]
    #[strum(serialize = "insufficient")]
    Insufficient,
}

/// The kind of fact that an undecided verifier lacked.
#[derive(Clone, Copy, Debug, Display, EnumString, VariantArray)]
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub enum GapKind {
    /// Whether any caller reaches the code.
    #[serde(rename = "repository_reachability")]
    #[strum(serialize = "repository_reachability")]
    RepositoryReachability,
    /// What a symbol in the repository does.
    #[serde(rename = "repository_symbol")]
    #[strum(serialize = "repository_symbol")]
    RepositorySymbol,
    /// What a dependency promises.
    #[serde(rename = "dependency_contract")]
    #[strum(serialize = "dependency_contract")]
    DependencyContract,
    /// How the language or platform behaves.
    #[serde(rename = "runtime_semantics")]
    #[strum(serialize = "runtime_semantics")]
    RuntimeSemantics,
    /// A tool failed.
    #[serde(rename = "tool_failure")]
    #[strum(serialize = "tool_failure")]
    ToolFailure,
    /// Something else.
    #[serde(rename = "unknown")]
    #[strum(serialize = "unknown")]
    Unknown,
}

/// One entry of a verifier's answer. A part that could not be read is empty or `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Verdict {
    /// The candidate it is about.
    pub candidate_id: Option<CandidateId>,
    /// The answer.
    pub verdict: Option<Judgement>,
    /// The candidate's path, as the verifier copied it.
    pub path: String,
    /// Its line, likewise.
    pub line: Option<i64>,
    /// Its side, likewise.
    pub side: Option<Side>,
    /// How sure the verifier is.
    pub confidence: Option<Confidence>,
    /// Its reasoning.
    pub rationale: Prose,
    /// What it saw.
    pub evidence: Prose,
    /// Whether it saw all it needed.
    pub evidence_complete: Option<bool>,
    /// The tool results it cites.
    pub evidence_scopes: Vec<String>,
    /// The kind of fact it lacked.
    pub missing_evidence_kind: Option<GapKind>,
    /// That fact.
    pub missing_evidence: Prose,
    /// Whether the entry had the required shape.
    pub valid: bool,
}

impl Verdict {
    /// Frees everything that no rule reads.
    pub fn omit_prose(&mut self) {
        self.rationale.omit();
        self.evidence.omit();
        self.missing_evidence.omit();
    }
}
