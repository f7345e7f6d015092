//! The result of discovery, which a later review can be given in place of its own.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    agent::PhaseName, evidence::Coverage, finding::ProposedFinding, verification::Unchecked,
};

/// What discovery and its lanes hand to the verifier.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Discovery {
    /// Each phase's candidates, in phase order.
    pub candidates: Vec<ProposedFinding>,
    /// What the phases read, if that is known.
    pub coverage: Option<Coverage>,
    /// What they left unchecked, if that is known.
    pub unchecked: Option<Unchecked>,
    /// The changed files that `review.ignore` kept from them.
    pub ignored: Vec<String>,
    /// What each said of its own work.
    pub summaries: Vec<PhaseSummary>,
}

/// What a discovery phase said of its own work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PhaseSummary {
    /// The phase.
    pub phase: PhaseName,
    /// The model's words.
    pub text: String,
}
